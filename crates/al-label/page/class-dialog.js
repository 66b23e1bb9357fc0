// One class: its examples, and renaming, moving or merging it.

import { classesByName, fill, link } from "./choices.js";
import { byId, count, html, toast } from "./dom.js";
import { ask, classOf, isWithin, picture, project } from "./project.js";

export function examples(entry, limit) {
  const objects = project.has_images ? entry.examples.slice(0, limit) : [];
  const example = (object) => Object.assign(picture(object), { title: `Labelled ${entry.name}` });
  return html("div", { className: "examples" }, objects.map(example));
}

export function editClass(number) {
  const entry = classOf(number);
  if (!entry) return;
  const others = classesByName().filter((other) => other !== entry);
  byId("class-title").textContent = `${entry.name} · ${count(entry.n_labelled)} labelled`;
  byId("class-examples").replaceChildren(examples(entry, 12));
  byId("class-problem").textContent = "";
  byId("new-name").value = entry.name;
  const option = (other) => [other.class, other.name];
  fill(byId("merge-into"), [["", "Choose a class"], ...others.map(option)], "");
  const wider = others.filter((other) => !isWithin(other, number));
  fill(byId("move-under"), [["", "No wider class"], ...wider.map(option)], entry.parent ?? "");
  byId("class-lineage").textContent = entry.lineage.length > 1 ? entry.lineage.join(" › ") : "";
  for (const view of ["browse", "find"]) {
    Object.assign(byId(`class-${view}`), { href: link(view, { class: entry.name }), onclick: () => byId("class-dialog").close() });
  }
  const submit = (edit) => async (event) => {
    event.preventDefault();
    try {
      await ask("edit-class", edit());
      byId("class-dialog").close();
      // The dialog hands the keys back to the button that opened it, where Enter would open it again.
      document.activeElement.blur();
      toast("Saved. Undo takes it back.");
    } catch (error) {
      byId("class-problem").textContent = error.message;
    }
  };
  byId("rename").onsubmit = submit(() => ({ rename: { class: number, name: byId("new-name").value } }));
  byId("merge").onsubmit = submit(() => ({ merge: { class: number, into: Number(byId("merge-into").value) } }));
  byId("move").onsubmit = submit(() => ({ move: { class: number, parent: JSON.parse(byId("move-under").value || "null") } }));
  byId("class-dialog").showModal();
}
