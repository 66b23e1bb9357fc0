// The view that shows hundreds of objects by their predicted class, to be accepted a screen at a time.

import { fill, fillSamples, onChoice } from "./choices.js";
import { examples } from "./class-dialog.js";
import { breakable, byId, count, html, notice, setText, toast } from "./dom.js";
import { Grid } from "./grid.js";
import { isDrawn } from "./items.js";
import { ask, classOf, isWithin, project } from "./project.js";
import { Sight } from "./sight.js";

// An undo that reaches into one of these brings it back.
const N_PAGES_KEPT = 10;

const isWanted = (item) => !item.answer && !item.isPassed;
const isPending = (item) => isWanted(item) && item.is_present && !item.is_audit && !item.isMissing && classOf(item.suggestion);
// A selected object is one that the person has marked as wrong.
const accepted = (item) => isPending(item) && isDrawn(item) && !grid.selection.has(item) && { class: item.suggestion };
const grid = new Grid(byId("pile"), { isWanted, accepted, acceptsBy: "validate" });
const sight = new Sight(describe);
const [classChoice, sampleChoice, orderChoice, sizeChoice] = ["class", "sample", "order", "size"].map((name) => byId(`browse-${name}`));

// The `[id, class]` pairs that were not accepted, and are not to be shown again.
let passed = [];
const pages = [];
let wantedClass;
// The model must have seen this entry of the log. Without one, it must have seen them all.
let since;
let isWaiting = false;
let nLoads = 0;
// Until the next page is here, this one may be found finished any number of times.
let isTurning = false;

async function load({ takes_over = false } = {}) {
  const ticket = ++nLoads;
  const browse = {
    class: classOf(wantedClass)?.name,
    sample: sampleChoice.value || null,
    order: orderChoice.value,
    size: Number(sizeChoice.value),
    passed,
    takes_over,
  };
  const reply = await ask("browse", { browse, since });
  if (ticket !== nLoads) return;
  ({ since } = reply);
  isWaiting = !reply.items;
  if (isWaiting) return showNotice(notice("Sorting the pool…", "The model is classifying every object."));
  const nLeft = listPiles(reply.piles);
  if (!reply.items.length) return showNotice(ending(reply, nLeft));
  pages.push(reply.items);
  pages.splice(0, pages.length - N_PAGES_KEPT);
  draw(reply.items);
}

const reload = (options) => load(options).catch(toast);

// Gives the size of the chosen pile.
function listPiles(piles) {
  const sizes = new Map(piles.map((pile) => [pile.class, pile.n_objects]));
  const sizeOf = (wider) => project.classes.reduce((sum, entry) => sum + (wider == null || isWithin(entry, wider) ? (sizes.get(entry.name) ?? 0) : 0), 0);
  const sized = project.classes.map((entry) => ({ entry, n: sizeOf(entry.class) }));
  const listed = sized.filter(({ entry, n }) => n || entry.class === wantedClass).sort((a, b) => b.n - a.n);
  const options = listed.map(({ entry, n }) => [entry.class, `${entry.name} (${count(n)})`]);
  fill(classChoice, [["", `All classes (${count(sizeOf())})`], ...options], wantedClass ?? "");
  return sizeOf(classOf(wantedClass)?.class);
}

function draw(items) {
  for (const item of items) item.isSeen = false;
  const group = ([number, members]) => {
    const entry = classOf(number);
    const title = html("h2", { className: "name" }, breakable(entry?.name ?? "A former class"));
    return { items: members, class: number, heading: [title, entry && examples(entry, 4)].filter(Boolean) };
  };
  const main = document.querySelector("main");
  main.scrollTop = 0;
  grid.show([...Map.groupBy(items, (item) => item.suggestion)].map(group));
  sight.watch(items, main, parseInt(getComputedStyle(grid.root).getPropertyValue("--covered")));
}

function showNotice(node) {
  if (!grid.items.length && grid.root.textContent === node.textContent) return;
  draw([]);
  grid.root.append(node);
}

function ending({ has_model }, nLeft) {
  const toLabel = html("a", { href: "#label" }, "Label");
  if (!has_model) return notice("There are no predictions yet", "Give a few objects of two classes their names under ", toLabel, ".");
  const showRest = () => {
    passed = [];
    reload({ takes_over: true });
  };
  if (nLeft) {
    const button = html("button", { onclick: showRest }, "Show them");
    return notice("You have been through these", `Left out: ${count(nLeft)}, not accepted here or on show elsewhere. `, button);
  }
  if (classChoice.value || sampleChoice.value) return notice("Nothing is left here", "Choose another class or sample above.");
  const nOpen = project.n_rows - project.n_labelled - project.n_skipped;
  if (nOpen) return notice("Nothing is left to browse", `${count(nOpen)} audit objects wait under `, toLabel, ".");
  return notice("Every object has an answer", html("a", { href: "#export" }, "Export the result"), ".");
}

const seen = () => grid.acceptable(grid.items).filter((item) => item.isSeen);

function describe() {
  const [nSeen, nAcceptable, nMarked] = [seen().length, grid.acceptable(grid.items).length, grid.selection.size];
  setText(byId("accept-seen").firstChild, `Accept ${count(nSeen)} seen `);
  byId("accept-seen").disabled = !nSeen && !nMarked;
  for (const id of ["accept-seen", "browse-next"]) byId(id).hidden = !grid.items.length;
  const advice = nMarked ? "A class's key corrects the selected ones. Accepting leaves them out." : "Click the wrong ones, then accept the rest.";
  const unseen = nAcceptable > nSeen ? ` ${count(nAcceptable - nSeen)} are not yet seen.` : "";
  setText(byId("browse-hint"), grid.items.length ? advice + unseen : "");
}

function pass(items) {
  for (const item of items.filter(isWanted)) {
    item.isPassed = true;
    passed.push([item.id, classOf(item.suggestion)?.name ?? ""]);
  }
}

function acceptSeen() {
  const items = seen();
  pass([...grid.selection]);
  grid.selection.clear();
  grid.accept(items);
  const next = grid.items.find((item) => isPending(item) && !item.nSaving);
  next?.node.scrollIntoView({ block: "start" });
  grid.point(next);
  turnIfDone();
}

function turnIfDone() {
  const holdsUp = (item) => isPending(item) || item.nSaving || (item.isDisputed && item === grid.cursor);
  if (grid.items.length && !grid.items.some(holdsUp)) turn();
}

async function turn() {
  if (isTurning) return;
  isTurning = true;
  pass(grid.items);
  await reload();
  isTurning = false;
}

grid.addEventListener("paint", describe);
grid.addEventListener("answered", turnIfDone);
byId("accept-seen").onclick = acceptSeen;
byId("browse-next").onclick = turn;
onChoice(classChoice, () => {
  wantedClass = classChoice.value ? Number(classChoice.value) : undefined;
  reload();
});
for (const select of [sampleChoice, orderChoice, sizeChoice]) onChoice(select, reload);
project.addEventListener("change", () => {
  fillSamples(sampleChoice);
  orderChoice.querySelector("[value=largest]").hidden = !project.has_areas;
});

export const browse = {
  grid,
  acceptAll: acceptSeen,
  isWaiting: () => isWaiting,

  async open(parameters) {
    draw([]);
    await grid.refresh();
    if (parameters.size) {
      wantedClass = project.classes.find((entry) => entry.name === parameters.get("class"))?.class;
      fillSamples(sampleChoice, parameters.get("sample") ?? "");
    }
    since = undefined;
    await load();
  },

  close() {
    nLoads++;
    return ask("put-away");
  },

  // The model goes on learning behind the page, but what is on show keeps the classes that it shows.
  async poll() {
    await (grid.items.length ? grid.refresh({ surveys: true }) : load());
  },

  async toggled(objects) {
    const isTouched = (item) => objects.includes(item.object);
    const page = grid.items.some(isTouched) ? grid.items : pages.findLast((items) => items.some(isTouched));
    nLoads++;
    if (page && page !== grid.items) draw(page);
    await grid.refresh();
    grid.point(grid.items.find(isTouched) ?? grid.cursor);
  },
};
