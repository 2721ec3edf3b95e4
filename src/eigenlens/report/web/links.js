// Moving about the page: the contents list, and the way from a finding to its evidence and back.

import { part, parts } from "./dom.js";

/** @import { Exhibit } from "./exhibit.js" */
/** @import { Store } from "./store.js" */
/** @import { Claim } from "./types.js" */

/** @param {HTMLElement} target @param {ScrollLogicalPosition} block */
function goTo(target, block = "start") {
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block });
}

/**
 * @param {Store} store @param {Exhibit[]} exhibits @param {Claim[]} claims
 * @param {boolean} ownsPage
 */
export function startLinks(store, exhibits, claims, ownsPage) {
  const { root, signal } = store;
  const banner = part(root, ".claim");
  /** @param {Element} link */
  const targetOf = (link) => part(root, `[id="${link.getAttribute("href")?.slice(1)}"]`);
  /** @type {(() => void) | null} */
  let undo = null;
  const back = () => {
    undo?.();
    undo = null;
  };
  /** @param {HTMLElement} link */
  const follow = (link) => {
    const claim = claims[Number(link.dataset.claim)];
    const exhibit = exhibits.find(({ name }) => name === claim?.exhibit);
    const { colouring } = store.state;
    const wanted = store.colouringCalled(claim?.colouring) ?? colouring;
    undo = () => {
      store.change({ claim: null, ...(store.state.colouring === wanted && { colouring }) });
      if (link.closest("main")) goTo(link, "center");
    };
    const target = targetOf(link);
    if (claim) {
      store.change({ claim, colouring: wanted, level: store.rows.level });
      exhibit?.show(exhibit.views[claim.view]);
      part(banner, "p").textContent = claim.text;
      target.prepend(banner);
    }
    goTo(target);
  };
  store.watch(["claim"], () => {
    banner.hidden = !store.state.claim;
  });
  // The page scrolls itself: in a notebook, a plain link to an anchor would leave it.
  const links = parts(root, 'a[href^="#"]');
  for (const [at, link] of links.entries())
    link.onclick = (event) => {
      event.preventDefault();
      if (ownsPage) history.pushState({ eigenlensLink: at }, "");
      follow(link);
    };
  part(banner, "button").onclick = () =>
    ownsPage && history.state?.eigenlensLink >= 0 ? history.back() : back();
  /** @param {PopStateEvent} event */
  const travel = ({ state }) =>
    links[state?.eigenlensLink] ? follow(links[state.eigenlensLink]) : back();
  if (ownsPage) addEventListener("popstate", travel, { signal });

  const contents = parts(root, "nav a");
  const markCurrent = () => {
    const current = contents.findLast(
      (link) => targetOf(link).getBoundingClientRect().top < innerHeight / 3,
    );
    for (const link of contents) link.ariaCurrent = link === current ? "true" : null;
  };
  addEventListener("scroll", markCurrent, { signal, capture: true, passive: true });
  markCurrent();
}
