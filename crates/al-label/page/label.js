// The view that shows what the loop asks for, a batch at a time.

import { examples } from "./classes.js";
import { byId, html, notice, setText } from "./dom.js";
import { Grid } from "./grid.js";
import { ask, classOf, project, showProblem } from "./project.js";

const BATCH_SIZE = 20;
const isOpen = (item) => !item.answer;
const grid = new Grid(byId("batch"), isOpen);
const acceptable = (items) => items.filter((item) => isOpen(item) && !item.nSaving && classOf(item.suggestion));

let buttons = [];
let isLoading = false;
let awaitsModel = false;

async function load() {
  if (isLoading) return;
  isLoading = true;
  const { items, is_current } = await ask("batch", { size: BATCH_SIZE }).finally(() => (isLoading = false));
  awaitsModel = !is_current && items.some((item) => !item.is_audit && item.suggestion == null);
  buttons = [];
  const groups = Map.groupBy(items, (item) => (item.is_audit ? "audit" : item.suggestion));
  grid.show([...groups].map(([kind, members]) => group(kind, members)));
  if (!items.length) {
    const link = html("a", { href: "#export" }, "Export the result");
    grid.root.append(notice("Nothing is left to label", "Every object has an answer. ", link, "."));
  }
}

function group(kind, items) {
  const title = (text) => html("h2", { className: "name", title: text }, text);
  const aside = (text) => html("span", { className: "hint name" }, text);
  const entry = classOf(kind);
  if (kind === "audit") return { items, heading: [title("Audit"), aside("drawn at random, so no suggestion")] };
  if (!entry) return { items, heading: [title("To label"), aside("suggestions come with a later batch")] };
  const button = html("button", { onclick: () => grid.accept(acceptable(items)) });
  const name = title(entry.name);
  buttons.push({ button, name, items, kind });
  return { items, class: kind, heading: [name, examples(entry, 4), button] };
}

grid.addEventListener("paint", () => {
  for (const { button, name, items, kind } of buttons) {
    const n = acceptable(items).length;
    setText(name, classOf(kind)?.name ?? name.textContent);
    setText(button, items.length > 1 ? `✓ Accept ${n}` : "✓");
    button.title = `Accept as ${name.textContent}`;
    button.disabled = !n;
  }
  const n = acceptable(grid.items).length;
  byId("accept-all").firstChild.textContent = `Accept ${n} suggestion${n === 1 ? "" : "s"} `;
  byId("accept-all").hidden = !n;
  setText(byId("label-hint"), advice(n, grid.items.filter(isOpen).length));
});

function advice(nSuggested, nOpen) {
  if (grid.selection.size) return `${grid.selection.size} selected. Press a class's key, or N to type a name. Esc clears.`;
  if (!nOpen) return "";
  if (nSuggested) return "The model's hardest cases. Correct the wrong ones, then accept the rest.";
  if (!project.classes.length) return "Click the ones that belong together, then press N and name their class.";
  return `${nOpen} left in this batch. Press a class's key for the outlined one, or click to select several.`;
}

const loadIfDone = () => grid.items.some((item) => isOpen(item) || item.nSaving) || load();
grid.addEventListener("answered", () => Promise.resolve(loadIfDone()).catch(showProblem));
byId("accept-all").onclick = () => grid.accept(acceptable(grid.items));

export const label = {
  grid,
  open: load,
  acceptAll: byId("accept-all").onclick,

  async poll() {
    const isWhole = await grid.refresh();
    if (!isWhole || (awaitsModel && grid.isUntouched())) await load();
    else if (grid.items.length || project.n_labelled + project.n_skipped < project.n_rows) await loadIfDone();
  },

  // An undo that reaches into an earlier batch brings its objects back, with the outline on them.
  async undone(objects) {
    const find = () => grid.items.find((item) => objects.includes(item.object));
    await (objects.length && !find() ? load() : grid.refresh());
    grid.point(find() ?? grid.cursor);
  },
};
