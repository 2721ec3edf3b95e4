// The live page in a browser, talking to live/server.py.

import { download } from "../../report/web/dom.js";
import { LivePage } from "./live.js";

const token = new URLSearchParams(location.search).get("token") ?? "";
const mostUpload = Number(document.body.dataset.mostUpload);

/** @param {string} path @param {Record<string, string>} query @param {BodyInit} [body] */
async function call(path, query, body) {
  const address = `${path}?${new URLSearchParams({ ...query, token })}`;
  const response = await fetch(address, { method: body ? "POST" : "GET", body }).catch(() => {
    throw new Error("eigenlens has stopped. Start it again with `eigenlens app`.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {Error} error */
const fail = (error) => page.receive({ error: error.message });

/** Hands the page each line of the answer as it comes. @param {Response} response */
async function follow({ body }) {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader?.read(); read && !read.done; read = await reader?.read()) {
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) page.receive(JSON.parse(line));
  }
}

let sent = Promise.resolve();

/** Requests must arrive in order, so each waits until the last has been accepted. @param {Parameters<typeof call>} request */
function post(...request) {
  sent = sent
    .then(() => call(...request))
    .then((response) => void follow(response).catch(fail), fail);
}

/** @param {File} file @param {boolean} join */
function upload(file, join) {
  if (file.size > mostUpload) {
    const limit = `the limit of ${mostUpload / 1e9} GB for a dropped file`;
    return fail(new Error(`${file.name} is over ${limit}. Name it after \`eigenlens app\`.`));
  }
  page.busy(`Receiving ${file.name}`);
  post("/upload", { name: file.name, ...(join && { join: "" }) }, file);
}

const page = new LivePage(document.body, {
  send: (request) => post("/request", {}, JSON.stringify(request)),
  upload,
  download(name) {
    page.busy("Making the file");
    call("/download", { name })
      .then(async (response) => {
        download(await response.blob(), JSON.parse(response.headers.get("File-Name") ?? '""'));
        page.idle();
      })
      .catch(fail);
  },
});

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  const [file] = event.dataTransfer?.files ?? [];
  if (!file) return;
  event.preventDefault();
  upload(file, false);
});
