// Switches between the views, and runs what they all share.

import { setBanner } from "./banner.js";
import { browse } from "./browse.js";
import { setUpClasses } from "./classes.js";
import { byId, count, html, setText, toast } from "./dom.js";
import { exporting } from "./export.js";
import { find } from "./find.js";
import { isZoomed, typedName } from "./grid.js";
import { setUpKeys } from "./keys.js";
import { label } from "./label.js";
import { progress } from "./progress.js";
import { Refusal, ask, project } from "./project.js";
import { review } from "./review.js";
import { samples } from "./samples.js";
import { resize } from "./scale.js";
import { closeZoom, fillZoom, openZoom } from "./zoom.js";

const POLL_MS = 1000;
// While a view is waiting for a fit.
const QUICK_POLL_MS = 125;

const views = { label, browse, find, review, samples, progress, export: exporting };
let view;
let lastPoll = 0;

// A failure that is no refusal has its banner already.
async function watched(work) {
  try {
    await work;
    setBanner("view");
  } catch (error) {
    setBanner("view", error instanceof Refusal && error.message);
  }
}

function route() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = Object.hasOwn(views, asked) ? asked : "label";
  // A view that holds objects lets other tabs have them.
  view?.close?.().catch(() => {});
  view = views[name];
  // The view's own lists take over from a link's choice, so the same link must work a second time.
  if (query) history.replaceState(null, "", `#${name}`);
  closeZoom();
  for (const each of Object.keys(views)) byId(`${each}-view`).hidden = each !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}`;
  document.querySelector("aside").hidden = !view.grid;
  watched(view.open(new URLSearchParams(query)));
}

async function poll() {
  if (!document.hidden && (view.isWaiting?.() || performance.now() - lastPoll > POLL_MS)) {
    await watched(view.poll());
    lastPoll = performance.now();
  }
  setTimeout(poll, QUICK_POLL_MS);
}

// The next key is for what came back, and not for a selection from before.
async function toggle(path, verb) {
  view.grid?.clearSelection();
  try {
    const { description, objects } = await ask(path);
    toast(`${verb} ${description}`);
    setBanner("answer");
    await view.toggled(objects);
  } catch (error) {
    toast(error);
  }
}

const commands = {
  undo: () => toggle("undo", "Undid"),
  redo: () => toggle("redo", "Redid"),
  resize,
};

// The first click of a double one gives an answer, and whatever is under the second was never seen.
let hasAnswered = false;
document.addEventListener(
  "click",
  (event) => {
    // A button that was clicked gives the keys back, or Enter would press it again.
    if (event.detail) event.target.closest("button, a")?.blur();
    if (event.detail > 1 && hasAnswered) event.stopPropagation();
    else hasAnswered = Boolean(event.target.closest(".answers"));
  },
  { capture: true },
);

// Selecting objects does not interrupt a name that is being typed.
document.querySelector("main").addEventListener("mousedown", (event) => {
  if (typedName() && event.target.closest(".item")) event.preventDefault();
});

project.addEventListener("change", () => {
  document.title = `${project.name} · al`;
  byId("name").textContent = project.name;
  byId("pool").textContent = project.pool;
  byId("author").textContent = project.author;
  byId("count").replaceChildren(html("b", {}, count(project.n_labelled)), ` of ${count(project.n_rows)} labelled`);
  for (const [id, verb] of [["undo", "Undo"], ["redo", "Redo"]]) {
    Object.assign(byId(id), { disabled: !project[id], title: project[id] ? `${verb} ${project[id]}` : "" });
  }
  document.querySelector("nav a[href='#samples']").hidden = !(project.samples.length || project.has_areas);
});

for (const [name, { grid }] of Object.entries({ label, browse, find, review })) {
  const clear = byId(`${name}-view`).querySelector(".clear");
  clear.onclick = () => grid.clearSelection();
  grid.addEventListener("magnify", () => openZoom(grid));
  grid.addEventListener("paint", () => {
    clear.hidden = !grid.selection.size;
    setText(clear.firstChild, `Clear ${grid.selection.size} selected `);
    if (isZoomed() && view.grid === grid) fillZoom(grid);
  });
}
byId("undo").onclick = commands.undo;
byId("redo").onclick = commands.redo;
byId("help").onclick = () => byId("help-dialog").showModal();
addEventListener("hashchange", route);
setUpClasses(() => view.grid);
setUpKeys(() => view, commands);
route();
setTimeout(poll, QUICK_POLL_MS);
