// The view that hands out results, and takes in new objects.

import { byId, html, toast } from "./dom.js";
import { ask, send, showProblem } from "./project.js";

function whileBusy(button, work) {
  button.onclick = async () => {
    const text = button.textContent;
    Object.assign(button, { disabled: true, textContent: "Working…" });
    await work().catch(showProblem);
    Object.assign(button, { disabled: false, textContent: text });
  };
}

for (const button of document.querySelectorAll("[data-export]")) {
  whileBusy(button, async () => {
    const response = await send(`export/${button.dataset.export}`);
    const download = response.headers.get("content-disposition").split("filename=")[1];
    const href = URL.createObjectURL(await response.blob());
    html("a", { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

whileBusy(byId("rescan"), async () => {
  const { notes } = await (await send("rescan", {})).json();
  toast(notes.join("; ") || "No new objects");
  await look();
});

const look = () => ask("look", { objects: [] });

export const exporting = { open: look, poll: look, undone: look };
