// What is wrong just now. Each cause has a line of its own, which goes when the cause does.

import { byId, html } from "./dom.js";

const lines = new Map();

// A missing `text` takes the line away.
export function setBanner(cause, text) {
  if ((lines.get(cause) ?? null) === (text || null)) return;
  if (text) lines.set(cause, text);
  else lines.delete(cause);
  const line = ([key, words]) =>
    html("p", {}, html("span", {}, words), html("button", { onclick: () => setBanner(key) }, "Dismiss"));
  byId("problem").replaceChildren(...[...lines].map(line));
  byId("problem").hidden = !lines.size;
}
