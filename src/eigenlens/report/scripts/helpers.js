// Small tools. Users' text reaches the page only as text nodes, or through `literal`.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** plotly.js reads tags, templates and TeX in its strings, but leaves entities as characters. */
const literal = (text) => text.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

function translucent(colour, opacity) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return `rgba(${red},${green},${blue},${opacity})`;
}

const numberFormat = (options) => {
  const format = new Intl.NumberFormat("en-GB", { signDisplay: "negative", ...options });
  return (value) => (Number.isNaN(value) ? "missing" : format.format(value).replace("-", "−"));
};
const whole = numberFormat({ maximumFractionDigits: 0 });
const twoDecimals = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const share = numberFormat({ style: "percent" });
const threeDigits = numberFormat({ maximumSignificantDigits: 3 });
const sixDigits = numberFormat({ maximumSignificantDigits: 6 });
const rough = (value) => (Math.abs(value) >= 1000 ? whole(value) : threeDigits(value));
const precise = (value) => (Math.abs(value) >= 1e6 ? whole(value) : sixDigits(value));

const pick = (values, positions) => Float64Array.from(positions, (at) => values[at]);

function balance(value, reach) {
  const bar = element("span", { className: value < 0 ? "negative" : "" });
  bar.style.width = `${(50 * Math.abs(value)) / (reach || 1)}%`;
  return element("div", { className: "balance" }, bar);
}

function tableRow([name, ...cells], tag = "td") {
  const heading = element("th", { className: "words" }, name);
  return element("tr", {}, heading, ...cells.map((cell) => element(tag, {}, cell)));
}

function table(headings, body, footer) {
  return element(
    "table",
    {},
    element("thead", {}, tableRow(headings, "th")),
    element("tbody", {}, ...body.map((row) => tableRow(row))),
    footer ? element("tfoot", {}, tableRow(footer)) : "",
  );
}

const aside = (text) => element("p", { className: "aside" }, text);
