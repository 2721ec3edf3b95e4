// What the pointer and the keys do in a panel.

import { fieldText, picture, rowName } from "./data.js";
import { element, part, svg } from "./dom.js";
import { rough } from "./format.js";
import { homeCamera } from "./frame.js";
import { valuesAt } from "./marks.js";

/** @import { Exhibit } from "./exhibit.js" */
/** @import { Plot } from "./plot.js" */

const SLIP = 5; // pixels that a pointer may move, and still click
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/** @param {Plot} plot @param {MouseEvent} event */
function pixelOf({ element, size }, { clientX, clientY }) {
  const box = element.getBoundingClientRect();
  return [clientX - box.left - size.left, clientY - box.top - size.top];
}

/** @param {Plot} plot @param {number} row */
function rowLines({ store, view }, row) {
  const { rows } = store;
  const colouring = store.colouringOf(view);
  const lines = [
    rowName(rows, row),
    picture(rows, row),
    rows.text?.values.all[row].slice(0, 240) ?? "",
  ];
  if (row >= rows.analysed) return [...lines, "A supplementary row"];
  if (!colouring) return lines;
  // A field knows the true group of a row whose small group is drawn in grey.
  const field = rows.fields.find((each) => each.name === colouring.name && !each.found);
  const drawn = colouring.levels
    ? colouring.levels[colouring.codes.at(row)].name
    : rough(colouring.values.at(row));
  return [...lines, `${colouring.name}: ${field ? fieldText(field, row) : drawn}`];
}

/**
 * Tells what is under the pointer, and rings that row in every panel.
 * @param {Exhibit} exhibit @param {Plot} plot @param {PointerEvent | null} event
 */
function hover({ plots, store: { root } }, plot, event) {
  const [x, y] = event ? pixelOf(plot, event) : [NaN, NaN];
  const row = event && plot.rowAt([x, y], 9);
  const place = plot.frame?.holds(x, y) && plot.frame.place(x, y);
  const lines = row !== null ? rowLines(plot, row) : place ? valuesAt(plot.panel, place) : [];
  for (const each of plots)
    each.sketch.replaceChildren(...each.rings(row === null ? [] : [row], 6, 1.5));
  plot.element.classList.toggle("on-dot", row !== null);
  const tooltip = part(root, ".tooltip");
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => element("div", {}, line)));
  tooltip.hidden = !lines.length;
  if (!event || !lines.length) return;
  const box = root.getBoundingClientRect();
  const low = event.clientY + tooltip.offsetHeight + 20 > innerHeight;
  tooltip.style.left = `${Math.min(event.clientX - box.left + 14, box.width - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${event.clientY - box.top + (low ? -14 - tooltip.offsetHeight : 14)}px`;
}

/**
 * Pans a flat panel, and turns a solid one.
 * @param {Plot} plot @param {number[]} step In pixels.
 */
function push(plot, [right, down]) {
  const { azimuth, elevation } = plot.camera;
  if (plot.panel.axes.length < 3) plot.move(1, [0, 0], [right, down]);
  else plot.look({ azimuth: azimuth - right / 120, elevation: elevation + down / 120 });
}

/** @param {Exhibit} exhibit @param {Plot} plot @param {number[][]} path @param {boolean} adding */
function endDrag({ tool, store }, plot, path, adding) {
  const [[x0, y0], [x1, y1]] = [path[0], path[path.length - 1]];
  const { inner, tall } = plot.size;
  if (tool === "select") store.select(plot.rowsWithin(path), adding);
  if (tool !== "zoom") return;
  const factor = Math.min(inner / Math.abs(x1 - x0), tall / Math.abs(y1 - y0));
  plot.move(factor, [(x0 + x1) / 2, (y0 + y1) / 2], [inner / 2, tall / 2]);
}

/** @param {Exhibit} exhibit @param {Plot} plot */
export function listen(exhibit, plot) {
  const { store } = exhibit;
  const area = plot.element;
  /** @type {number[][] | null} */
  let path = null; // since the button was pressed
  let dragged = false;
  area.onpointerleave = () => hover(exhibit, plot, null);
  area.onpointermove = (event) => {
    if (!path) return hover(exhibit, plot, event);
    const [[x, y], [x0, y0], last] = [pixelOf(plot, event), path[0], path[path.length - 1]];
    if (!dragged && Math.hypot(x - x0, y - y0) < SLIP) return;
    if (!dragged) hover(exhibit, plot, null);
    dragged = true;
    path.push([x, y]);
    if (exhibit.tool === "move") {
      push(plot, [x - last[0], y - last[1]]);
      exhibit.refresh();
    } else if (exhibit.tool) {
      const d = exhibit.tool === "zoom" ? `M${x0} ${y0}H${x}V${y}H${x0}Z` : `M${path.join(" ")}Z`;
      plot.sketch.replaceChildren(svg("path", { class: "loop", d }));
    }
  };
  if (!plot.hasRows) return;
  area.tabIndex = 0;
  area.onpointerdown = (event) => {
    if (event.button || !event.isPrimary) return;
    [path, dragged] = [[pixelOf(plot, event)], false];
    area.setPointerCapture(event.pointerId);
  };
  const abandon = () => {
    path = null;
    plot.sketch.replaceChildren();
  };
  area.onpointercancel = abandon;
  area.onpointerup = (event) => {
    if (!path) return;
    const row = plot.rowAt(path[0], event.pointerType === "mouse" ? 9 : 18);
    if (dragged) endDrag(exhibit, plot, path, event.shiftKey);
    else if (row !== null && event.shiftKey) store.select([row], true);
    else if (row !== null) store.change({ focus: row });
    abandon();
    if (dragged) exhibit.refresh();
  };
  area.ondblclick = () => store.state.focus === null && store.select([]);
  // A plain wheel scrolls the page. A pinch on a touchpad arrives as a wheel with Ctrl.
  area.onwheel = (event) => {
    hover(exhibit, plot, null);
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = Math.min(Math.max(event.deltaY * (event.deltaMode ? 20 : 1), -50), 50);
    plot.move(Math.exp(-pixels / 120), pixelOf(plot, event));
    exhibit.refresh();
  };
  area.onkeydown = (event) => {
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    const arrow = plot.camera.zoom > 1 || plot.panel.axes.length === 3 ? ARROWS[event.key] : null;
    if (event.key === "Escape") abandon();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (factor) plot.move(factor, [plot.size.inner / 2, plot.size.tall / 2]);
    else if (arrow) push(plot, [40 * arrow[0], 40 * arrow[1]]);
    else if (event.key === "0") plot.look(homeCamera(plot.panel));
    else return;
    event.preventDefault();
    exhibit.refresh();
  };
}
