// Legends are HTML, so that they wrap, and so that the keyboard can select a group.

function swatch(className, style) {
  const made = element("span", { className: `swatch ${className}` });
  Object.assign(made.style, style);
  return made;
}

const key = (...parts) => element("span", { className: "key" }, ...parts);

function rampKey(name, colours, [low, high]) {
  const ramp = swatch("ramp", { background: `linear-gradient(to right, ${colours})` });
  return [element("b", {}, name), key(rough(low), ramp, rough(high))];
}

function groupKeys({ name, levels, codes }, swatchOf) {
  const buttons = levels.map((level, code) => {
    const onclick = () => select(everyRow.filter((row) => codes[row] === code));
    return element(
      "button",
      { className: "key", title: "Select these rows", onclick },
      swatchOf(level),
      level.name,
    );
  });
  return [element("b", {}, name), ...buttons];
}

function rowKeys(colouring) {
  const colourSwatch = (level) =>
    swatch(state.shaping ? "circle" : level.symbol, { color: level.colour });
  const shapeSwatch = (level) => swatch(level.symbol, { color: palette.MUTED });
  return [
    ...(colouring?.levels ? groupKeys(colouring, colourSwatch) : []),
    ...(colouring?.values ? rampKey(colouring.name, palette.SEQUENTIAL, colouring.limits) : []),
    ...(state.shaping ? groupKeys(state.shaping, shapeSwatch) : []),
  ];
}

function markKeys(mark) {
  if (mark.kind === "Cells")
    return rampKey(mark.label, palette.DIVERGING, [-mark.reach, mark.reach]);
  const shape = { Line: mark.dashed ? "line dashed" : "line", Points: "circle" }[mark.kind] ?? "";
  const color = mark.kind === "Area" ? translucent(mark.colour, mark.opacity + 0.15) : mark.colour;
  return [key(swatch(shape, { color }), mark.label)];
}

function legendOf(view) {
  return [...(view.hasRows ? rowKeys(colouringOf(view)) : []), ...view.keys.flatMap(markKeys)];
}
