// A panel's axes, arrows and labels as a plotly.js layout.

const FONT = { family: getComputedStyle(document.body).getPropertyValue("--sans"), size: fontSize };
const TOUCH = matchMedia("(pointer: coarse)").matches;
const ruler = Object.assign(element("canvas").getContext("2d"), {
  font: `${FONT.size}px ${FONT.family}`,
});

const widestTick = (axis) =>
  Math.max(0, ...(axis.ticks ?? []).map(([, name]) => ruler.measureText(name).width));

/** Margins are fixed here, not by plotly.js, since labels were placed for a known plotting area. */
function measure(panel, width, named = true) {
  const [x, y, z] = panel.axes;
  const beside = (y.title ? 22 : 0) + (y.ticks ? widestTick(y) * named + 8 : 34);
  const margin = {
    l: Math.min(beside, 0.62 * width),
    r: 8,
    t: 6,
    b: (x.title ? 24 : 6) + (x.ticks?.length === 0 ? 0 : 18),
  };
  if (z) Object.assign(margin, { l: 0, r: 0, t: 0, b: 0 });
  const inner = Math.max(width - margin.l - margin.r, 1); // a hidden frame has no width
  const slanted = (widestTick(x) + 4) * (x.ticks?.length ?? 0) > inner;
  const pitch = slanted ? inner / x.ticks.length : Infinity;
  const angle = slanted ? (pitch < 17 ? -90 : -45) : 0;
  const tickSize = pitch < FONT.size ? Math.floor(pitch) : null;
  if (slanted) margin.b += widestTick(x) * Math.sin((-angle * Math.PI) / 180) - 4;
  const [ratio, least] = panel.proportions;
  return {
    margin,
    inner,
    angle,
    tickSize,
    named,
    width,
    height: Math.max(ratio * inner, least) + margin.t + margin.b,
  };
}

function axisLayout(axis, revision) {
  return {
    title: { text: literal(axis.title), standoff: 6, font: { size: FONT.size } },
    type: "linear",
    range: [...axis.limits],
    uirevision: revision,
    ticks: "",
    ticklabelstandoff: 3,
    showgrid: axis.grid,
    gridcolor: palette.GRID,
    zeroline: axis.grid,
    zerolinecolor: "#d3d8de",
    tickfont: {
      size: axis.ticks ? FONT.size : FONT.size - 1,
      color: axis.ticks ? palette.INK : palette.MUTED,
    },
    ...(axis.percent && { tickformat: "~%" }),
    ...(axis.ticks && {
      showticklabels: axis.ticks.length > 0,
      tickvals: axis.ticks.map(([place]) => place),
      ticktext: axis.ticks.map(([, name]) => literal(name)),
    }),
  };
}

function sceneOf(panel, size) {
  const [xaxis, yaxis, zaxis] = panel.axes.map((axis) => ({
    ...axisLayout({ ...axis, ticks: null, grid: true }),
    // WebGL text knows tags but no entities, so a zero-width space breaks up any tag.
    title: { text: axis.title.replaceAll("<", "<\u200b"), font: { size: FONT.size } },
    showticklabels: !axis.ticks,
    showbackground: true,
    showspikes: false,
    zeroline: false,
    backgroundcolor: "#f7f8fa",
    gridcolor: "#dfe3e8",
  }));
  const [distance, azimuth] = [size.width < 500 ? 2.25 : 1.95, (panel.azimuth * Math.PI) / 180];
  const eye = {
    x: distance * Math.cos(azimuth),
    y: distance * Math.sin(azimuth),
    z: 0.35 * distance,
  };
  return {
    xaxis,
    yaxis,
    zaxis,
    aspectmode: "cube",
    camera: { eye, center: { x: 0, y: 0, z: -0.15 } },
    uirevision: "kept",
  };
}

function layoutOf(panel, view, size, revision) {
  const { width, height, margin } = size;
  const common = {
    width,
    height,
    margin,
    font: { ...FONT, color: palette.INK },
    showlegend: false,
    hovermode: "closest",
    modebar: { bgcolor: "rgba(0,0,0,0)", color: palette.QUIET, activecolor: palette.INK },
  };
  if (panel.axes.length === 3) return { ...common, scene: sceneOf(panel, size) };
  const [xaxis, yaxis] = panel.axes.map((axis) => axisLayout(axis, revision));
  if (size.tickSize) xaxis.tickfont.size = size.tickSize;
  const hasRows = panel.marks.some((mark) => mark.rows);
  const frame = {
    showline: panel.axes[0].ticks?.length === 0,
    mirror: true,
    linecolor: palette.GRID,
    fixedrange: !hasRows,
  };
  return {
    ...common,
    xaxis: { ...xaxis, ...frame, tickangle: size.angle },
    yaxis: {
      ...yaxis,
      ...frame,
      ...(panel.equal && { scaleanchor: "x" }),
      ...(!size.named && { showticklabels: false }),
    },
    barmode: "overlay",
    // On a touch screen a drag scrolls the page, until the reader picks the lasso.
    dragmode: hasRows && !TOUCH ? "lasso" : false,
    annotations: [...arrows(panel), ...labels(panel, view, size.inner)],
  };
}

function arrows(panel) {
  return panel.marks
    .filter((mark) => mark.kind === "Arrows")
    .flatMap(({ at: [xs, ys], colour }) =>
      Array.from(xs, (x, at) => ({
        x,
        y: ys[at],
        ax: 0,
        ay: 0,
        axref: "x",
        ayref: "y",
        text: "",
        arrowhead: 2,
        arrowsize: 1.1,
        arrowwidth: 1.2,
        arrowcolor: colour,
      })),
    );
}

function labels(panel, view, width) {
  const { placed } = panel.labels.findLast((each) => each.width <= width) ?? panel.labels[0];
  return placed
    .filter((label) => applies(label, view))
    .map(({ text, at: [x, y], offset: [right, up], tethered, colour, bold, centred }) => ({
      x,
      y,
      text: literal(text),
      font: { color: colour, weight: bold ? 700 : 400 },
      borderpad: 0,
      ...(centred && { bgcolor: "rgba(255,255,255,0.9)", borderpad: 1, height: FONT.size }),
      xanchor: "center",
      yanchor: "middle",
      showarrow: tethered,
      ...(tethered
        ? {
            ax: right,
            ay: -up,
            arrowhead: 0,
            arrowwidth: 0.7,
            arrowcolor: palette.MUTED,
            standoff: 3,
          }
        : { xshift: right, yshift: up }),
    }));
}

/** The panel part of the way through its turn. Its axes have no meaning until the turn ends. */
function partlyTurned(panel, progress) {
  if (!panel.turned || progress === 1) return panel;
  const angle = (progress - 1) * panel.turned;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turn = ([xs, ys]) => [
    xs.map((x, at) => cos * x - sin * ys[at]),
    xs.map((x, at) => sin * x + cos * ys[at]),
  ];
  return {
    ...panel,
    axes: panel.axes.map((axis) => ({ ...axis, title: " " })),
    marks: panel.marks.map((mark) => ({ ...mark, at: turn(mark.at) })),
    labels: [{ width: 0, placed: [] }],
  };
}
