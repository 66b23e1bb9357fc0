// The view that looks for more of a class, for objects like one, or for those unlike any class.

import { classesByName, fill, fillSamples, onChoice } from "./choices.js";
import { examples } from "./class-dialog.js";
import { breakable, byId, count, html, notice, setText, toast } from "./dom.js";
import { Grid } from "./grid.js";
import { ask, classOf, project } from "./project.js";

// Few, since the search learns between batches.
const BATCH_SIZE = 10;
// A press that comes this soon after the last search was meant for what was there before.
const REACTION_MS = 400;
const N_BATCHES_KEPT = 10;

const isWanted = (item) => !item.answer;
const accepted = (item) => isWanted(item) && soughtClass() && { class: soughtClass().class };
const grid = new Grid(byId("found"), { isWanted, accepted });
const [soughtChoice, sampleChoice] = [byId("find-sought"), byId("find-sample")];

// `{ class: number }`, `{ like: id }` or, for the novel ones, neither.
let sought = {};
// The item that the others are to be like.
let example;
// The ids that were shown for what is sought, and got no answer.
let passed = [];
let batches = [];
let readyAt = 0;
let nLoads = 0;

const soughtClass = () => classOf(sought.class ?? example?.answer?.class);
const found = () => grid.items.filter((item) => item !== example);

async function load() {
  const ticket = ++nLoads;
  readyAt = Infinity;
  grid.paint();
  const target = sought.like == null ? (soughtClass() ? { class: soughtClass().name } : "novel") : sought;
  const search = { sought: target, sample: sampleChoice.value || null, size: BATCH_SIZE, passed };
  const reply = await ask("find", { search }).finally(() => (readyAt = performance.now() + REACTION_MS));
  if (ticket !== nLoads) return;
  batches = [...batches.slice(1 - N_BATCHES_KEPT), reply];
  draw(reply);
}

function draw(batch) {
  example = batch.example;
  const title = (text) => html("h2", { className: "name" }, breakable(text));
  const entry = classOf(sought.class);
  const heading = entry ? [title(`May be ${entry.name}`), examples(entry, 6)] : [title(example ? "The most like it" : "Least like any class")];
  const groups = [example && { items: [example], heading: [title("Like this one")] }, batch.items.length && { items: batch.items, heading }];
  grid.show(groups.filter(Boolean));
  if (!batch.items.length) grid.root.append(notice("Nothing is left to search", "Every object here has an answer, or has been shown."));
}

function begin(what) {
  [sought, example, passed, batches] = [what, null, [], []];
  grid.show([]);
  listChoices();
  return load();
}

function listChoices() {
  const option = (what, text) => [JSON.stringify(what), text];
  const classes = classesByName().map((entry) => option({ class: entry.class }, `More of ${entry.name}`));
  const like = sought.like == null ? [] : [option(sought, `Like ${sought.like}`)];
  fill(soughtChoice, [...like, option({}, "Unlike any class"), ...classes], JSON.stringify(sought));
  fillSamples(sampleChoice);
}

// The selected ones get the class that is sought, and the search learns that the others are not it.
async function searchAgain() {
  const hits = [...grid.selection];
  if (performance.now() < readyAt) return;
  if (hits.length && !soughtClass()) return toast("Give the selected ones a class first: press its key, or N to type a name.");
  readyAt = Infinity;
  await grid.accept(hits);
  readyAt = 0;
  if (grid.items.some((item) => item.isUnsaved || (item.isDisputed && hits.includes(item)))) return grid.paint();
  passed.push(...found().filter((item) => isWanted(item) && !item.nSaving).map((item) => item.id));
  await load().catch(toast);
}

grid.addEventListener("paint", () => {
  const [n, entry] = [grid.selection.size, soughtClass()];
  const words = readyAt === Infinity ? "Searching…" : n && entry ? `Label ${count(n)} and search again` : "Search again";
  setText(byId("find-again").firstChild, `${words} `);
  const others = "Name those that you can. The search learns from each answer.";
  setText(byId("find-hint"), entry ? `Click those that are ${entry.name}. The search learns that the others are not.` : others);
});
byId("find-again").onclick = searchAgain;
onChoice(soughtChoice, () => begin(JSON.parse(soughtChoice.value)).catch(toast));
onChoice(sampleChoice, () => load().catch(toast));
project.addEventListener("change", listChoices);

export const find = {
  grid,
  acceptAll: searchAgain,
  poll: () => grid.refresh(),

  async open(parameters) {
    await grid.refresh();
    if (!parameters.size) return load();
    const entry = project.classes.find((each) => each.name === parameters.get("class"));
    await begin(entry ? { class: entry.class } : { like: parameters.get("like") ?? undefined });
  },

  close() {
    nLoads++;
    return ask("put-away");
  },

  async toggled(objects) {
    const isTouched = (item) => objects.includes(item.object);
    const batch = !grid.items.some(isTouched) && batches.findLast(({ items }) => items.some(isTouched));
    if (batch) draw(batch);
    await grid.refresh();
    grid.point(grid.items.find(isTouched) ?? grid.cursor);
  },
};
