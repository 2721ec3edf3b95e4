// What report/packing.py writes, and what a host page may pass to `mount`.

/** @import { Numbers, Texts } from "./data.js" */

/**
 * @typedef {{name: string, short: string, colour: string, symbol: string, pooled: boolean}} Level
 * @typedef {{name: string, levels: Level[], codes: Numbers}} Groups
 * @typedef {{name: string, limits: number[], values: Numbers, levels?: null}} Gradient
 * @typedef {Groups | Gradient} Colouring
 */

/**
 * @typedef {object} Field A column as the user knows it.
 * @property {string} name
 * @property {Numbers} values Numbers, or positions in `levels` with -1 for missing.
 * @property {string[] | null} levels
 * @property {Texts | null} cells As the file spells them, where that differs.
 * @property {boolean} found Made by the analysis, as clusters are.
 * @property {boolean} rounded
 * @property {number[]} limits Of its colours.
 * @property {number[]} moments Count, mean and standard deviation in the analysed rows.
 */

/**
 * @typedef {object} Rows Analysed rows come first, then supplementary ones.
 * @property {number} analysed
 * @property {number} total Of analysed rows, which is more if the page holds a sample.
 * @property {string} absent Says which of the table's rows the page lacks.
 * @property {Numbers} numbers In the table, from 1.
 * @property {Numbers} positions Among all the analysed rows.
 * @property {{name: string, values: Texts} | null} label
 * @property {{name: string, values: Texts} | null} text
 * @property {{shape: number[], fields: number[], limits: number[]} | null} image
 * @property {Field[]} fields
 * @property {{name: string, field: number, values: Numbers, scaling: number[], loadings: number[]}[]} features
 * @property {{name: string, scores: Numbers, extra: Numbers}[]} components
 * @property {Numbers | null} neighbours The same number for each analysed row, row by row.
 * @property {number[]} highlighted
 * @property {Colouring[]} colourings
 * @property {string | null} colouring
 * @property {Groups[]} levels The clusters, from coarse to fine.
 * @property {number} level The recommended one.
 * @property {boolean} clustered They are real, so maps name them whatever the colouring.
 */

/**
 * @typedef {{at: Numbers[], colour: string, label: string, of_group?: boolean}} Drawn
 * @typedef {Drawn & {kind: "Points", rows: Numbers | null, small: boolean, supplementary: boolean}} Points
 * @typedef {Drawn & {kind: "Line", width: number, dashed: boolean, dots: boolean}} Line
 * @typedef {Drawn & {kind: "Area", opacity: number}} Area
 * @typedef {Drawn & {kind: "Arrows"}} Arrows
 * @typedef {{bold?: boolean, centred?: boolean, optional?: boolean, toward?: number[] | null}} Manner
 * @typedef {Drawn & Manner & {kind: "Labels", texts: string[]}} Labels
 * @typedef {{places: Numbers, starts: Numbers | null, ends: Numbers, thickness: number}} Spans
 * @typedef {Drawn & Spans & {kind: "Bars", horizontal: boolean}} Bars
 * @typedef {Drawn & {kind: "Cells", values: Numbers, shape: number[], reach: number}} Cells
 * @typedef {Points | Line | Area | Arrows | Labels | Bars | Cells} Mark
 */

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {number[]} limits
 * @property {[number, string][] | null} ticks
 * @property {boolean} percent
 * @property {boolean} grid
 * @property {boolean} shared
 */

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {Axis[]} axes
 * @property {Mark[]} marks
 * @property {boolean} equal
 * @property {number} turned
 * @property {number} azimuth
 * @property {number[]} proportions
 */

/**
 * @typedef {object} View
 * @property {string} label
 * @property {string} title
 * @property {string} shows
 * @property {string} reading
 * @property {number} across
 * @property {boolean} hasRows
 * @property {Colouring | null} colouring
 * @property {"all" | "none" | "its namesake"} replaces
 * @property {string | null} describedWith The colouring that its ellipses belong to.
 * @property {Mark[]} keys
 * @property {(Panel | null)[]} panels
 */

/**
 * @typedef {object} Claim A finding, with the view that shows it.
 * @property {string} text
 * @property {string} exhibit
 * @property {number} view
 * @property {number[]} rows
 * @property {string[]} columns
 * @property {string | null} colouring
 */

/**
 * @typedef {Record<"INK" | "MUTED" | "QUIET" | "GRID" | "BLUE" | "MARKED", string>} Inks
 * @typedef {Record<"SEQUENTIAL" | "DIVERGING" | "SYMBOLS", string[]>} Lists
 * @typedef {Inks & Lists & {SYMBOL_GROWTH: number, DOT_STYLES: number[][]}} Palette
 * @typedef {{palette: Palette, rows: Rows, exhibits: Record<string, View[]>, claims: Claim[]}} Data
 */

/**
 * @typedef {object} Choices What a reader has chosen, by name, so that it suits other data too.
 * @property {string | null} [colouring] Absent while it is the page's own.
 * @property {string} [shaping]
 * @property {Record<string, string>} views
 */

/**
 * @typedef {object} Hooks
 * @property {(positions: number[]) => void} [onSelect] Positions among the analysed rows.
 * @property {Node} [selectionTools] Shown in the selection's panel.
 * @property {Choices} [state] From an earlier mount's `state()`.
 * @property {boolean} [ownsPage] The browser's Back button and every Escape are then the page's.
 */

export {};
