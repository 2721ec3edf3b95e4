// Starts the page, and looks after its contents list, its width and printing.

function followLinks() {
  // In a notebook's frame, a plain link to an anchor would load the notebook itself.
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.onclick = (event) => {
      event.preventDefault();
      const target = byId(link.getAttribute("href").slice(1));
      Object.assign(target, { tabIndex: -1 }).focus({ preventScroll: true });
      target.scrollIntoView();
    };
  }
}

function markCurrentSection() {
  const links = [...document.querySelectorAll("nav a")];
  const reached = (link) =>
    byId(link.getAttribute("href").slice(1)).getBoundingClientRect().top < innerHeight / 3;
  const current = links.findLast(reached);
  for (const link of links) link.ariaCurrent = link === current ? "true" : null;
}

function followWidth() {
  const main = document.querySelector("main");
  let width = main.clientWidth;
  new ResizeObserver(() => {
    if (main.clientWidth !== width) exhibits.forEach((each) => each.arrange());
    width = main.clientWidth;
  }).observe(main);
}

let unfolded = [];

/** Paper has no switches, so folded findings and tables are opened for it. Theory stays away. */
function redrawForPaper(printing) {
  if (printing) unfolded = document.querySelectorAll(":is(.listing, .more):not([open])");
  for (const details of unfolded) details.open = printing;
  document.documentElement.classList.toggle("printing", printing);
  for (const exhibit of exhibits) {
    exhibit.arrange();
    if (printing) exhibit.draw();
  }
}

document.documentElement.classList.add("scripted");
startExhibits();
startSelection();
startRow();
startToolbar();
followLinks();
followWidth();
markCurrentSection();
addEventListener("scroll", markCurrentSection);
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && change({ selected: null, focus: null }),
);
addEventListener("beforeprint", () => redrawForPaper(true));
addEventListener("afterprint", () => redrawForPaper(false));
