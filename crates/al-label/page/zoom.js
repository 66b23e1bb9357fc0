// The outlined object at full size, with all that the pool says of it and examples of its class.
// It covers the grid and leaves the list of classes working.

import { link } from "./choices.js";
import { examples } from "./class-dialog.js";
import { byId, html, setName, setText } from "./dom.js";
import { verdictOf } from "./items.js";
import { ask, classOf, labelName, picture, project } from "./project.js";
import { ruler } from "./ruler.js";
import { lengthText } from "./scale.js";

const zoom = byId("zoom");
let shown;
let shownClass;

export const closeZoom = () => zoom.close();

export function openZoom(grid) {
  if (!grid.cursor) return;
  zoom.show();
  // The dialog gives the keys to its first button, where Space and Enter would press it.
  document.activeElement.blur();
  byId("zoom-back").onclick = () => grid.step(-1);
  byId("zoom-next").onclick = () => grid.step(1);
  byId("zoom-accept").onclick = () => grid.accept(grid.targets());
  fillZoom(grid);
}

export function fillZoom(grid) {
  if (!grid.items.length) return closeZoom();
  const item = grid.cursor;
  // Between a batch's last answer and the next batch, there is nothing that a key could label.
  zoom.classList.toggle("waiting", !item);
  if (!item) return;
  if (item !== shown) showObject(item);
  setText(byId("zoom-place"), `${grid.items.indexOf(item) + 1} of ${grid.items.length}`);
  const offered = grid.accepted(item);
  setName(byId("zoom-verdict"), verdictOf(item).replace(/^\?$/, offered ? `${labelName(offered)}?` : "No suggestion"));
  byId("zoom-back").disabled = !grid.neighbour(-1);
  byId("zoom-next").disabled = !grid.neighbour(1);
  byId("zoom-accept").hidden = !offered;
  const entry = classOf(item.answer ? item.answer.class : (offered?.class ?? item.suggestion));
  if (entry !== shownClass) byId("zoom-examples").replaceChildren(entry ? examples(entry, 5) : "");
  shownClass = entry;
}

async function showObject(item) {
  shown = item;
  byId("zoom-id").textContent = item.id;
  byId("zoom-like").href = link("find", { like: item.id });
  const facts = html("dl");
  byId("zoom-body").replaceChildren(project.has_images ? figure(item) : "", facts);
  const { columns, cells, sample, diameter_um } = await ask("cells", { object: item.object }).catch(() => ({}));
  const pairs = (cells ?? []).map((cell, column) => [columns[column], cell]);
  const pair = ([name, text]) => html("div", {}, html("dt", {}, name), html("dd", {}, text));
  const known = [sample && ["Sample", sample], diameter_um && ["Equivalent diameter", lengthText(diameter_um, true)]];
  facts.append(...[...known.filter(Boolean), ...pairs].map(pair));
}

function figure(item) {
  const image = picture(item.object, item.id);
  const node = html("figure", {}, image);
  image.onload = () => {
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const inUm = item.pixel_um ? ` · ${lengthText(width * item.pixel_um, true)} × ${lengthText(height * item.pixel_um, true)}` : "";
    if (item === shown) byId("zoom-id").append(` · ${width} × ${height} px${inUm}`);
    node.append(...ruler(image, item.pixel_um));
  };
  return node;
}

byId("zoom-close").onclick = closeZoom;
