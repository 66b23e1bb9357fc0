// The list of classes: choosing, finding and adding them.

import { editClass, examples } from "./class-dialog.js";
import { breakable, byId, coloured, count, html, setText, toast } from "./dom.js";
import { typedName } from "./grid.js";
import { ask, project } from "./project.js";

const finder = byId("class-name");
const rows = new Map();

let currentGrid;
let choices = [];
let chosen = 0;

export const classForKey = (key) => project.classes.find((entry) => entry.key === key);

export function give(label) {
  const grid = currentGrid();
  grid?.give(grid.targets(), () => label);
}

export function setUpClasses(gridOnShow) {
  currentGrid = gridOnShow;
  project.addEventListener("change", () => {
    // The list must hold still under a person who is choosing from it.
    if (!typedName()) list();
  });
  finder.oninput = () => {
    chosen = 0;
    list();
  };
  finder.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      chosen = Math.max(0, Math.min(choices.length - 1, chosen + step));
      highlight();
    }
    if (event.key === "Escape") closeFinder();
  };
  byId("finder").onsubmit = (event) => {
    event.preventDefault();
    takeTypedName();
  };
  byId("skip").onclick = () => give("skip");
}

export function takeTypedName() {
  if (typedName()) choices[chosen].firstChild.onclick();
}

export function closeFinder() {
  const wasFiltered = Boolean(finder.value);
  finder.value = "";
  finder.blur();
  if (wasFiltered) list();
}

// Case, accents and the marks between words make no difference to a search.
function fold(name) {
  return name.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[\s_]+/g, " ").toLowerCase();
}

// Enter takes the first row, so that row is always the very name that was typed: its class, or else
// a new one. Classes that only contain the name come after it.
function search(typed) {
  const wanted = fold(typed);
  const place = (entry) => fold(entry.name).indexOf(wanted.split(" ")[0]);
  const found = project.classes.filter((entry) => wanted.split(" ").every((word) => fold(entry.name).includes(word)));
  found.sort((a, b) => (b.name === typed) - (a.name === typed) || place(a) - place(b) || a.name.length - b.name.length);
  const isMeant = (entry) => fold(entry.name) === wanted;
  const [meant, others] = [true, false].map((is) => found.filter((entry) => isMeant(entry) === is).map((entry) => classRow(entry, 0)));
  const addOnly = row(() => ask("add-class", { name: typed }).catch(toast), html("span", { className: "name" }, `Add “${typed}” without labelling`));
  if (!meant.length && project.has_fixed_classes) {
    return [row(() => {}, html("span", { className: "name hint" }, `“${typed}” is not in the list of classes`)), ...others, addOnly];
  }
  if (!meant.length) {
    const text = html("span", { className: "name" }, "New class “", html("b", {}, breakable(typed)), "”");
    return [currentGrid()?.cursor && row(() => give({ name: typed }), text), ...others, addOnly].filter(Boolean);
  }
  // Short codes such as `AA` and `Aa` are two classes.
  const isKnown = found.some(({ name }) => name === typed || (typed.length > 4 && name.toLowerCase() === typed.toLowerCase()));
  return [...meant, ...others, !isKnown && addOnly].filter(Boolean);
}

// Classes that have keys stay in the order of their arrival. The others can only be looked up by name.
const listOrder = (a, b) => !a.key - !b.key || (a.key ? 0 : a.name.localeCompare(b.name));

// Each class is followed by its parts.
function tree() {
  const parts = Map.groupBy(project.classes.toSorted(listOrder), (entry) => entry.parent);
  const branch = (parent, depth) => (parts.get(parent) ?? []).flatMap((entry) => [classRow(entry, depth), ...branch(entry.class, depth + 1)]);
  return branch(null, 0);
}

function list() {
  choices = typedName() ? search(typedName()) : tree();
  const shown = byId("classes").children;
  if (shown.length !== choices.length || choices.some((choice, index) => choice !== shown[index])) {
    byId("classes").replaceChildren(...choices);
  }
  byId("no-classes").hidden = choices.length > 0;
  highlight();
}

function highlight() {
  choices.forEach((choice, index) => choice.classList.toggle("chosen", Boolean(typedName()) && index === chosen));
  if (typedName()) choices[chosen].scrollIntoView({ block: "nearest" });
}

function row(action, parts, ...extras) {
  const onclick = () => {
    action();
    closeFinder();
  };
  return html("li", {}, html("button", { className: "give answers", onclick }, parts), ...extras);
}

// A row is kept for as long as it looks the same, so that a click on it outlasts an answer's reply.
function classRow(entry, depth) {
  const looks = JSON.stringify([entry.name, entry.key, entry.examples[0], project.pool_revision]);
  if (rows.get(entry.class)?.looks !== looks) {
    const parts = [
      html("kbd", {}, entry.key?.toUpperCase() ?? "·"),
      examples(entry, 1).firstChild,
      html("span", { className: "name" }, breakable(entry.name)),
      html("small"),
    ];
    const title = `Examples of ${entry.name}; find more, rename, move or merge it`;
    const more = html("button", { className: "edit", title, ariaLabel: title, onclick: () => editClass(entry.class) }, "⋯");
    rows.set(entry.class, { looks, node: coloured(row(() => give({ class: entry.class }), parts, more), entry.class) });
  }
  const { node } = rows.get(entry.class);
  node.style.setProperty("--depth", depth);
  setText(node.querySelector("small"), count(entry.n_labelled));
  return node;
}
