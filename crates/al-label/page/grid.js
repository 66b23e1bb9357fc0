// Objects on show: their tiles or rows, the outline, the selection, and answering them.

import { byId, coloured, html, setText, sureness } from "./dom.js";
import { ask, classOf, picture, project, showProblem } from "./project.js";

// Small images grow by this much at most, so that a speck still looks like one.
const MAX_ENLARGEMENT = 2.5;

export function answerName(answer) {
  return answer === "skip" ? "Skipped" : (classOf(answer.class)?.name ?? "");
}

export class Grid extends EventTarget {
  items = [];
  cursor = null;
  selection = new Set();

  // `isWanted` says which items the outline stops at after an answer.
  constructor(root, isWanted) {
    super();
    Object.assign(this, { root, isWanted });
    project.addEventListener("change", () => this.paint());
  }

  // Each group is `{ heading, items, class }`. `hasDoubts` makes room for the model's objections.
  show(groups, hasDoubts = false) {
    this.items = groups.flatMap((group) => group.items);
    this.selection.clear();
    this.root.classList.toggle("rows", !project.has_images);
    const section = (group) => {
      const nodes = group.items.map((item) => this.build(item, hasDoubts));
      const items = html("div", { className: "items" }, !project.has_images && columnNames(hasDoubts), nodes);
      const heading = html("div", { className: "heading" }, group.heading);
      return coloured(html("section", { className: "group" }, heading, items), group.class);
    };
    this.root.replaceChildren(...groups.map(section));
    this.point(this.items[0]);
  }

  build(item, hasDoubts) {
    const verdict = html("div", { className: "verdict name" });
    const doubt = hasDoubts && html("div", { className: "doubt name" });
    const magnify = html("button", { className: "magnify", tabIndex: -1 }, "Zoom");
    const parts = project.has_images
      ? [html("div", { className: "picture" }, thumbnail(item)), verdict, doubt]
      : [verdict, doubt, cells(item.id, item.values)];
    const className = project.has_images ? "item tile" : "item row";
    item.node = html("div", { className, title: item.id }, ...parts, magnify);
    item.node.onclick = (event) => {
      if (event.target !== magnify) return this.select(item, event.shiftKey);
      this.point(item);
      byId("zoom").showModal();
    };
    return item.node;
  }

  paint() {
    for (const item of this.items) {
      const { node, answer } = item;
      node.classList.toggle("cursor", item === this.cursor);
      node.classList.toggle("selected", this.selection.has(item));
      node.classList.toggle("saving", item.nSaving > 0);
      node.classList.toggle("answered", Boolean(answer));
      const suggested = classOf(item.suggestion);
      const open = suggested ? sureness(item.confidence) : "?";
      const objection = suggested && !item.isSettled ? `${suggested.name}?` : "\u00a0";
      setText(node.querySelector(".verdict"), item.nSaving ? "Saving…" : answer ? answerName(answer) : open);
      setText(node.querySelector(".doubt"), objection);
      coloured(node.querySelector(".verdict"), answer?.class);
    }
    this.dispatchEvent(new Event("paint"));
  }

  point(item) {
    this.cursor = item ?? null;
    this.paint();
    // With the next frame, which lays the page out anyway, so that an answer is sent first.
    requestAnimationFrame(() => this.cursor?.node.scrollIntoView({ block: "nearest", inline: "start" }));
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

  step(by) {
    this.point(this.items[this.items.indexOf(this.cursor) + by] ?? this.cursor);
  }

  // Moves to the nearest item on a line above (-1) or below (1).
  stepLine(direction) {
    if (!this.cursor) return;
    const from = this.cursor.node.getBoundingClientRect();
    const distance = ({ node }) => {
      const to = node.getBoundingClientRect();
      const down = direction * (to.top - from.top);
      return down > from.height / 2 ? 100 * down + Math.abs(to.left - from.left) : Infinity;
    };
    const nearest = this.items.reduce((best, item) => (distance(item) < distance(best) ? item : best), this.cursor);
    this.point(nearest);
  }

  // What a key or a click on a class applies to. The zoom shows one object, so it answers one.
  targets() {
    return this.selection.size && !byId("zoom").open ? [...this.selection] : [this.cursor].filter(Boolean);
  }

  accept(items) {
    const suggested = items.filter((item) => classOf(item.suggestion));
    return this.give(suggested, (item) => ({ class: item.suggestion }));
  }

  // The outline moves on at once, but an answer shows only when the server has it on disk.
  async give(items, choose) {
    if (!items.length) return;
    for (const item of items) {
      item.nSaving = (item.nSaving ?? 0) + 1;
      this.selection.delete(item);
    }
    const start = this.items.findIndex((item) => items.includes(item));
    const onward = [...this.items.slice(start + 1), ...this.items.slice(0, start)];
    this.point(onward.find((item) => this.isWanted(item) && !item.nSaving));
    try {
      const { answers } = await ask("answer", { answers: items.map((item) => [item.object, choose(item)]) });
      items.forEach((item, index) => Object.assign(item, { answer: answers[index], isSettled: true }));
      showProblem(project.problem);
    } catch (error) {
      showProblem(`Not saved. ${error.message}`);
      this.cursor = items[0];
    }
    items.forEach((item) => item.nSaving--);
    this.paint();
    this.dispatchEvent(new Event("answered"));
  }

  // Tiles must not move once the person has begun to work on them.
  isUntouched() {
    return this.cursor === (this.items[0] ?? null) && !this.selection.size && !byId("zoom").open;
  }

  // Catches up with undos, merges, other tabs and the command line. Gives whether all are still there.
  async refresh() {
    const items = this.items;
    const { answers, is_any_gone } = await ask("look", { objects: items.map((item) => item.object) });
    items.forEach((item, index) => (item.answer = answers[index]));
    this.paint();
    return !is_any_gone;
  }
}

function thumbnail(item) {
  const image = picture(item.object, item.id);
  image.onload = () => {
    image.style.maxWidth = `${MAX_ENLARGEMENT * image.naturalWidth}px`;
    image.style.maxHeight = `${MAX_ENLARGEMENT * image.naturalHeight}px`;
  };
  image.onerror = () => image.replaceWith("Missing or changed");
  return image;
}

function cells(id, values) {
  const cell = (text) => html("span", { className: "cell name", title: text }, text);
  return [html("span", { className: "cell id name" }, id), ...values.slice(0, 40).map(cell)];
}

function columnNames(hasDoubts) {
  const gaps = [html("span", { className: "verdict" }), hasDoubts && html("span", { className: "doubt" })];
  return html("div", { className: "row columns" }, gaps, cells("id", project.columns));
}
