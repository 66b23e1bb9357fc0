// How objects look: as tiles if they have images, and otherwise as the rows of a table.

import { breakable, coloured, html, setName, sureness } from "./dom.js";
import { classOf, labelName, project } from "./project.js";

// A cell of several words that is longer than this is prose, which wraps.
const MAX_LINE_CHARS = 32;
// A long table repeats its columns' names, so that every screen has them.
const ROWS_PER_HEAD = 20;

export const isDrawn = (item) => !project.has_images || item.hasLoaded;

// A tile, or the part of a row that stays in view while its cells scroll.
export const frameOf = (item) => item.verdict.parentNode;

// Gives each item its `node`, and gives the element that holds them all.
export function buildItems(items) {
  if (project.has_images) return html("div", { className: "items" }, items.map(tile));
  const names = project.columns.map((name, column) => html("th", { className: kind(items, column) }, name));
  const head = html("tr", {}, html("th", { className: "lead" }, html("div", {}, html("span", { className: "id" }, "id"))), names);
  const kinds = names.map((name) => name.className);
  const rows = items.flatMap((item, index) => [index && index % ROWS_PER_HEAD === 0 && head.cloneNode(true), row(item, kinds)]);
  return html("div", { className: "items" }, html("table", {}, html("thead", {}, head), html("tbody", {}, rows)));
}

function kind(items, column) {
  const isProse = (text) => text.length > MAX_LINE_CHARS && /\s|\p{Lo}/u.test(text);
  return items.some((item) => isProse(item.cells[column])) ? "cell prose" : "cell";
}

function parts(item) {
  item.looks = null;
  item.verdict = html("div", { className: "verdict" });
  item.doubt = item.dissent && html("button", { className: "doubt answers", tabIndex: -1, title: "Give it this class" });
  return [item.verdict, item.doubt, html("button", { className: "magnify", tabIndex: -1 }, "Zoom")];
}

function tile(item) {
  const image = html("img", { draggable: false });
  Object.assign(item, { image, hasLoaded: false, isMissing: false });
  // The style sheet lets a small image grow only so far, so that a speck still looks like one.
  image.onload = () => {
    image.style.setProperty("--width", image.naturalWidth);
    image.style.setProperty("--height", image.naturalHeight);
    image.alt = item.id;
    item.hasLoaded = true;
  };
  image.onerror = () => {
    image.replaceWith("Missing or changed");
    item.isMissing = true;
  };
  const captions = item.cells.map((text, column) => html("div", { className: "caption", title: `${project.columns[column]}: ${text}` }, text || "\u00a0"));
  item.node = html("div", { title: item.id }, html("div", { className: "picture" }, image), captions, parts(item));
  return item.node;
}

function row(item, kinds) {
  const [verdict, doubt, magnify] = parts(item);
  const lead = html("div", {}, html("span", { className: "id" }, breakable(item.id)), html("div", { className: "says" }, verdict, doubt), magnify);
  const cells = item.cells.map((text, column) => html("td", { className: kinds[column] }, text));
  item.node = html("tr", { title: item.id }, html("td", { className: "lead" }, lead), cells);
  return item.node;
}

// What an item says of itself. Its suggestion needs no name if that is its group's.
export function verdictOf(item, groupClass) {
  if (item.nSaving) return "Saving…";
  if (item.isUnsaved) return "Not saved";
  if (item.answer) return labelName(item.answer) + (item.author === project.author ? "" : ` (${item.author})`);
  const suggested = classOf(item.suggestion);
  if (!suggested) return "?";
  if (item.is_audit) return "Drawn for the audit";
  if (item.isPassed) return "Not accepted";
  return (suggested.class === groupClass ? "" : `${suggested.name}? `) + sureness(item.confidence);
}

// `marks` are the style classes that the grid gives it.
export function paintItem(item, marks) {
  const pixel = project.pixel_um ? item.pixel_um : 1;
  const states = { ...marks, saving: item.nSaving, answered: item.answer, unsaved: item.isUnsaved, passed: item.isPassed && !item.answer, scaled: pixel };
  const names = Object.keys(states).filter((name) => states[name]);
  const verdict = verdictOf(item, item.groupClass);
  // Of a thousand items, a click changes one or two.
  const looks = `${names} ${verdict} ${item.answer?.class} ${pixel}`;
  if (looks !== item.looks) {
    item.looks = looks;
    item.node.className = ["item", project.has_images ? "tile" : "row", ...names].join(" ");
    item.image?.style.setProperty("--pixel", pixel);
    setName(item.verdict, verdict);
    coloured(item.verdict, item.answer?.class);
  }
  if (!item.doubt) return;
  const { label, by } = item.dissent;
  setName(item.doubt, `${labelName(label)}?${by ? ` (${by})` : ""}`);
  item.doubt.disabled = Boolean(item.isSettled) || !labelName(label);
}
