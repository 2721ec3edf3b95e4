// What the reader has chosen. Every view draws itself from this.

const state = {
  colouring: rows.colourings.find((each) => each.name === rows.colouring) ?? null,
  shaping: null,
  selected: null, // a Set of rows
  focus: null, // { row, neighbours }
};
const watchers = [];

function watch(keys, watcher) {
  watchers.push({ keys, watcher });
}

function change(changes) {
  Object.assign(state, changes);
  for (const { keys, watcher } of watchers) {
    if (keys.some((key) => key in changes)) watcher();
  }
}

function select(chosen) {
  change({ selected: chosen.length ? new Set(chosen) : null });
}

function colouringOf({ colouring, replaces }) {
  const replaced = {
    all: true,
    none: !state.colouring,
    "its namesake": colouring?.name === state.colouring?.name,
  };
  return colouring && replaced[replaces] ? colouring : state.colouring;
}

/** Ellipses and group names belong to the colouring that the chart was described with. */
function applies(mark, view) {
  return !mark.of_group || colouringOf(view)?.name === view.describedWith;
}
