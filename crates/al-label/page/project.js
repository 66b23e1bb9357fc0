// The project as the server last described it, and the requests that change it.

import { byId, html } from "./dom.js";

export const project = Object.assign(new EventTarget(), { classes: [], columns: [], revision: -1 });
export const classOf = (number) => project.classes.find((entry) => entry.class === number);

// Naming the project keeps this page from answering into another one that is served here later.
const address = (path) => (project.identity ? `${path}?project=${project.identity}` : path);
export const picture = (object, alt = "") => html("img", { src: address(`image/${object}`), alt, draggable: false });

const UNREACHABLE = "The al program is not running. Start it again; every answer shown as saved is safe.";

export async function send(path, body) {
  const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(`api/${path}`), options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

let latest = Promise.resolve();

// Requests go one after another, so that quick keys reach the log in the order they were pressed.
// `body` may be a function, to be evaluated when its turn comes.
export function ask(path, body) {
  const reply = latest.then(async () => {
    const { summary, ...rest } = await (await send(path, typeof body === "function" ? body() : body)).json();
    if (byId("problem").textContent === UNREACHABLE) showProblem(null);
    if (summary) adopt(summary);
    return rest;
  });
  latest = reply.catch(() => {});
  return reply;
}

function adopt(summary) {
  const isChanged = summary.revision !== project.revision;
  if (summary.problem !== project.problem) showProblem(summary.problem);
  Object.assign(project, summary);
  if (isChanged) project.dispatchEvent(new Event("change"));
}

export function showProblem(problem) {
  byId("problem").textContent = problem?.message ?? problem ?? "";
  byId("problem").hidden = !problem;
}
