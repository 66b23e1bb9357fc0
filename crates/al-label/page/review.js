// The view of the labels given so far, with the likely mistakes first.

import { byId, count, html, notice } from "./dom.js";
import { Grid } from "./grid.js";
import { ask, project, showProblem } from "./project.js";

const PAGE_SIZE = 60;
const grid = new Grid(byId("given"), () => true);
const filter = byId("review-filter");

let offset = 0;
let isRanked = false;

function listFilters() {
  const { value } = filter;
  const option = (text, answer) => new Option(text, JSON.stringify(answer));
  const classes = project.classes.map((entry) => option(entry.name, { class: entry.class }));
  filter.replaceChildren(option("All classes", null), ...classes, option("Skipped", "skip"));
  filter.value = value;
  filter.selectedIndex = Math.max(0, filter.selectedIndex);
}

async function load(start) {
  const query = { answer: JSON.parse(filter.value || "null"), offset: start, size: PAGE_SIZE };
  const { items, n_items, is_ranked } = await ask("review", query);
  [offset, isRanked] = [start, is_ranked];
  const doubted = items.filter((item) => item.suggestion != null);
  const others = items.filter((item) => item.suggestion == null);
  const group = (members, title, text) => ({
    items: members,
    heading: [html("h2", { className: "name" }, title), html("span", { className: "hint name" }, text)],
  });
  const groups = [
    group(doubted, "Worth a second look", "a model that never saw these labels disagrees"),
    group(others, doubted.length ? "The others" : "Answers", "newest first"),
  ];
  grid.show(groups.filter((each) => each.items.length), doubted.length > 0);
  if (!items.length) grid.root.append(notice("Nothing to review", "Your answers will be listed here."));
  const range = `${count(offset + 1)}–${count(offset + items.length)} of ${count(n_items)}.`;
  const state = isRanked ? "A class's key corrects or confirms a label." : "Still looking for likely mistakes…";
  byId("review-hint").textContent = items.length ? `${range} ${state}` : "";
  byId("review-back").disabled = offset === 0;
  byId("review-next").disabled = offset + items.length >= n_items;
}

project.addEventListener("change", listFilters);
filter.onchange = () => {
  filter.blur();
  load(0).catch(showProblem);
};
byId("review-back").onclick = () => load(Math.max(0, offset - PAGE_SIZE)).catch(showProblem);
byId("review-next").onclick = () => load(offset + PAGE_SIZE).catch(showProblem);

export const review = {
  grid,
  open: () => load(0),
  poll: () => (!isRanked && grid.isUntouched() ? load(offset) : grid.refresh()),
  undone: () => grid.refresh(),
};
