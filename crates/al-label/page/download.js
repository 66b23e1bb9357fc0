// Buttons that fetch a file, and say what is in it.

import { count, html } from "./dom.js";
import { ask, send } from "./project.js";

export const look = () => ask("look", { objects: [] });

// `work` gives the sentences to show beneath the button.
export function whileBusy(button, work) {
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

export async function rescan() {
  const { notes } = await (await send("rescan", {})).json();
  await look();
  return notes;
}

// Saves the file at `path`. Gives its name, its response's headers, and what to say of it.
export async function download(path) {
  // The file must have the answers that are still on their way, and the objects that have arrived.
  await look();
  const notes = await rescan().catch((error) => [`New objects may be missing: ${error.message}`]);
  const nUnsaved = document.querySelectorAll(".unsaved").length;
  if (nUnsaved) notes.push(`It lacks the ${count(nUnsaved)} marked “Not saved”`);
  const response = await send(path);
  const name = response.headers.get("content-disposition").split("filename=")[1];
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return { name, headers: response.headers, notes };
}
