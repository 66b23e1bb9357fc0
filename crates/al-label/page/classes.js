// The list of classes: choosing, finding, adding, renaming and merging them.

import { byId, coloured, count, html, toast } from "./dom.js";
import { ask, picture, project, showProblem } from "./project.js";

// N, S, U and X are taken.
const KEYS = "1234567890qwertyiopadfghjklzcvbm";
const finder = byId("class-name");

let currentGrid;
let choices = [];
let chosen = 0;

export const classForKey = (key) => project.classes[KEYS.indexOf(key)];

export function examples(entry, limit) {
  const objects = project.has_images ? entry.examples.slice(0, limit) : [];
  const example = (object) => Object.assign(picture(object), { title: `Labelled ${entry.name}` });
  return html("div", { className: "examples" }, objects.map(example));
}

export function give(choice) {
  const grid = currentGrid();
  grid?.give(grid.targets(), () => choice);
}

export function setUpClasses(gridOnShow) {
  currentGrid = gridOnShow;
  project.addEventListener("change", list);
  finder.oninput = () => list((chosen = 0));
  finder.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) list((chosen = Math.max(0, Math.min(choices.length - 1, chosen + step))));
    if (event.key === "Escape") closeFinder();
  };
  byId("finder").onsubmit = (event) => {
    event.preventDefault();
    if (finder.value.trim()) choices[chosen]();
  };
  byId("skip").onclick = () => give("skip");
}

function closeFinder() {
  finder.value = "";
  finder.blur();
  list();
}

function list() {
  const typed = finder.value.trim();
  const place = (entry) => entry.name.toLowerCase().indexOf(typed.toLowerCase());
  const found = project.classes.filter((entry) => place(entry) >= 0);
  if (typed) found.sort((a, b) => place(a) - place(b) || a.name.length - b.name.length);
  const rows = found.map(classRow);
  if (typed && found[0]?.name.toLowerCase() !== typed.toLowerCase()) rows.push(...newClassRows(typed));
  choices = rows.map((row) => row.firstChild.onclick);
  byId("classes").replaceChildren(...rows);
  byId("no-classes").hidden = rows.length > 0;
  if (typed) rows[chosen]?.classList.add("chosen");
}

function row(action, parts, ...extras) {
  const onclick = () => {
    action();
    closeFinder();
  };
  return html("li", {}, html("button", { className: "give", onclick }, parts), ...extras);
}

function classRow(entry) {
  const parts = [
    html("kbd", {}, KEYS[project.classes.indexOf(entry)]?.toUpperCase() ?? "·"),
    examples(entry, 1).firstChild,
    html("span", { className: "name", title: entry.name }, entry.name),
    html("small", {}, count(entry.n_labelled)),
  ];
  const title = `Examples of ${entry.name}; rename or merge it`;
  const more = html("button", { className: "edit", title, ariaLabel: title, onclick: () => edit(entry) }, "⋯");
  return coloured(row(() => give({ class: entry.class }), parts, more), entry.class);
}

function newClassRows(name) {
  const nTargets = currentGrid()?.targets().length;
  const text = (words) => html("span", {}, words);
  const add = () => ask("class", { add: { name } }).catch(showProblem);
  const whom = nTargets > 1 ? `these ${nTargets}` : "this one";
  return [
    nTargets && row(() => give({ name }), text(`Add “${name}” and label ${whom}`)),
    row(add, text("Add without labelling")),
  ].filter(Boolean);
}

function edit(entry) {
  const others = project.classes.filter((other) => other.class !== entry.class);
  byId("class-title").textContent = `${entry.name} · ${count(entry.n_labelled)} labelled`;
  byId("class-examples").replaceChildren(examples(entry, 12));
  byId("class-problem").textContent = "";
  byId("new-name").value = entry.name;
  const options = others.map((other) => new Option(other.name, other.class));
  byId("merge-into").replaceChildren(new Option("Choose a class", ""), ...options);
  const submit = (change) => async (event) => {
    event.preventDefault();
    try {
      await ask("class", change());
      byId("class-dialog").close();
      toast("Saved. Undo takes it back.");
    } catch (error) {
      byId("class-problem").textContent = error.message;
    }
  };
  byId("rename").onsubmit = submit(() => ({ rename: { class: entry.class, name: byId("new-name").value } }));
  byId("merge").onsubmit = submit(() => ({ merge: { class: entry.class, into: Number(byId("merge-into").value) } }));
  byId("class-dialog").showModal();
}
