// The view that hands out results, and takes in new objects.

import { byId, count, html } from "./dom.js";
import { ask, send } from "./project.js";

const look = () => ask("look", { objects: [] });

// `work` gives the sentences to show beneath the button.
function whileBusy(button, work) {
  const outcome = html("p", { className: "outcome", role: "status" });
  button.previousElementSibling.append(outcome);
  button.onclick = async () => {
    const text = button.textContent;
    Object.assign(button, { disabled: true, textContent: "Working…" });
    outcome.textContent = "";
    const sentences = await work().catch((error) => [`Failed: ${error.message}`]);
    outcome.textContent = sentences.map((sentence) => sentence.replace(/\.?$/, ".")).join(" ");
    Object.assign(button, { disabled: false, textContent: text });
  };
}

async function rescan() {
  const { notes } = await (await send("rescan", {})).json();
  await look();
  return notes;
}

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
    // The file must have the answers that are still on their way, and the objects that have arrived.
    await look();
    const notes = await rescan().catch((error) => [`New objects may be missing: ${error.message}`]);
    const nUnsaved = document.querySelectorAll(".unsaved").length;
    if (nUnsaved) notes.push(`It lacks the ${count(nUnsaved)} marked “Not saved”`);
    const response = await send(`export/${button.dataset.export}`);
    const download = response.headers.get("content-disposition").split("filename=")[1];
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    const contents = describe(JSON.parse(response.headers.get("al-written")));
    const isEmpty = !contents.length && button.dataset.export !== "model";
    return [[download, ...contents, ...(isEmpty ? ["no objects"] : [])].join(" · "), ...notes];
  });
}

whileBusy(byId("rescan"), async () => {
  const notes = await rescan();
  return notes.length ? notes : ["No new objects"];
});

export const exporting = { open: look, poll: look, toggled: look };
