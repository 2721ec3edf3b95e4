// The panel beside the report: the trail, the columns, the options, and what can be taken away.

import { aside, element } from "../../report/web/dom.js";
import { button, keyed, menu, optionRow, textBox, tick } from "./controls.js";

/** @import { Backend, Column, Send, Shown } from "./types.js" */

const MOST_COLUMNS = 60; // listed at once; typing a name finds the others
/** @type {[string, string][]} */
const ROLES = [
  ["measure", "measure"],
  ["category", "category"],
  ["compared", "compare only"],
  ["label", "row names"],
  ["text", "row text"],
  ["unused", "unused"],
];

/** @param {string} title @param {(Node | string)[]} children */
const panel = (title, children, open = false) =>
  keyed(`panel ${title}`, element("details", { open }, element("summary", {}, title), ...children));

/** @param {Column} column @param {Send} send */
function columnRow({ name, role, reason, missing, numeric, ...marks }, send) {
  const roles = ROLES.filter(([each]) => numeric || !["measure", "compared"].includes(each));
  const chooser = menu(`role ${name}`, roles, role, (to) =>
    send({ action: "role", column: name, role: to }),
  );
  chooser.ariaLabel = `Role of ${name}`;
  /** @param {"log" | "negate"} action @param {string} text @param {string} title */
  const mark = (action, text, title) => {
    const box = tick(`${action} ${name}`, marks[action], (marked) =>
      send({ action, column: name, marked }),
    );
    box.ariaLabel = `${text} ${name}`;
    return role === "measure" ? element("label", { title }, box, text) : "";
  };
  return element(
    "li",
    { className: role },
    element("b", {}, name),
    chooser,
    element("small", {}, reason + (missing ? `; ${missing.toLocaleString("en")} empty` : "")),
    element(
      "span",
      {},
      mark("log", "log", "Take its logarithm"),
      mark("negate", "negate", "Lower is better"),
    ),
  );
}

/** @param {Shown} shown @param {Send} send @param {{filter: string}} memory */
function columnList({ columns, width }, send, memory) {
  const [list, rest] = [element("ul", { className: "columns" }), aside("")];
  const fill = () => {
    const wanted = width > MOST_COLUMNS ? memory.filter.toLowerCase() : "";
    const found = columns.filter(({ name }) => name.toLowerCase().includes(wanted));
    list.replaceChildren(...found.slice(0, MOST_COLUMNS).map((each) => columnRow(each, send)));
    const listed = `${list.children.length} of ${width.toLocaleString("en")} columns are listed.`;
    rest.textContent = list.children.length < width ? listed : "";
  };
  fill();
  const search = document.createElement("input");
  [search.type, search.value] = ["search", memory.filter];
  search.placeholder = search.ariaLabel = "Find a column";
  search.oninput = () => {
    memory.filter = search.value;
    fill();
  };
  return [width > MOST_COLUMNS ? keyed("find a column", search) : "", list, rest];
}

/** @param {Shown} shown @param {Send} send */
function trail({ source, trail: steps }, send) {
  const crumbs = [source, ...steps].map((title, depth) =>
    depth < steps.length ? button(title, () => send({ action: "back", depth })) : title,
  );
  return element(
    "ol",
    { className: "trail", ariaLabel: "Trail" },
    ...crumbs.map((each) => element("li", {}, each)),
  );
}

/** @param {string} text @param {(file: File) => void} take */
function filePicker(text, take) {
  const input = element("input", { type: "file", hidden: true });
  input.onchange = () => {
    if (input.files?.[0]) take(input.files[0]);
    input.value = ""; // or the same file could not be chosen again once it has been corrected
  };
  return element(
    "span",
    {},
    button(text, () => input.click()),
    input,
  );
}

/** @param {string[]} examples @param {Backend} backend @param {boolean} canJoin */
export function openers(examples, { send, upload }, canJoin = false) {
  if (!upload) return [];
  return [
    element(
      "p",
      { className: "buttons" },
      filePicker("Choose a file", (file) => upload(file, false)),
      canJoin ? filePicker("Join a sample sheet", (file) => upload(file, true)) : "",
    ),
    aside("Or try an example:"),
    element(
      "p",
      { className: "buttons" },
      ...examples.map((name) => button(name, () => send({ action: "example", name }))),
    ),
  ];
}

/** @param {Shown} shown @param {string[]} examples @param {Backend} backend @param {{filter: string}} memory */
export function sidebar(shown, examples, backend, memory) {
  const { send } = backend;
  const options = shown.panels.map(({ title, controls }, at) => {
    const rows = controls.map((each) =>
      optionRow(each, (value) => send({ action: "set", options: { [each.name]: value } })),
    );
    const kinds = `Recognised: ${shown.kinds.join(", ") || "plain rows"}.`;
    return panel(title, at ? rows : [aside(kinds), ...rows]);
  });
  const names = shown.names.map(([key, name]) =>
    element(
      "label",
      { className: "option name" },
      element("span", {}, `Cluster ${key}`),
      textBox(`name ${key}`, name, (text) => send({ action: "rename", key, name: text })),
    ),
  );
  const files = shown.downloads.map(({ name, title }) =>
    button(title, () => backend.download(name)),
  );
  const code = [shown.command, shown.python].map((text) => text && element("code", {}, text));
  return [
    trail(shown, send),
    panel("Columns", columnList(shown, send, memory), shown.width <= 8),
    ...options,
    ...(names.length ? [panel("Cluster names", names)] : []),
    panel("Download", [element("p", { className: "buttons" }, ...files)]),
    panel("Repeat it", code),
    ...(backend.upload ? [panel("Another table", openers(examples, backend, true))] : []),
  ];
}
