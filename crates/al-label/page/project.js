// The project as the server last described it, and the requests that change it.

import { setBanner } from "./banner.js";
import { html } from "./dom.js";
import { tab } from "./tab.js";

// A request that takes longer than this has met a program that is stopped or stuck.
const PATIENCE_MS = 3000;
const UNREACHABLE = "The al program is not running. Start it again; every answer shown as saved is safe.";
const HUNG = "The al program is not responding. An answer is not saved while it says “Saving…”.";

export const project = Object.assign(new EventTarget(), { classes: [], columns: [], samples: [] });
export const classOf = (number) => project.classes.find((entry) => entry.class === number);
export const isWithin = (entry, wider) => Boolean(entry) && (entry.class === wider || isWithin(classOf(entry.parent), wider));
export const labelName = (label) => (label === "skip" ? "Skipped" : (classOf(label?.class)?.name ?? ""));

// Naming the project keeps this page from answering into another one that is served here later.
function address(path, query) {
  const known = Object.entries({ project: project.identity, ...query }).filter(([, value]) => value != null);
  return `${path}?${new URLSearchParams(known)}`;
}

export const pictureAddress = (object) => address(`image/${object}`, { pool: project.pool_revision });
export const picture = (object, alt = "") => html("img", { src: pictureAddress(object), alt, draggable: false });

// The request was understood, and cannot be met. Any other failure lasts, and has its own banner.
export class Refusal extends Error {}

export async function send(path, body) {
  const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address(`api/${path}`, { tab, revision: project.revision }), options).catch(() => null);
  if (response?.ok) return response;
  const problem = response ? await response.text() : UNREACHABLE;
  throw response?.status === 409 ? new Refusal(problem) : new Error(problem);
}

let latest = Promise.resolve();

// Requests go one after another, so that quick keys reach the log in the order they were pressed.
export function ask(path, body = {}) {
  const reply = latest.then(() => exchange(path, body));
  latest = reply.catch(() => {});
  return reply;
}

async function exchange(path, body) {
  const timer = setTimeout(setBanner, PATIENCE_MS, "silence", HUNG);
  try {
    const { summary, ...rest } = await (await send(path, body)).json();
    setBanner("failure");
    adopt(summary);
    return rest;
  } catch (error) {
    if (!(error instanceof Refusal)) setBanner("failure", error.message);
    throw error;
  } finally {
    clearTimeout(timer);
    setBanner("silence");
  }
}

function adopt(summary) {
  const isChanged = summary.revision !== project.revision;
  if (summary.problem !== project.problem) setBanner("fitting", summary.problem);
  Object.assign(project, summary);
  if (isChanged) project.dispatchEvent(new Event("change"));
}
