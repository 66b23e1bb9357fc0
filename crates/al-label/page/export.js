// The view that hands out results, and takes in new objects.

import { byId, count } from "./dom.js";
import { download, look, rescan, whileBusy } from "./download.js";

function describe(written) {
  const remarks = {
    n_labelled: "labelled",
    n_predicted: "predicted",
    n_corrections: "with another class than the one validated in EcoTaxa",
    n_validated_before: "left out, having come in validated",
    n_corrections_left_out: "of those skipped since, to be changed in EcoTaxa",
    n_without_class: "without a class, since a model needs labels of two",
  };
  return Object.entries(remarks).flatMap(([field, words]) => (written[field] ? `${count(written[field])} ${words}` : []));
}

for (const button of document.querySelectorAll("[data-export]")) {
  whileBusy(button, async () => {
    const { name, headers, notes } = await download(`export/${button.dataset.export}`);
    const contents = describe(JSON.parse(headers.get("al-written")));
    const isEmpty = !contents.length && button.dataset.export !== "model";
    return [[name, ...contents, ...(isEmpty ? ["no objects"] : [])].join(" · "), ...notes];
  });
}

whileBusy(byId("rescan"), async () => {
  const notes = await rescan();
  return notes.length ? notes : ["No new objects"];
});

export const exporting = { open: look, poll: look, toggled: look };
