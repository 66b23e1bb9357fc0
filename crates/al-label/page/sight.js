// Which objects a person has had before their eyes: drawn, within the window, uncovered, and for
// longer than it takes to scroll past them or to press a key twice.

import { frameOf, isDrawn } from "./items.js";

const TICK_MS = 100;
const TICKS_TO_SEE = 4;
const SHARE_IN_VIEW = 0.85;

export class Sight {
  #observer;
  // For how many ticks each item that is in view has been so.
  #ticks = new Map();

  // `onSeen` is called when more items have become `isSeen`.
  constructor(onSeen) {
    setInterval(() => this.#tick() && onSeen(), TICK_MS);
  }

  // The top `coveredPx` of `root` lie under bars that stay in place.
  watch(items, root, coveredPx) {
    this.#observer?.disconnect();
    this.#ticks.clear();
    const byNode = new Map(items.map((item) => [frameOf(item), item]));
    const note = ({ target, intersectionRatio }) => {
      if (intersectionRatio >= SHARE_IN_VIEW) this.#ticks.set(byNode.get(target), 0);
      else this.#ticks.delete(byNode.get(target));
    };
    const options = { root, rootMargin: `-${coveredPx}px 0px 0px`, threshold: SHARE_IN_VIEW };
    this.#observer = new IntersectionObserver((entries) => entries.forEach(note), options);
    for (const node of byNode.keys()) this.#observer.observe(node);
  }

  #tick() {
    if (document.hidden || document.querySelector("dialog[open]")) return false;
    let hasNews = false;
    for (const [item, ticks] of this.#ticks) {
      if (!isDrawn(item)) continue;
      this.#ticks.set(item, ticks + 1);
      if (ticks + 1 < TICKS_TO_SEE) continue;
      hasNews = item.isSeen = true;
      this.#ticks.delete(item);
      this.#observer.unobserve(frameOf(item));
    }
    return hasNews;
  }
}
