// One figure: its switch of views, its tools, its legend and its panels. It is drawn only in view.

import { element, part, parts } from "./dom.js";
import { homeCamera, widest } from "./frame.js";
import { listen } from "./gestures.js";
import { entriesOf, fadedEntry, legendKey } from "./legend.js";
import { Plot } from "./plot.js";
import { savePng } from "./png.js";

/** @import { Store } from "./store.js" */
/** @import { View } from "./types.js" */

const GAP = 14;

/** @param {number} width @param {number} across @param {number} sharedNames Their width. */
function columnsThatFit(width, across, sharedNames) {
  if (sharedNames) return (width - sharedNames) / across >= 90 ? across : 1;
  return Math.max(1, Math.min(across, Math.floor(width / (across === 2 ? 300 : 160))));
}

export class Exhibit {
  /** @type {Plot[]} */ plots = [];
  tool = ""; // "select", "zoom" or "move". With none, a finger scrolls the page.
  #turn = 1;
  #stale = true;
  #keysStale = false;
  #inView = false;
  #request = 0;

  /**
   * @param {Store} store @param {HTMLElement} figure @param {View[]} views
   * @param {string} [label] Of the view to begin with.
   */
  constructor(store, figure, views, label) {
    this.store = store;
    this.figure = figure;
    this.views = views;
    this.name = figure.dataset.name ?? "";
    this.grid = part(figure, ".panels");
    this.first = views[Number(figure.dataset.first)];
    this.view = views.find((view) => view.label === label) ?? this.first;
    this.show(this.view);
    this.#wire();
    // A legend can change its height, so it does not wait until it is in view.
    store.watch(["colouring", "shaping", "level"], () => this.view.hasRows && this.#writeLegend());
    store.watch(["selected", "matches"], () => (this.#keysStale = this.view.hasRows));
    store.watch(["colouring", "shaping", "level", "selected", "matches", "focus"], () => {
      if (this.view.hasRows) this.refresh();
    });
    store.watch(["claim"], () => this.refresh());
  }

  #wire() {
    const { figure, store } = this;
    for (const button of parts(figure, ".switch button"))
      button.onclick = () => this.show(this.views[Number(button.value)]);
    for (const menu of parts(figure, "select.switch"))
      menu.onchange = () => this.show(this.views[Number(menu.value)]);
    for (const button of parts(figure, ".tool"))
      button.onclick = () =>
        this.#choose(this.tool === button.value && isTouch() ? "" : button.value);
    const slider = part(figure, ".turn");
    slider.oninput = () => {
      this.#turn = Number(slider.value);
      this.refresh();
    };
    part(figure, ".reset").onclick = () => this.reset();
    part(figure, ".save").onclick = () => savePng(this);
    const observer = new IntersectionObserver(
      (entries) => {
        this.#inView = entries[entries.length - 1].isIntersecting;
        if (this.#stale) this.refresh();
      },
      { rootMargin: "30px" },
    );
    observer.observe(this.grid);
    store.signal.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.#request);
    });
  }

  /** @param {string} tool */
  #choose(tool) {
    this.tool = this.grid.dataset.tool = tool;
    for (const each of parts(this.figure, ".tool")) each.ariaPressed = String(each.value === tool);
  }

  /** @param {View} view */
  show(view) {
    const { figure, store } = this;
    const index = String(this.views.indexOf(view));
    this.view = view;
    for (const each of parts(figure, ".switch button"))
      each.ariaPressed = String(each.value === index);
    for (const menu of parts(figure, "select.switch")) menu.value = index;
    part(figure, "h3").textContent = view.title;
    part(figure, ".shows").textContent = view.shows;
    part(figure, ".reading").textContent = view.reading;
    part(figure, ".turner").hidden = !view.panels.some((panel) => panel?.turned);
    const solid = view.panels[0]?.axes.length === 3;
    for (const button of parts(figure, ".tool, .reset")) button.hidden = !view.hasRows;
    part(figure, ".tool[value=move]").textContent = solid ? "Turn" : "Move";
    this.#choose(isTouch() || !view.hasRows ? "" : solid ? "move" : "select");
    const plots = view.panels.map((panel) => panel && new Plot(store, view, panel));
    this.plots = plots.filter((plot) => plot !== null);
    for (const plot of this.plots) listen(this, plot);
    this.grid.replaceChildren(
      ...plots.map((plot) =>
        element("div", { className: "panel" }, ...(plot ? [plot.heading, plot.element] : [])),
      ),
    );
    this.#writeLegend();
    this.arrange();
  }

  #writeLegend() {
    const { store, view } = this;
    const legend = part(this.figure, ".legend");
    const focused = [...legend.children].findIndex((key) => key.matches(":focus"));
    this.#keysStale = false;
    legend.replaceChildren(...entriesOf(store, view).map((entry) => legendKey(store, entry)));
    parts(legend, ":scope > *")[focused]?.focus({ preventScroll: true });
    // It stands apart, since a longer legend would move the chart from under the hand.
    const faded = fadedEntry(store, view).map((entry) => legendKey(store, entry));
    part(this.figure, ".faded").replaceChildren(...faded);
  }

  /** Gives each panel its final size, so that the page does not jump as charts are drawn. */
  arrange() {
    const { panels, across } = this.view;
    const width = part(this.store.root, "main").clientWidth;
    const names = panels[1]?.axes[1].shared ? widest(panels[1].axes[1].ticks) : 0;
    const columns = columnsThatFit(width, across, names);
    // Panels that share their names get equal plotting areas, so the first is wider by the names.
    const rest = (width - names - GAP * (columns - 1)) / columns;
    this.grid.style.gridTemplateColumns = `${rest + names}px ${`${rest}px `.repeat(columns - 1)}`;
    this.grid.style.columnGap = `${GAP}px`;
    this.grid.classList.toggle("reflowed", columns < across);
    for (const plot of this.plots) {
      const named = columns === 1 || !plot.panel.axes[1].shared;
      plot.resize(rest + (named ? names : 0), named);
    }
    this.refresh();
  }

  reset() {
    for (const plot of this.plots) plot.look(homeCamera(plot.panel));
    this.refresh();
  }

  refresh() {
    this.#stale = true;
    this.figure.ariaBusy = "true";
    if (this.#inView && !this.#request) this.#request = requestAnimationFrame(() => this.draw());
  }

  draw(scale = Math.min(devicePixelRatio, 2)) {
    cancelAnimationFrame(this.#request);
    [this.#request, this.#stale] = [0, false];
    if (this.#keysStale) this.#writeLegend();
    const { claim } = this.store.state;
    const own = claim?.exhibit === this.name ? claim : null;
    for (const plot of this.plots) plot.draw(own, this.#turn, scale);
    this.figure.ariaBusy = "false";
  }
}

const isTouch = () => matchMedia("(pointer: coarse)").matches;
