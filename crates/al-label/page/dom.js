// Builds the page's nodes. Text only ever enters as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

// Setting the same text again would still make the browser lay it out.
export function setText(node, text) {
  if (node && node.textContent !== text) node.textContent = text;
}

// A name in parts, so that a long one wraps between its words and is never cut short.
export function breakable(name) {
  return name.split(/(?<=[_<>/])/).flatMap((part, index) => (index ? [html("wbr"), part] : [part]));
}

export function setName(node, name) {
  if (node.textContent !== name) node.replaceChildren(...breakable(name));
}

export const hint = (...text) => html("p", { className: "hint" }, ...text);
export const notice = (title, ...text) => html("div", { className: "empty" }, html("h2", {}, title), hint(...text));
export const count = (n) => Math.round(n).toLocaleString("en");
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
// No model is certain, however it rounds.
export const sureness = (probability) => `${percent(Math.min(probability, 0.99))} sure`;

// Steps of the golden angle keep the hues of any number of classes apart.
export function coloured(node, number) {
  const colour = number == null ? "initial" : `oklch(0.54 0.13 ${(250 + 137.5 * number) % 360})`;
  node.style.setProperty("--colour", colour);
  return node;
}

// Shows a text or an error for a moment.
export function toast(news) {
  byId("toast").textContent = news.message ?? news;
  byId("toast").animate({ opacity: [1, 1, 0], offset: [0, 0.9] }, 2500);
}
