// Form controls. Each has a key, by which it keeps the focus when the panel is built again.

import { element } from "../../report/web/dom.js";

/** @import { Control } from "./types.js" */

/** @template {HTMLElement} Made @param {string} key @param {Made} made */
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}

/** @param {string} text @param {() => void} act */
export const button = (text, act) =>
  keyed(`button ${text}`, element("button", { type: "button", onclick: act }, text));

/** @param {string} key @param {[string, string][]} choices Values and their titles. @param {string} value @param {(value: string) => void} set */
export function menu(key, choices, value, set) {
  const options = choices.map(([each, title]) => element("option", { value: each }, title));
  const made = document.createElement("select");
  made.append(...options);
  made.onchange = () => set(made.value);
  made.value = value;
  return keyed(key, made);
}

/** @param {string} key @param {boolean} checked @param {(checked: boolean) => void} set */
export function tick(key, checked, set) {
  const made = document.createElement("input");
  [made.type, made.checked] = ["checkbox", checked];
  made.onchange = () => set(made.checked);
  return keyed(key, made);
}

/** Its text counts once Enter is pressed or it is left. @param {string} key @param {string} text @param {(text: string) => void} set */
export function textBox(key, text, set) {
  const made = document.createElement("input");
  [made.defaultValue, made.spellcheck] = [text, false];
  made.onchange = () => {
    if (!made.isConnected || made.dataset.replaced) return; // removing a box also "changes" it
    made.defaultValue = made.value;
    set(made.value);
  };
  return keyed(key, made);
}

/** @param {Control} control @param {(value: string | boolean) => void} set */
export function optionRow({ name, title, help, choices, value, ...kind }, set) {
  /** @type {[string, string][]} */
  const titled = [["", "default"]];
  for (const each of choices ?? []) titled.push([each, each]);
  const input = kind.tick
    ? tick(name, value === true, set)
    : choices
      ? menu(name, titled, String(value), set)
      : textBox(name, String(value), set);
  if (input instanceof HTMLInputElement) input.placeholder = "default";
  return element("label", { className: "option", title: help }, element("span", {}, title), input);
}

/** Replaces an element's children, keeping what is open, focused or half typed. @param {HTMLElement} parent @param {Node[]} children */
export function rebuild(parent, children) {
  const root = /** @type {Document | ShadowRoot} */ (parent.getRootNode());
  const all = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll("[data-key]")]);
  const earlier = new Map(all().map((each) => [each.dataset.key, each]));
  const [focused, scrolled] = [root.activeElement, parent.scrollTop];
  for (const each of earlier.values()) each.dataset.replaced = "yes";
  parent.replaceChildren(...children);
  for (const each of all()) {
    const old = earlier.get(each.dataset.key);
    if (each instanceof HTMLDetailsElement && old instanceof HTMLDetailsElement)
      each.open = old.open;
  }
  const heir = all().find((each) => earlier.get(each.dataset.key) === focused);
  heir?.focus({ preventScroll: true });
  if (heir instanceof HTMLInputElement && focused instanceof HTMLInputElement)
    if (focused.value !== focused.defaultValue && focused.type === "text")
      heir.value = focused.value;
  parent.scrollTop = scrolled;
}
