// Keeps each chart in step with the reader's choices, drawing those on screen first.

const GAP = 14;

function columnsThatFit(width, across, sharedNames) {
  if (sharedNames) return (width - sharedNames) / across >= 90 ? across : 1;
  return Math.max(1, Math.min(across, Math.floor(width / (across === 2 ? 300 : 160))));
}

function configFor(panel, view, name) {
  const flat = ["lasso2d", "zoom2d", "resetScale2d", "toImage"];
  const tools = view.hasRows && view.across < 3;
  return {
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    scrollZoom: false,
    displayModeBar: tools && (TOUCH || "hover"),
    modeBarButtons: [
      panel.axes.length === 3
        ? ["zoom3d", "tableRotation", "resetCameraDefault3d", "toImage"]
        : flat,
    ],
    toImageButtonOptions: { filename: name, scale: 2 },
  };
}

class Exhibit {
  stale = true;
  onScreen = false;
  everDrawn = false;
  turn = 1;
  plots = [];

  constructor(figure) {
    this.figure = figure;
    this.views = descriptions[figure.dataset.name];
    this.show(Number(figure.dataset.first));
    this.part(".switch")?.addEventListener("change", ({ target }) =>
      this.show(Number(target.value)),
    );
    this.part(".turn").addEventListener("input", ({ target }) => {
      this.turn = Number(target.value);
      this.refresh();
    });
  }

  part(selector) {
    return this.figure.querySelector(selector);
  }

  show(index) {
    this.view = this.views[index];
    this.part("h3").textContent = this.view.title;
    this.part(".shows").textContent = this.view.shows;
    this.part(".reading").textContent = this.view.reading;
    this.part(".turner").hidden = !this.view.panels.some((panel) => panel?.turned);
    this.writeLegend();
    this.arrange();
  }

  writeLegend() {
    this.part(".legend").replaceChildren(...legendOf(this.view));
  }

  /** Gives each panel its final size, so that the page does not jump as charts are drawn. */
  arrange() {
    const grid = this.part(".panels");
    const { panels, across } = this.view;
    const names = panels[1]?.axes[1].shared ? widestTick(panels[0].axes[1]) : 0;
    const columns = columnsThatFit(grid.clientWidth, across, names);
    // Panels that share their names get equal plotting areas, so the first is wider by the names.
    const rest = (grid.clientWidth - names - GAP * (columns - 1)) / columns;
    grid.style.gridTemplateColumns = `minmax(0, 1fr) ${`${rest}px `.repeat(columns - 1)}`;
    grid.style.columnGap = `${GAP}px`;
    while (this.plots.length < panels.length) this.addPlot(grid);
    this.plots.forEach((plot, at) => {
      plot.parentNode.hidden = at >= panels.length || (!panels[at] && columns < across);
    });
    this.sizes = panels.map((panel, at) => {
      const plot = this.plots[at];
      const size =
        panel && measure(panel, plot.clientWidth, columns === 1 || !panel.axes[1].shared);
      plot.previousSibling.textContent = panel?.title ?? "";
      plot.previousSibling.hidden = !panel?.title;
      plot.previousSibling.style.marginLeft = `${size?.margin.l ?? 0}px`;
      plot.style.height = `${size?.height ?? 0}px`;
      return size;
    });
    this.refresh();
  }

  addPlot(grid) {
    const plot = element("div", { className: "plot" });
    grid.append(element("div", { className: "panel" }, element("h4"), plot));
    this.plots.push(plot);
  }

  refresh() {
    this.stale = true;
    this.figure.ariaBusy = "true";
    drawSoon();
  }

  async draw() {
    this.stale = false;
    this.everDrawn = true;
    await Promise.all(this.view.panels.map((panel, at) => panel && this.drawPanel(panel, at)));
    this.figure.ariaBusy = String(this.stale);
  }

  drawPanel(described, at) {
    const [plot, size, view] = [this.plots[at], this.sizes[at], this.view];
    const panel = partlyTurned(described, this.turn);
    const isNew = !plot.data;
    const layout = layoutOf(panel, view, size, `${this.views.indexOf(view)} ${size.width}`);
    const config = configFor(panel, view, this.figure.dataset.name);
    const drawn = Plotly.react(plot, tracesOf(panel, view, size.inner), layout, config);
    if (isNew) this.listen(plot, at);
    return drawn;
  }

  listen(plot, at) {
    const rowsOf = (event) =>
      event.points.map((point) => point.customdata).filter((row) => row !== undefined);
    plot.on("plotly_hover", ({ points }) =>
      showTooltip(points[0], this.view.panels[at], this.view),
    );
    plot.on("plotly_unhover", hideTooltip);
    plot.on("plotly_selected", (event) => event?.lassoPoints && select(rowsOf(event)));
    plot.on("plotly_doubleclick", () => select([]));
    plot.on("plotly_click", (event) => {
      const [row] = rowsOf(event);
      if (row !== undefined && row !== state.focus?.row) focusOn(row);
    });
  }
}

const exhibits = [];
let drawing = false;

/** One chart a task, so that the page keeps answering. Those off screen wait to be redrawn. */
async function drawSoon() {
  if (drawing) return;
  drawing = true;
  for (;;) {
    await new Promise((resume) => setTimeout(resume));
    const stale = exhibits.filter((each) => each.stale);
    const next = stale.find((each) => each.onScreen) ?? stale.find((each) => !each.everDrawn);
    if (!next) break;
    await next.draw().catch(reportError);
  }
  drawing = false;
}

function startExhibits() {
  for (const figure of document.querySelectorAll(".exhibit")) {
    const exhibit = new Exhibit(figure);
    const onChange = (entries) => {
      exhibit.onScreen = entries.at(-1).isIntersecting;
      drawSoon();
    };
    new IntersectionObserver(onChange, { rootMargin: "200px" }).observe(figure);
    exhibits.push(exhibit);
  }
  const ofRows = exhibits.filter((each) => each.views.some((view) => view.hasRows));
  watch(["colouring", "shaping"], () => ofRows.forEach((each) => each.writeLegend()));
  watch(["colouring", "shaping", "selected", "focus"], () =>
    ofRows.forEach((each) => each.refresh()),
  );
}
