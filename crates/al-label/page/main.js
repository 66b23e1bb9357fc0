// Switches between the views, and gives keys their meaning.

import { classForKey, give, setUpClasses } from "./classes.js";
import { byId, count, html, toast } from "./dom.js";
import { exporting } from "./export.js";
import { label } from "./label.js";
import { progress } from "./progress.js";
import { ask, project, showProblem } from "./project.js";
import { review } from "./review.js";
import { fillZoom } from "./zoom.js";

const POLL_MS = 1000;
const views = { label, review, progress, export: exporting };
const zoom = byId("zoom");
let view;

function route() {
  const name = Object.keys(views).find((each) => location.hash === `#${each}`) ?? "label";
  view = views[name];
  for (const each of Object.keys(views)) byId(`${each}-view`).hidden = each !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}`;
  document.querySelector("aside").hidden = !view.grid;
  view.open().catch(showProblem);
}

async function poll() {
  if (!document.hidden) await view.poll().catch(showProblem);
  setTimeout(poll, POLL_MS);
}

async function undo() {
  try {
    const { description, objects } = await ask("undo", () => ({ entry: project.last_action?.entry ?? null }));
    toast(`Undid ${description}`);
    await view.undone(objects);
  } catch (error) {
    toast(error.message);
  }
}

function resizeTiles(factor) {
  const size = Math.max(72, Math.min(320, (localStorage.tileSize ?? 104) * factor));
  localStorage.tileSize = size;
  document.documentElement.style.setProperty("--tile", `${Math.round(size)}px`);
}

function actionFor(event) {
  const { grid } = view;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && !event.shiftKey && !event.altKey && undo;
  if (key === "u") return undo;
  if (key === "?") return byId("help").onclick;
  if (!grid) return null;
  // On some keyboards the digits need Shift, so they go by their place.
  const entry = classForKey(event.code.match(/^Digit(\d)$/)?.[1] ?? key);
  if (entry) return () => give({ class: entry.class });
  const find = () => {
    zoom.close();
    byId("class-name").focus();
  };
  return {
    enter: () => (event.shiftKey ? zoom.open || view.acceptAll?.() : grid.accept(grid.targets())),
    s: () => give("skip"),
    n: find,
    "/": find,
    x: () => grid.cursor && grid.select(grid.cursor, false),
    " ": () => (zoom.open ? zoom.close() : grid.cursor && zoom.showModal()),
    escape: () => (zoom.open ? zoom.close() : grid.clearSelection()),
    arrowleft: () => grid.step(-1),
    arrowright: () => grid.step(1),
    arrowup: () => grid.stepLine(-1),
    arrowdown: () => grid.stepLine(1),
    "+": () => resizeTiles(1.2),
    "=": () => resizeTiles(1.2),
    "-": () => resizeTiles(1 / 1.2),
  }[key];
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select") || document.querySelector("dialog[open]:not(#zoom)");
  const isPressing = !zoom.open && event.target.matches("button, a") && ["Enter", " "].includes(event.key);
  const action = !isTyping && !isPressing && actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not run through a batch.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});

// A button that was clicked gives the keys back, or Enter would press it again.
document.addEventListener("click", (event) => event.detail && event.target.closest("button, a")?.blur());

project.addEventListener("change", () => {
  document.title = `${project.name} · al`;
  byId("name").textContent = project.name;
  byId("pool").textContent = project.pool;
  byId("count").replaceChildren(html("b", {}, count(project.n_labelled)), ` of ${count(project.n_rows)} labelled`);
  byId("undo").disabled = !project.last_action;
  byId("undo").title = project.last_action ? `Undo ${project.last_action.description}` : "";
});

for (const { grid } of [label, review]) {
  grid.addEventListener("paint", () => zoom.open && view.grid === grid && fillZoom(grid.cursor));
}
zoom.addEventListener("beforetoggle", () => fillZoom(view.grid?.cursor));
byId("undo").onclick = undo;
byId("help").onclick = () => byId("help-dialog").showModal();
addEventListener("hashchange", route);
setUpClasses(() => view.grid);
resizeTiles(1);
route();
setTimeout(poll, POLL_MS);
