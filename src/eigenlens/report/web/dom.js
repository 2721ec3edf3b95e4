// Building elements. Users' text reaches the page only as text nodes.

export const FONT = '"Helvetica Neue", Arial, "Liberation Sans", sans-serif';
export const FONT_SIZE = 12;

/** @typedef {Node | string} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * An element that the templates always hold.
 * @param {ParentNode} parent @param {string} selector
 */
export const part = (parent, selector) =>
  /** @type {HTMLInputElement} */ (parent.querySelector(selector));

/** @param {ParentNode} parent @param {string} selector */
export const parts = (parent, selector) =>
  /** @type {HTMLInputElement[]} */ ([...parent.querySelectorAll(selector)]);

/** @param {HTMLCanvasElement} canvas */
export const pen = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

const ruler = pen(element("canvas"));

/** @param {string} text */
export function textWidth(text, bold = false, size = FONT_SIZE) {
  const font = `${bold ? "bold " : ""}${size}px ${FONT}`;
  if (ruler.font !== font) ruler.font = font;
  return ruler.measureText(text).width;
}

/** Lines no wider than `width`, broken at spaces. @param {string} text @param {number} width */
export function wrap(text, width) {
  /** @type {string[]} */
  const lines = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const longer = `${lines.at(-1)} ${word}`;
    if (lines.length && textWidth(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}

/** A bar that grows left or right of a centre line. @param {number} value @param {number} reach */
export function balance(value, reach) {
  const bar = element("span", { className: value < 0 ? "negative" : "" });
  bar.style.width = `${(50 * Math.abs(value)) / (reach || 1)}%`;
  return element("div", { className: "balance" }, bar);
}

/** @param {Child[]} cells @param {"td" | "th"} tag */
export function tableRow([name, ...cells], tag = "td") {
  const heading = element("th", { className: "words" }, name);
  return element("tr", {}, heading, ...cells.map((cell) => element(tag, {}, cell)));
}

/** @param {Child[]} headings @param {Child[][]} body @param {Child[]} [footer] */
export function table(headings, body, footer) {
  return element(
    "table",
    {},
    element("thead", {}, tableRow(headings, "th")),
    element("tbody", {}, ...body.map((row) => tableRow(row))),
    footer ? element("tfoot", {}, tableRow(footer)) : "",
  );
}

/** @param {string} text */
export const aside = (text) => element("p", { className: "aside" }, text);

/** @param {Blob} blob @param {string} name */
export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
