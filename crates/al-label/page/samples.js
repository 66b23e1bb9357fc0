// The view of what is in each sample: counts, concentrations and biovolumes, and their plots.

import { fill, link, onChoice } from "./choices.js";
import { breakable, byId, count, html, percent, setText, toast } from "./dom.js";
import { download, whileBusy } from "./download.js";
import { ask, project } from "./project.js";

const level = byId("samples-level");
let chosen;
// Says which counts are on show, and how, so that they are not sent again.
let stamp;

const figure = (value) => value?.toLocaleString("en", { maximumSignificantDigits: 3 }) ?? "";
const cells = (...contents) => contents.map((content) => html("td", {}, content));

async function load() {
  const { report, is_current, is_empty } = await ask("counts", { level: Number(level.value) || null, sample: chosen, stamp });
  const wait = report || stamp ? "Updating for the latest answers…" : "Working it out…";
  setText(byId("samples-state"), is_empty ? "There is nothing to count until some objects are labelled." : is_current ? "" : wait);
  byId("samples-download").hidden = Boolean(is_empty);
  if (is_empty) [stamp, byId("samples-report").hidden] = [undefined, true];
  // Whatever is being typed must not be replaced.
  if (!report || document.activeElement.matches("#samples-view input")) return;
  ({ stamp, sample: chosen } = report);
  const levels = Array.from({ length: report.depth }, (_, index) => [index + 1, `Rolled up to level ${index + 1}`]);
  fill(level, [["", "Classes as labelled"], ...levels.slice(0, -1)]);
  level.hidden = report.depth < 2;
  const remarks = (texts, className) => texts.map((text) => html("p", { className }, text));
  byId("samples-notes").replaceChildren(...remarks(report.warnings, "warning"), ...remarks(report.notes, "hint"));
  byId("sample-list").replaceChildren(...report.samples.map(sampleRow));
  byId("sample-name").replaceChildren(...breakable(chosen || "The whole pool"));
  byId("sample-counts").replaceChildren(...report.counts.map(countRow));
  byId("pixel-um").value = project.pixel_um ?? "";
  for (const name of ["composition", "spectrum"]) {
    byId(name).hidden = !report[name];
    if (report[name]) byId(name).firstElementChild.src = `data:image/svg+xml,${encodeURIComponent(report[name])}`;
  }
  byId("samples-report").hidden = false;
}

const reload = () => load().catch(toast);

// Saves what is typed into `input` by the request that `change` makes of the number.
function saving(input, change) {
  input.onchange = async () => {
    const number = Number(input.value.replace(",", "."));
    // "1,500" is a thousand times more in one country than in another.
    const problem = /^[1-9]\d{0,2},\d{3}$/.test(input.value.trim()) ? "Write it with a decimal point, or with no comma." : !(number > 0) && "Type a number above 0.";
    input.blur();
    await (problem ? Promise.reject(problem) : change(number)).then(() => toast("Saved."), toast);
    stamp = undefined;
    reload();
  };
  return input;
}

function sampleRow({ name, n_objects, n_answered, volume_ml }) {
  const choose = () => {
    chosen = name;
    reload();
  };
  const value = volume_ml?.toLocaleString("en", { maximumSignificantDigits: 6, useGrouping: false }) ?? "";
  const volume = html("input", { value, inputMode: "decimal", placeholder: "unknown", ariaLabel: `Volume of ${name} in ml` });
  saving(volume, (ml) => ask("set-volume", { sample: name, ml }));
  const button = html("button", { className: "name", onclick: choose }, breakable(name || "The whole pool"));
  const share = n_answered < n_objects ? Math.min(0.99, n_answered / n_objects) : 1;
  return html("tr", { className: name === chosen ? "chosen" : "" }, cells(button, count(n_objects), percent(share), volume));
}

function countRow({ name, n_labelled, n_raw, count: { value, low, high }, per_litre, mm3_per_litre, basis }) {
  const words = { validated: "validated", estimated: "estimated", predicted: "predictions alone" }[basis];
  const canBrowse = n_raw > n_labelled && project.classes.some((entry) => entry.name === name);
  const check = canBrowse && html("a", { href: link("browse", { class: name, sample: chosen }) }, "Check");
  const row = cells(
    breakable(name),
    html("b", {}, basis !== "validated" && value < 9.95 ? value.toFixed(1) : count(value)),
    low < high ? `${count(low)} – ${count(high)}` : "",
    count(n_labelled),
    figure(per_litre),
    figure(mm3_per_litre),
    words,
    check,
  );
  return html("tr", { className: basis }, row);
}

onChoice(level, reload);
saving(byId("pixel-um"), (um) => ask("set-pixel-size", { um }));
whileBusy(byId("samples-download"), async () => {
  const { name, notes } = await download(`counts/${level.value || 0}`);
  return [name, ...notes];
});

export const samples = { open: load, poll: load, toggled: load };
