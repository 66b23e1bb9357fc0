// The view that shows what the loop asks for, a batch at a time.

import { examples } from "./class-dialog.js";
import { breakable, byId, count, html, notice, setName, setText, toast } from "./dom.js";
import { Grid } from "./grid.js";
import { ask, classOf, project } from "./project.js";

const BATCH_SIZE = 20;
// A press that comes this soon after the last, or after the suggestions changed by themselves, was
// meant for what was there before.
const REACTION_MS = 400;

const isOpen = (item) => !item.answer;
const accepted = (item) => isOpen(item) && classOf(item.suggestion) && { class: item.suggestion };
const grid = new Grid(byId("batch"), { isWanted: isOpen, accepted });

let buttons = [];
let isLoading = false;
let isCurrent = true;
let poolRevision;
let emptyState;
let lastSweep = -Infinity;

async function load() {
  if (isLoading) return;
  isLoading = true;
  draw(await ask("batch", { size: BATCH_SIZE }).finally(() => (isLoading = false)));
}

function draw({ items, is_current, n_out_with_others }) {
  [isCurrent, poolRevision] = [is_current, project.pool_revision];
  if (!items.length && emptyState === n_out_with_others) return;
  emptyState = items.length ? null : n_out_with_others;
  buttons = [];
  const groups = Map.groupBy(items, (item) => (item.is_audit ? "audit" : item.suggestion));
  grid.show([...groups].map(([kind, members]) => group(kind, members)));
  if (!items.length) grid.root.append(ending(n_out_with_others));
}

function ending(nOut) {
  const link = html("a", { href: "#export" }, "Export the result");
  if (!nOut) return notice("Nothing is left to label", "Every object has an answer. ", link, ".");
  const button = html("button", { onclick: () => ask("take-over").then(load).catch(toast) }, "Label them here");
  return notice("Nothing is left for this tab", `${count(nOut)} more are out with other tabs or on sheets. `, button);
}

function group(kind, items) {
  const title = (text) => html("h2", { className: "name" }, breakable(text));
  const aside = (text) => html("span", { className: "hint" }, text);
  const entry = classOf(kind);
  if (kind === "audit") return { items, heading: [title("Audit"), aside("drawn at random, so no suggestion")] };
  if (!entry) return { items, heading: [title("To label"), aside("suggestions come with a later batch")] };
  const members = () => grid.acceptable(items.filter((item) => item.suggestion === kind));
  const button = html("button", { className: "answers", onclick: () => grid.accept(members()) });
  const name = title(entry.name);
  buttons.push({ button, name, members, kind, isNarrow: items.length < 3 });
  return { items, class: kind, heading: [name, examples(entry, 4), button] };
}

grid.addEventListener("paint", () => {
  for (const { button, name, members, kind, isNarrow } of buttons) {
    const n = members().length;
    setName(name, classOf(kind)?.name ?? name.textContent);
    setText(button, isNarrow ? "✓" : `✓ Accept ${n}`);
    button.title = `Accept as ${name.textContent}`;
    button.disabled = !n;
  }
  const n = grid.acceptable(grid.items).length;
  setText(byId("accept-all").firstChild, `Accept ${n} suggestion${n === 1 ? "" : "s"} `);
  byId("accept-all").hidden = !n;
  setText(byId("label-hint"), advice(n, grid.items.filter(isOpen).length));
});

function advice(nSuggested, nOpen) {
  if (grid.selection.size) return "Press a class's key, or N to type a name.";
  if (!nOpen) return "";
  if (nSuggested) return "The model's hardest cases. Correct the wrong ones, then accept the rest.";
  if (!project.classes.length) return "Click the ones that belong together, then press N and name their class.";
  return `${nOpen} left in this batch. Press a class's key for the outlined one, or click to select several.`;
}

// A conflict stays on show until the person has answered it, or has moved the outline off it.
const isPending = (item) => isOpen(item) || item.nSaving || (item.isDisputed && item === grid.cursor);
const loadIfDone = async () => grid.items.some(isPending) || load();
grid.addEventListener("answered", () => loadIfDone().catch(() => {}));
byId("accept-all").onclick = () => grid.accept(grid.items);

// The model has caught up with the answers since this batch was drawn. Tiles stay where they are,
// unless they had no suggestions to be grouped by.
async function catchUp(standings) {
  if (grid.items.every((item) => item.suggestion == null)) {
    const batch = await ask("batch", { size: BATCH_SIZE });
    if (!grid.isUntouched()) return;
    draw(batch);
    lastSweep = performance.now();
    return;
  }
  grid.items.forEach((item, index) => {
    const { suggestion, confidence } = standings[index];
    if (suggestion !== item.suggestion) lastSweep = performance.now();
    Object.assign(item, { suggestion, confidence });
  });
  isCurrent = true;
  grid.paint();
}

export const label = {
  grid,
  open: load,

  acceptAll() {
    if (performance.now() - lastSweep < REACTION_MS) return;
    lastSweep = performance.now();
    grid.accept(grid.items);
  },

  isWaiting: () => !isCurrent && grid.isUntouched(),

  async poll() {
    const { items } = grid;
    const { standings, is_current } = await grid.refresh({ suggests: true });
    if (items !== grid.items) return;
    const isStale = poolRevision !== project.pool_revision && grid.isUntouched();
    if (isStale || items.some((item) => !item.is_present)) await load();
    else if (is_current && this.isWaiting() && items.length) await catchUp(standings);
    else await loadIfDone();
  },

  // An undo that reaches into an earlier batch brings its objects back, with the outline on them.
  async toggled(objects) {
    const find = () => grid.items.find((item) => objects.includes(item.object));
    await (objects.length && !find() ? load() : grid.refresh());
    grid.point(find() ?? grid.cursor);
  },
};
