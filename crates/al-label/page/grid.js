// Objects on show: the outline, the selection, and answering them.

import { setBanner } from "./banner.js";
import { byId, coloured, html } from "./dom.js";
import { buildItems, frameOf, paintItem } from "./items.js";
import { fillPictures } from "./pictures.js";
import { Refusal, ask, project } from "./project.js";

// More conflicts than this are counted, and not told one by one.
const MAX_TOLD = 3;

export const isZoomed = () => byId("zoom").open;
export const typedName = () => byId("class-name").value.trim();

export class Grid extends EventTarget {
  items = [];
  cursor = null;
  selection = new Set();
  #isTouched = false;
  #isScrollDue = false;

  // `isWanted` says which items the outline stops at after an answer, and `accepted` what label
  // Enter gives an item, if any. That goes to the server's route `acceptsBy`.
  constructor(root, { isWanted, accepted, acceptsBy = "answer" }) {
    super();
    Object.assign(this, { root, isWanted, accepted, acceptsBy });
    project.addEventListener("change", () => this.paint());
  }

  // Each group is `{ heading, items, class }`.
  show(groups) {
    this.items = groups.flatMap((group) => group.items);
    this.selection.clear();
    this.root.classList.toggle("rows", !project.has_images);
    const section = (group) => {
      for (const item of group.items) item.groupClass = group.class;
      const heading = html("div", { className: "heading" }, group.heading);
      return coloured(html("section", { className: "group" }, heading, buildItems(group.items)), group.class);
    };
    this.root.replaceChildren(...groups.map(section));
    for (const item of this.items) item.node.onclick = (event) => this.#click(item, event);
    if (project.has_images) fillPictures(this.items);
    this.point(this.items[0]);
    this.#isTouched = false;
  }

  #click(item, event) {
    if (event.target.closest(".doubt")) return this.give([item], () => item.dissent.label);
    if (!event.target.closest(".magnify")) return this.select(item, event.shiftKey);
    this.point(item);
    this.dispatchEvent(new Event("magnify"));
  }

  paint() {
    for (const item of this.items) paintItem(item, { cursor: item === this.cursor, selected: this.selection.has(item) });
    this.dispatchEvent(new Event("paint"));
  }

  point(item) {
    this.cursor = item ?? null;
    this.#isTouched = true;
    this.paint();
    // With the next frame, which lays the page out anyway, so that an answer is sent first.
    this.#isScrollDue = true;
    requestAnimationFrame(() => {
      this.#isScrollDue = false;
      if (this.cursor) frameOf(this.cursor).scrollIntoView({ block: "nearest", inline: "nearest" });
    });
  }

  select(item, isRange) {
    if (isRange && this.cursor) {
      const ends = [item, this.cursor].map((end) => this.items.indexOf(end));
      const range = this.items.slice(Math.min(...ends), Math.max(...ends) + 1);
      range.filter(this.isWanted).forEach((member) => this.selection.add(member));
    } else if (!this.selection.delete(item)) {
      this.selection.add(item);
    }
    this.point(item);
  }

  clearSelection() {
    this.selection.clear();
    this.paint();
  }

  neighbour(by) {
    return this.items[this.items.indexOf(this.cursor) + by];
  }

  step(by) {
    this.point(this.neighbour(by) ?? this.cursor);
  }

  // Moves to the nearest item on a line above (-1) or below (1).
  stepLine(direction) {
    if (!this.cursor) return;
    const from = this.cursor.node.getBoundingClientRect();
    const distance = ({ node }) => {
      const to = node.getBoundingClientRect();
      const down = direction * (to.top - from.top);
      return down > Math.min(from.height, to.height) / 2 ? 100 * down + Math.abs(to.left - from.left) : Infinity;
    };
    const nearest = this.items.reduce((best, item) => (distance(item) < distance(best) ? item : best), this.cursor);
    this.point(nearest);
  }

  // What a key or a click on a class applies to. The zoom shows one object, so it answers one.
  targets() {
    if (isZoomed()) return [this.cursor].filter(Boolean);
    if (this.selection.size) return [...this.selection];
    if (this.cursor && (this.#isScrollDue || isInView(this.cursor))) return [this.cursor];
    // An outline that has been scrolled away is brought back, and not answered unseen.
    this.point(this.cursor);
    return [];
  }

  acceptable(items) {
    return items.filter((item) => !item.nSaving && this.accepted(item));
  }

  accept(items) {
    return this.give(this.acceptable(items), this.accepted, this.acceptsBy);
  }

  // The outline moves on at once, but an answer shows only when the server has it on disk.
  async give(items, labelOf, route = "answer") {
    if (!items.length) return;
    const answers = items.map((item) => ({ object: item.object, label: labelOf(item), seen: item.entry }));
    for (const item of items) {
      item.nSaving = (item.nSaving ?? 0) + 1;
      this.selection.delete(item);
    }
    const start = this.items.indexOf(items.includes(this.cursor) ? this.cursor : items[0]);
    const onward = [...this.items.slice(start + 1), ...this.items.slice(0, start)];
    this.point(onward.find((item) => this.isWanted(item) && !item.nSaving));
    try {
      const { standings, conflicts } = await ask(route, { answers });
      const isHeldBack = (item) => conflicts.some((conflict) => conflict.id === item.id);
      items.forEach((item, index) => {
        Object.assign(adopt(item, standings[index]), { isSettled: true, isUnsaved: false, isDisputed: isHeldBack(item) });
      });
      setBanner("answer", describeAll(conflicts));
      if (conflicts.length) this.cursor = items.find(isHeldBack);
    } catch (error) {
      setBanner("answer", error instanceof Refusal && `Not saved: ${error.message}`);
      for (const item of items) item.isUnsaved = true;
      this.cursor = items[0];
    }
    items.forEach((item) => item.nSaving--);
    this.paint();
    this.dispatchEvent(new Event("answered"));
  }

  // What is on show must not change once the person has begun to work on it.
  isUntouched() {
    const finder = byId("class-name");
    return !this.#isTouched && !isZoomed() && !finder.value && document.activeElement !== finder;
  }

  // Catches up with undos, merges, other tabs and the command line. Gives the server's reply.
  async refresh(wishes = {}) {
    const items = this.items;
    const reply = await ask("look", { objects: items.map((item) => item.object), ...wishes });
    items.forEach((item, index) => adopt(item, reply.standings[index]));
    this.paint();
    return reply;
  }
}

// A suggestion is not taken over, since the person may be about to accept the one that they see.
function adopt(item, { answer, entry, author, is_present, is_audit, pixel_um }) {
  return Object.assign(item, { answer, entry, author, is_present, is_audit, pixel_um });
}

function isInView({ node }) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > node.closest("main > section").querySelector(".toolbar").getBoundingClientRect().bottom && top < innerHeight;
}

function describeAll(conflicts) {
  const rest = conflicts.length > MAX_TOLD ? [`The same holds for ${conflicts.length - MAX_TOLD} more.`] : [];
  return [...conflicts.slice(0, MAX_TOLD).map(describe), ...rest].join(" ");
}

function describe({ id, author, theirs, yours }) {
  return `${id}: ${author} has answered ${theirs} meanwhile, so ${yours} is not saved. Give it again to overrule that.`;
}
