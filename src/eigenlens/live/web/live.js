// The live page: the report, mounted afresh for each analysis that Python sends.

import { element } from "../../report/web/dom.js";
import { mount } from "../../report/web/mount.js";
import { button, optionRow, rebuild } from "./controls.js";
import { openers, sidebar } from "./sidebar.js";

/** @import { Backend, Control, Message, Send, Shown } from "./types.js" */

/** @param {Send} act Sends a request about the selected rows. */
function selectionTools(act) {
  /** @param {string} label @param {string} value */
  const box = (label, value) =>
    element("input", { ariaLabel: label, placeholder: label, value, required: true });
  const [level, column] = [box("Name these rows", ""), box("In the column", "selection")];
  const form = element("form", {}, level, column, element("button", {}, "Save as a category"));
  form.onsubmit = (event) => {
    event.preventDefault();
    act({ action: "save", level: level.value, column: column.value });
  };
  return element(
    "div",
    { className: "drill" },
    button("Analyse these rows", () => act({ action: "keep" })),
    button("Leave these out", () => act({ action: "drop" })),
    form,
  );
}

/** @param {Control} control @param {Send} send */
function wayOut(control, send) {
  let { value } = control;
  const row = optionRow(control, (changed) => (value = changed));
  const form = element("form", {}, row, element("button", {}, "Apply"));
  form.onsubmit = (event) => {
    event.preventDefault();
    send({ action: "mend", options: { [control.name]: value } });
  };
  return form;
}

export class LivePage {
  /** @type {Shown | null} */ #shown = null;
  /** @type {Awaited<ReturnType<typeof mount>> | null} */ #report = null;
  /** @type {string[]} */ #examples = [];
  #memory = { filter: "" };
  #queue = Promise.resolve();
  #sidebar = element("aside", { className: "sidebar", ariaLabel: "Choices", hidden: true });
  #stage = element("div", { className: "stage" });
  #bar = element("progress");
  #doing = element("span");
  #progress = element("div", { className: "progress", role: "status", hidden: true });
  #error = element("div", { className: "error", role: "alert", hidden: true });

  /** @param {ParentNode} host @param {Backend} backend */
  constructor(host, backend) {
    /** @type {Send} */
    const send = (request) => {
      this.busy("Working");
      backend.send(request);
    };
    this.backend = { ...backend, send };
    this.#progress.append(this.#doing, this.#bar);
    const notices = element("div", { className: "notices" }, this.#error, this.#progress);
    this.root = element("div", { className: "live" }, notices, this.#sidebar, this.#stage);
    host.append(this.root);
    send({ action: "show" });
  }

  /** @param {string} title @param {number | null} share */
  busy(title, share = null) {
    [this.#error.hidden, this.#progress.hidden, this.#doing.textContent] = [true, false, title];
    if (share === null) this.#bar.removeAttribute("value");
    else this.#bar.value = share;
    this.root.ariaBusy = "true";
  }

  idle() {
    [this.#progress.hidden, this.root.ariaBusy] = [true, "false"];
  }

  /** Messages are taken one at a time, since mounting has to wait. @param {Message} message */
  receive(message) {
    this.#queue = this.#queue
      .then(() => this.#take(message))
      .catch((error) => this.#refuse(`The page failed: ${error}`, []));
  }

  destroy() {
    this.#report?.destroy();
    this.root.remove();
  }

  /** @param {Message} message */
  async #take(message) {
    if (message.progress) return this.busy(message.progress, message.share);
    this.#examples = message.examples ?? this.#examples;
    if (message.page) await this.#show(/** @type {Shown} */ (message));
    else if (!this.#shown) this.#welcome();
    if (message.select) this.#report?.select(message.select);
    if (message.error) this.#refuse(message.error, message.waysOut ?? []);
    else if (message.examples) this.idle();
  }

  /** @param {Shown} shown */
  async #show(shown) {
    const earlier = this.#shown;
    if (earlier && shown.serial < earlier.serial) return;
    const { send, selected, upload } = this.backend;
    const sameTable = earlier?.source === shown.source;
    const sameRows = sameTable && String(earlier.trail) === String(shown.trail);
    const state = sameTable ? this.#report?.state() : undefined;
    const known = new Set(earlier?.columns.map(({ name }) => name));
    const added = shown.columns.find(({ name, role }) => role === "category" && !known.has(name));
    if (state && added) state.colouring = added.name; // so that a saved selection is seen
    // The old page stays until the new one is ready, so that the reader keeps their place.
    const host = element("div", { className: "coming", innerHTML: shown.page.body });
    this.#stage.append(host);
    this.#sidebar.hidden = false;
    const report = await mount(host, JSON.parse(shown.page.data), {
      state,
      ownsPage: Boolean(upload),
      onSelect: (positions) => selected?.(positions, shown.serial),
      selectionTools: selectionTools((request) =>
        send({ ...request, positions: report.selection(), serial: shown.serial }),
      ),
    });
    this.#report?.destroy();
    for (const each of [...this.#stage.children]) if (each !== host) each.remove();
    host.className = "";
    [this.#shown, this.#report, this.root.dataset.serial] = [shown, report, String(shown.serial)];
    this.#choices();
    if (upload) document.title = `${shown.page.title} · eigenlens`;
    if (!sameRows) (upload ? window : this.root).scrollTo(0, 0);
  }

  #choices() {
    if (this.#shown)
      rebuild(this.#sidebar, sidebar(this.#shown, this.#examples, this.backend, this.#memory));
  }

  #welcome() {
    const lead = "Drop a table here: a spreadsheet, CSV, Parquet or any file that eigenlens reads.";
    this.#stage.replaceChildren(
      element(
        "div",
        { className: "welcome" },
        element("h1", {}, "eigenlens"),
        element("p", { className: "standfirst" }, `${lead} It never leaves this machine.`),
        ...openers(this.#examples, this.backend),
      ),
    );
  }

  /** @param {string} text @param {Control[]} waysOut */
  #refuse(text, waysOut) {
    this.idle();
    this.#choices(); // the controls go back to the analysis that is still shown
    this.#error.replaceChildren(
      element("p", {}, text),
      ...waysOut.map((each) => wayOut(each, this.backend.send)),
      button("Dismiss", () => (this.#error.hidden = true)),
    );
    this.#error.hidden = false;
  }
}
