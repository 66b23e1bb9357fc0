// The outlined object at full size, beside examples of its class.

import { examples } from "./classes.js";
import { byId, hint, html, sureness } from "./dom.js";
import { answerName } from "./grid.js";
import { classOf, picture, project } from "./project.js";

let shown;

export function fillZoom(item) {
  if (!item) return;
  if (item !== shown) {
    shown = item;
    byId("zoom-id").textContent = item.id;
    byId("zoom-body").replaceChildren(project.has_images ? image(item) : values(item));
  }
  const entry = classOf(item.answer?.class ?? item.suggestion);
  const state = item.answer ? answerName(item.answer) : entry ? `${entry.name}? ${sureness(item.confidence)}` : "No suggestion";
  const text = html("div", {}, html("h2", {}, state), hint("Class keys and arrows work here too."));
  byId("zoom-foot").replaceChildren(text, entry ? examples(entry, 5) : "");
}

function image(item) {
  const node = picture(item.object, item.id);
  node.onload = () => item === shown && byId("zoom-id").append(` · ${node.naturalWidth} × ${node.naturalHeight} px`);
  return node;
}

function values(item) {
  const pair = (name, index) => [html("dt", {}, name), html("dd", {}, item.values[index])];
  return html("dl", {}, project.columns.flatMap(pair));
}
