// What live/session.py sends, and how the page reaches it.

/**
 * @typedef {object} Control One option.
 * @property {string} name
 * @property {string} title
 * @property {string} help
 * @property {boolean} tick
 * @property {string[] | null} choices
 * @property {string | boolean} value
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} role
 * @property {string} reason
 * @property {number} missing
 * @property {boolean} numeric
 * @property {boolean} log
 * @property {boolean} negate
 */

/**
 * @typedef {object} Shown One analysis, with the choices that made it.
 * @property {number} serial
 * @property {{title: string, body: string, data: string}} page
 * @property {string} source
 * @property {string[]} trail
 * @property {string[]} kinds
 * @property {Column[]} columns
 * @property {number} width How many columns the table has, of which `columns` may list fewer.
 * @property {{title: string, controls: Control[]}[]} panels
 * @property {[number, string][]} names Each cluster's number and name.
 * @property {string} command
 * @property {string} python
 * @property {{name: string, title: string}[]} downloads
 */

/**
 * @typedef {object} News
 * @property {string} [progress]
 * @property {number | null} [share]
 * @property {string} [error]
 * @property {Control[]} [waysOut]
 * @property {string[]} [examples]
 * @property {number[]} [select]
 * @typedef {News & Partial<Shown>} Message
 * @typedef {(request: {action: string} & Record<string, unknown>) => void} Send
 */

/**
 * @typedef {object} Backend
 * @property {Send} send
 * @property {(name: string) => void} download
 * @property {(file: File, join: boolean) => void} [upload] Only where the page owns the window.
 * @property {(positions: number[], serial: number) => void} [selected]
 */

export {};
