// How large tiles are drawn: each to fit its frame, or all at one scale, with a scale bar.

import { html, setText } from "./dom.js";
import { project } from "./project.js";

const TILE_PX = { least: 50, usual: 104, most: 420, step: 1.2 };
const LONGEST_BAR_PX = 100;
const root = document.documentElement;

// The largest of 1, 2, 5, 10 and so on that is at most `limit`.
export function roundLength(limit) {
  const power = 10 ** Math.floor(Math.log10(limit));
  return power * [5, 2, 1].find((factor) => factor * power <= limit * (1 + 1e-9));
}

// Without a pixel size, a length can only be given in pixels.
export function lengthText(length, isInUm) {
  return `${length.toLocaleString("en", { maximumSignificantDigits: 3 })} ${isInUm ? "µm" : "px"}`;
}

export function resize(steps) {
  const size = (localStorage.tileSize ?? TILE_PX.usual) * TILE_PX.step ** steps;
  localStorage.tileSize = Math.max(TILE_PX.least, Math.min(TILE_PX.most, size));
  apply();
}

function toggle() {
  localStorage.isTrueSize = localStorage.isTrueSize ? "" : "yes";
  apply();
}

const controls = [...document.querySelectorAll(".sizes")].map((node) => {
  const button = (text, title, onclick) => html("button", { title, ariaLabel: title, onclick }, text);
  const bar = html("span", { className: "scale-bar" });
  const trueSize = html("button", { className: "true-size", title: "Draw all objects at one scale", onclick: toggle }, "True size");
  node.append(bar, trueSize, button("−", "Smaller images", () => resize(-1)), button("+", "Larger images", () => resize(1)));
  return { node, bar, trueSize };
});

function apply() {
  const size = Math.round(localStorage.tileSize ?? TILE_PX.usual);
  const isTrueSize = Boolean(localStorage.isTrueSize);
  // At the usual size, a pixel of the pool's first image is a pixel of the screen.
  const perUnit = size / TILE_PX.usual / (project.pixel_um ?? 1);
  const length = roundLength(LONGEST_BAR_PX / perUnit);
  root.style.setProperty("--size", size);
  root.style.setProperty("--per-unit", `${perUnit}px`);
  root.classList.toggle("to-scale", isTrueSize);
  for (const { node, bar, trueSize } of controls) {
    node.hidden = !project.has_images;
    trueSize.ariaPressed = isTrueSize;
    bar.hidden = !isTrueSize;
    bar.style.width = `${length * perUnit}px`;
    setText(bar, lengthText(length, project.pixel_um));
  }
}

project.addEventListener("change", apply);
apply();
