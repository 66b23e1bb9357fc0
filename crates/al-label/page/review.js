// The view of the labels given so far, with the likely mistakes first.
//
// The list is fetched once and then holds still, so that answering moves nothing to another page.

import { classesByName, fill, onChoice } from "./choices.js";
import { byId, count, html, notice, setText, toast } from "./dom.js";
import { Grid } from "./grid.js";
import { ask, project } from "./project.js";

const PAGE_SIZE = 60;
// Enter confirms the label that an object shows.
const grid = new Grid(byId("given"), { isWanted: () => true, accepted: (item) => item.answer });
const filter = byId("review-filter");

let listing = { objects: [], doubts: [], is_ranked: true };
// The ranked list, if it came while the person was at work on the unranked one.
let ranked;
let offset = 0;

function listFilters() {
  const option = (label, text) => [JSON.stringify(label), text];
  const classes = classesByName().map((entry) => option({ class: entry.class }, entry.name));
  fill(filter, [option(null, "All classes"), ...classes, option("skip", "Skipped")]);
}

const fetchListing = (since) => ask("review", { only: JSON.parse(filter.value || "null"), since });

async function begin(list) {
  [listing, ranked] = [list, null];
  await turnTo(0);
}

async function turnTo(start) {
  const objects = listing.objects.slice(start, start + PAGE_SIZE);
  const { items } = await ask("items", { objects });
  offset = start;
  for (const item of items) {
    Object.assign(item, { dissent: listing.doubts[start + objects.indexOf(item.object)], suggestion: null });
  }
  const group = (members, title, text) => ({
    items: members,
    heading: [html("h2", {}, title), html("span", { className: "hint" }, text)],
  });
  const groups = [
    group(items.filter((item) => item.dissent), "Worth a second look", "each may be the class beneath it; a click there makes it so"),
    group(items.filter((item) => !item.dissent), listing.doubts.length ? "The others" : "Answers", "newest first"),
  ];
  grid.show(groups.filter((each) => each.items.length));
  if (!items.length) grid.root.append(notice("Nothing to review", "Your answers will be listed here."));
  describe();
}

function describe() {
  const total = listing.objects.length;
  const end = Math.min(total, offset + PAGE_SIZE);
  const isLooking = !listing.is_ranked && !ranked && !project.problem;
  const state = isLooking ? "Still looking for likely mistakes…" : "Enter confirms a label, and a class's key corrects it.";
  setText(byId("review-hint"), total ? `${count(offset + 1)}–${count(end)} of ${count(total)}. ${state}` : "");
  byId("review-back").disabled = offset === 0;
  byId("review-next").disabled = end >= total;
  byId("review-ranked").hidden = !ranked?.doubts.length;
}

const open = async () => begin(await fetchListing());

project.addEventListener("change", listFilters);
onChoice(filter, () => open().catch(toast));
byId("review-back").onclick = () => turnTo(Math.max(0, offset - PAGE_SIZE)).catch(toast);
byId("review-next").onclick = () => turnTo(offset + PAGE_SIZE).catch(toast);
byId("review-ranked").onclick = () => fetchListing(listing.since).then(begin).catch(toast);

export const review = {
  grid,
  open,
  isWaiting: () => !listing.is_ranked && !ranked,

  async poll() {
    await grid.refresh();
    if (!this.isWaiting()) return;
    const unranked = listing;
    const list = await fetchListing(listing.since);
    if (list.is_ranked && listing === unranked) {
      if (grid.isUntouched() && offset === 0) return begin(list);
      ranked = list;
    }
    describe();
  },

  async toggled(objects) {
    await grid.refresh();
    const touched = grid.items.filter((item) => objects.includes(item.object));
    for (const item of touched) item.isSettled = false;
    grid.point(touched[0] ?? grid.cursor);
  },
};
