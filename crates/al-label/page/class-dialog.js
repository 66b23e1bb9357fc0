// One class: its examples, and renaming or merging it.

import { byId, count, html, toast } from "./dom.js";
import { ask, classOf, picture, project } from "./project.js";

export function examples(entry, limit) {
  const objects = project.has_images ? entry.examples.slice(0, limit) : [];
  const example = (object) => Object.assign(picture(object), { title: `Labelled ${entry.name}` });
  return html("div", { className: "examples" }, objects.map(example));
}

export function editClass(number) {
  const entry = classOf(number);
  if (!entry) return;
  const others = project.classes.filter((other) => other !== entry).sort((a, b) => a.name.localeCompare(b.name));
  byId("class-title").textContent = `${entry.name} · ${count(entry.n_labelled)} labelled`;
  byId("class-examples").replaceChildren(examples(entry, 12));
  byId("class-problem").textContent = "";
  byId("new-name").value = entry.name;
  const options = others.map((other) => new Option(other.name, other.class));
  byId("merge-into").replaceChildren(new Option("Choose a class", ""), ...options);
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
  byId("class-dialog").showModal();
}
