// Each mark as plotly.js traces.

// Browsers allow only a few WebGL charts at once, so SVG serves wherever it is quick enough.
const MOST_SVG_DOTS = 3000;
const MOST_WRITTEN_COLUMNS = 14;

const colourScale = (colours) => colours.map((colour, at) => [at / (colours.length - 1), colour]);

function traceType(panel) {
  if (panel.axes.length === 3) return "scatter3d";
  return panel.marks.some((mark) => mark.rows?.length > MOST_SVG_DOTS) ? "scattergl" : "scatter";
}

function tracesOf(panel, view, width) {
  const type = traceType(panel);
  const context = { type, colouring: colouringOf(view), width };
  // Dots shrink in 3-D, where plotly.js draws them larger, and in a lone panel on a phone.
  const shrink = type === "scatter3d" ? 0.6 : view.across === 1 && width < 440 ? 0.75 : 1;
  const marks = panel.marks
    .filter((mark) => applies(mark, view))
    .map((mark) => (mark.rows ? { ...mark, size: Math.max(mark.size * shrink, 2) } : mark));
  return [
    ...marks.flatMap((mark) => PAINTERS[mark.kind](mark, context)),
    ...marks.filter((mark) => mark.rows).flatMap((mark) => emphasis(mark, type)),
  ];
}

function scatter(type, [x, y, z], rest) {
  return { type, x, y, ...(z && { z }), hoverinfo: "skip", ...rest };
}

/** Plain dots must not fade when the lasso passes over other traces. */
const steadyDots = (type) =>
  type === "scatter3d" ? {} : { unselected: { marker: { opacity: 1 } } };

const PAINTERS = {
  Points(mark, context) {
    if (mark.rows) return batches(mark, context).map((batch) => rowTrace(mark, batch, context));
    const marker = { color: mark.colour, size: 8 };
    return [
      scatter(context.type, mark.at, { mode: "markers", marker, ...steadyDots(context.type) }),
    ];
  },

  Line(mark, { type }) {
    const width = mark.width * (type === "scatter3d" ? 2.5 : 1);
    const line = {
      color: mark.colour,
      width,
      dash: mark.dashed ? (type === "scatter" ? "5px,4px" : "dash") : "solid",
    };
    const dots = mark.dots && { mode: "lines+markers", marker: { size: 6 }, hoverinfo: "none" };
    return [scatter(type, mark.at, { mode: "lines", line, ...dots })];
  },

  Area(mark, { type }) {
    if (type === "scatter3d") {
      const style = { i: [0, 0], j: [1, 2], k: [2, 3], color: mark.colour, opacity: mark.opacity };
      return [scatter("mesh3d", mark.at, { ...style, lighting: { ambient: 1, diffuse: 0 } })];
    }
    const line = { color: translucent(mark.colour, 0.45), width: 1 };
    const fillcolor = translucent(mark.colour, mark.opacity);
    return [scatter("scatter", mark.at, { mode: "lines", fill: "toself", fillcolor, line })];
  },

  Bars({ places, starts, ends, colour, horizontal, thickness }) {
    const lengths = ends.map((end, at) => end - (starts?.[at] ?? 0));
    return [
      scatter("bar", horizontal ? [lengths, places] : [places, lengths], {
        base: starts ? Array.from(starts) : 0,
        orientation: horizontal ? "h" : "v",
        width: thickness,
        marker: { color: colour, line: { width: 0 } },
        hoverinfo: "none",
      }),
    ];
  },

  Cells({ values, reach }, { width }) {
    const columns = values[0].length;
    const written = columns <= MOST_WRITTEN_COLUMNS && width / columns > 40;
    const gap = columns > 40 ? 0 : 1;
    const z = values.map((row) => Array.from(row));
    const text = z.map((row) =>
      row.map((value) => (Number.isNaN(value) ? "" : twoDecimals(value))),
    );
    return [
      {
        type: "heatmap",
        z,
        zmin: -reach,
        zmax: reach,
        colorscale: colourScale(palette.DIVERGING),
        showscale: false,
        xgap: gap,
        ygap: gap,
        hoverinfo: "none",
        hoverongaps: false,
        ...(written && {
          text,
          texttemplate: "%{text}",
          textfont: { size: 11, color: palette.INK },
        }),
      },
    ];
  },

  Arrows: () => [], // they are annotations, so the layout holds them
};

/** The dots that share a group and a shape, the largest batch first so that none is buried. */
function batches(mark, { type, colouring }) {
  const found = new Map();
  mark.rows.forEach((row, at) => {
    const level = colouring?.codes?.[row] ?? 0;
    const shape = state.shaping?.codes[row] ?? 0;
    const missing = Number.isNaN(colouring?.values?.[row]);
    // plotly.js has no selection in 3-D, so the rest are faded as batches of their own.
    const faded = type === "scatter3d" && state.selected !== null && !state.selected.has(row);
    const key = level * 1024 + shape * 4 + missing * 2 + faded;
    if (!found.has(key)) found.set(key, { level, shape, missing, faded, positions: [] });
    found.get(key).positions.push(at);
  });
  return [...found.values()].sort((a, b) => b.positions.length - a.positions.length);
}

function rowTrace(mark, { level, shape, missing, faded, positions }, { type, colouring }) {
  const own = positions.map((at) => mark.rows[at]);
  const group = colouring?.levels?.[level];
  const symbol = state.shaping?.levels[shape].symbol ?? group?.symbol ?? "circle";
  const marker = {
    size: mark.size * (symbol === "circle" ? 1 : palette.SYMBOL_GROWTH),
    opacity: faded ? 0.12 : mark.opacity,
    color: missing ? palette.QUIET : (group?.colour ?? palette.BLUE),
    symbol,
    line: { width: 0 },
  };
  if (colouring?.values && !missing) {
    const [cmin, cmax] = colouring.limits;
    const colorscale = colourScale(palette.SEQUENTIAL);
    Object.assign(marker, { color: pick(colouring.values, own), cmin, cmax, colorscale });
  }
  const places = mark.at.map((values) => pick(values, positions));
  const trace = scatter(type, places, {
    mode: "markers",
    marker,
    hoverinfo: "none",
    customdata: own,
  });
  if (type === "scatter3d") {
    marker.symbol = SOLID_SYMBOLS[marker.symbol] ?? marker.symbol;
    return trace;
  }
  return {
    ...trace,
    selectedpoints: state.selected && [...own.keys()].filter((at) => state.selected.has(own[at])),
    selected: { marker: { opacity: 0.95 } },
    unselected: { marker: { opacity: 0.18 } },
  };
}

// The 3-D painter lacks these symbols.
const SOLID_SYMBOLS = {
  "triangle-up": "diamond-open",
  "triangle-down": "square-open",
  star: "circle-open",
};

/** Rings round highlighted rows, and lines from the chosen row to its true neighbours. */
function emphasis(mark, type) {
  const find = (wanted) => wanted.map((row) => mark.rows.indexOf(row)).filter((at) => at >= 0);
  const rings = (positions, size, width) =>
    scatter(
      type,
      mark.at.map((values) => pick(values, positions)),
      {
        mode: "markers",
        marker: {
          symbol: "circle-open",
          color: palette.INK,
          size,
          line: { width, color: palette.INK },
        },
        ...steadyDots(type),
      },
    );
  const traces = rows.highlighted.length ? [rings(find(rows.highlighted), mark.size + 5, 1.3)] : [];
  const [centre] = find(state.focus ? [state.focus.row] : []);
  if (centre === undefined) return traces;
  const near = find(state.focus.neighbours);
  const spokes = mark.at.map((values) => near.flatMap((at) => [values[centre], values[at], NaN]));
  const line = { color: translucent(palette.INK, 0.55), width: 1 };
  return [
    ...traces,
    scatter(type, spokes, { mode: "lines", line, name: "neighbours" }),
    rings(near, mark.size + 2, 1),
    rings([centre], mark.size + 9, 2.5),
  ];
}
