// One tooltip for every chart, written only when it is needed.

const tooltip = byId("tooltip");
let pointer = { clientX: 0, clientY: 0 };
addEventListener("pointermove", (event) => (pointer = event), { capture: true });
addEventListener("scroll", hideTooltip);

function hideTooltip() {
  tooltip.hidden = true;
}

function showTooltip(point, panel, view) {
  const row = point.customdata;
  const lines = row === undefined ? valueLines(point, panel) : rowLines(row, colouringOf(view));
  tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
  tooltip.hidden = false;
  tooltip.style.left = `${Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
  tooltip.style.top = `${pointer.clientY + 14}px`;
}

function rowLines(row, colouring) {
  if (!colouring) return [rowName(row)];
  // A field knows the true group of a row whose small group is drawn in grey.
  const field = rows.fields.find((each) => each.name === colouring.name);
  const drawn = () => colouring.levels?.[colouring.codes[row]].name ?? rough(colouring.values[row]);
  return [rowName(row), `${colouring.name}: ${field ? fieldText(field, row) : drawn()}`];
}

function valueLines(point, panel) {
  const describe = (axis, value) => {
    const tick = axis.ticks?.find(([place]) => place === value);
    const text = tick?.[1] ?? (axis.percent ? `${rough(100 * value)}%` : rough(value));
    return axis.title ? `${axis.title}: ${text}` : text;
  };
  const [x, y] = panel.axes;
  const lines = [describe(x, point.x), describe(y, point.y)];
  if (point.z !== undefined) return [twoDecimals(point.z), ...lines];
  return point.data.orientation === "h" ? lines.reverse() : lines;
}
