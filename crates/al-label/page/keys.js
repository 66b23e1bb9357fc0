// What each key means.

import { classForKey, closeFinder, give, takeTypedName } from "./classes.js";
import { byId } from "./dom.js";
import { isZoomed, typedName } from "./grid.js";
import { closeZoom, openZoom } from "./zoom.js";

// `commands` has `undo`, `redo` and `resize`.
export function setUpKeys(viewOnShow, commands) {
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select") || document.querySelector("dialog:modal");
    const isPressing = event.target.matches("button, a") && ["Enter", " "].includes(event.key);
    const action = !isTyping && !isPressing && actionFor(event, viewOnShow(), commands);
    if (!action) return;
    event.preventDefault();
    // A key that is held down must not run through a batch.
    if (!event.repeat || event.key.startsWith("Arrow")) action();
  });
}

function actionFor(event, view, { undo, redo, resize }) {
  const key = event.key.toLowerCase();
  if (event.altKey || event.getModifierState("AltGraph")) return null;
  if (event.ctrlKey || event.metaKey) return { z: event.shiftKey ? redo : undo, y: redo }[key];
  if (key === "u") return event.shiftKey ? redo : undo;
  if (key === "?") return byId("help").onclick;
  const { grid } = view;
  if (!grid) return null;
  // A name that has been typed is still what the person means, although they have clicked elsewhere.
  if (typedName() && ["enter", "escape"].includes(key)) return key === "enter" ? takeTypedName : closeFinder;

  const find = () => byId("class-name").focus();
  const stepLine = (by) => (isZoomed() ? grid.step(by) : grid.stepLine(by));
  const command = {
    enter: () => (event.shiftKey ? isZoomed() || view.acceptAll?.() : grid.accept(grid.targets())),
    s: () => give("skip"),
    n: find,
    "/": find,
    x: () => grid.cursor && !isZoomed() && grid.select(grid.cursor, false),
    " ": () => (isZoomed() ? closeZoom() : openZoom(grid)),
    escape: () => (isZoomed() ? closeZoom() : grid.clearSelection()),
    arrowleft: () => grid.step(-1),
    arrowright: () => grid.step(1),
    arrowup: () => stepLine(-1),
    arrowdown: () => stepLine(1),
    "+": () => resize(1),
    "=": () => resize(1),
    "-": () => resize(-1),
  }[key];
  // Where the digits need Shift, their keys work without it too, unless they then type a command.
  const digit = !event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
  const entry = classForKey(digit || key);
  return command ?? (entry && (() => give({ class: entry.class })));
}
