// The live page in a notebook, talking to live/widget.py.

import { download, element } from "../../report/web/dom.js";
import { LivePage } from "./live.js";

/** @import { Message } from "./types.js" */

/**
 * @typedef {(message: Message & {file?: string, view?: number}, buffers: DataView<ArrayBuffer>[]) => void} Listener
 * @typedef {object} Model The part of anywidget's that we use.
 * @property {(name: string) => string} get
 * @property {(message: object) => void} send
 * @property {(event: string, listener: Listener) => void} on
 * @property {(event: string, listener: Listener) => void} off
 */

/** @param {{model: Model, el: HTMLElement}} view */
export function render({ model, el }) {
  const host = element("div");
  host.dataset.lmSuppressShortcuts = "true"; // or JupyterLab takes typed letters for commands
  const root = host.attachShadow({ mode: "open" });
  root.append(element("style", {}, model.get("_styles")));
  el.append(host);
  const view = Math.random(); // a widget may be shown twice, and only one of them asked for a file
  const page = new LivePage(root, {
    send: (request) => model.send(request),
    selected: (positions, serial) => model.send({ action: "selected", positions, serial }),
    download(name) {
      page.busy("Making the file");
      model.send({ action: "download", name, view });
    },
  });
  page.root.classList.add("framed");
  /** @type {Listener} */
  const listen = (message, buffers) => {
    if (!message.file) return page.receive(message);
    if (message.view === view) download(new Blob(buffers), message.file);
    page.idle();
  };
  model.on("msg:custom", listen);
  return () => {
    model.off("msg:custom", listen);
    page.destroy();
  };
}
