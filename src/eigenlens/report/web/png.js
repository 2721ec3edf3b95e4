// Saves an exhibit as it stands, with its title and legend, as a PNG file.

import { text } from "./axes.js";
import { download, element, FONT, FONT_SIZE, pen, svg, textWidth, wrap } from "./dom.js";
import { entriesOf, fadedEntry } from "./legend.js";

/** @import { Exhibit } from "./exhibit.js" */

const [SCALE, MARGIN, LINE] = [2, 14, 19];

/**
 * The title, and under it the legend's entries in lines.
 * @param {Exhibit} exhibit @param {number} width
 */
function heading({ store, view }, width) {
  const left = { "text-anchor": "start" };
  const bold = { ...left, "font-weight": "bold" };
  const shapes = wrap(view.title, 0.72 * width).map((line, at) =>
    text(line, [0, 9 + at * LINE], { ...bold, "font-size": 15 }),
  );
  let [x, y] = [0, 14 + shapes.length * LINE];
  const entries = [...entriesOf(store, view), ...fadedEntry(store, view)];
  for (const { text: words, swatch, before } of entries) {
    const lead = before ? textWidth(before) + 5 : 0;
    const indent = lead + (swatch ? Number(swatch.getAttribute("width")) + 5 : 0);
    const room = indent + textWidth(words, !swatch);
    if (x && x + room > width) [x, y] = [0, y + LINE];
    shapes.push(text(before ?? "", [x, y], left));
    shapes.push(svg("g", { transform: `translate(${x + lead} ${y - 6})` }, swatch ?? ""));
    shapes.push(text(words, [x + indent, y], swatch ? left : bold, 0, width - indent));
    x += room + 14;
  }
  return { shapes, height: y + (x ? 14 : -6) };
}

/** @param {Element} drawing */
async function imageOf(drawing) {
  const source = encodeURIComponent(new XMLSerializer().serializeToString(drawing));
  const image = element("img", { src: `data:image/svg+xml,${source}` });
  await image.decode();
  return image;
}

/** @param {Exhibit} exhibit */
export async function savePng(exhibit) {
  exhibit.draw(SCALE);
  const { grid, plots, store } = exhibit;
  const whole = grid.getBoundingClientRect();
  const top = heading(exhibit, whole.width);
  const [width, height] = [whole.width, top.height + whole.height];
  const [wide, high] = [width, height].map((pixels) => SCALE * (pixels + 2 * MARGIN));
  const canvas = element("canvas", { width: wide, height: high });
  const context = Object.assign(pen(canvas), { fillStyle: "#fff" });
  context.fillRect(0, 0, wide, high);
  context.setTransform(SCALE, 0, 0, SCALE, SCALE * MARGIN, SCALE * MARGIN);
  for (const plot of plots) {
    const box = plot.element.getBoundingClientRect();
    const [x, y] = [box.left - whole.left, box.top - whole.top + top.height];
    const { left, top: down, inner, tall } = plot.size;
    context.drawImage(await imageOf(plot.under), x, y, plot.size.width, plot.size.height);
    if (plot.hasRows) context.drawImage(plot.canvas, x + left, y + down, inner, tall);
    context.drawImage(await imageOf(plot.over), x, y, plot.size.width, plot.size.height);
    top.shapes.push(
      text(plot.panel.title, [x + left + inner / 2, y - 9], { "font-weight": "bold" }, 0, inner),
    );
  }
  const style = {
    width,
    height,
    "font-family": FONT,
    "font-size": FONT_SIZE,
    fill: store.palette.INK,
  };
  context.drawImage(await imageOf(svg("svg", style, ...top.shapes)), 0, 0, width, height);
  canvas.toBlob((blob) => blob && download(blob, `${exhibit.name}.png`));
}
