// The drop-down lists that say what a view shows.

import { project } from "./project.js";

// `options` are `[value, text]` pairs. The list keeps its `value` if that is still among them.
export function fill(select, options, value = select.value) {
  const looks = JSON.stringify(options);
  if (select.looks !== looks) select.replaceChildren(...options.map(([each, text]) => new Option(text, each)));
  Object.assign(select, { looks, value });
  select.selectedIndex = Math.max(0, select.selectedIndex);
}

export function fillSamples(select, value) {
  fill(select, [["", "All samples"], ...project.samples.map((name) => [name, name])], value);
  select.hidden = project.samples.length < 2;
}

export const classesByName = () => project.classes.toSorted((a, b) => a.name.localeCompare(b.name));

// The list gives the keys back, or the next one would choose from it again.
export function onChoice(select, act) {
  select.onchange = () => {
    select.blur();
    act();
  };
}

export const link = (view, parameters) => `#${view}?${new URLSearchParams(parameters)}`;
