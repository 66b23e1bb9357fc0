// The view that answers "can I stop?" and "what is in my sample?".

import { breakable, byId, coloured, count, hint, html, percent, svg } from "./dom.js";
import { ask, project } from "./project.js";

let shown;

async function load() {
  const { status, is_current } = await ask("status");
  const state = JSON.stringify([status, is_current]);
  if (state === shown) return;
  shown = state;
  const advice = status?.advice ?? { headline: "Working it out…", reason: "You can go on labelling meanwhile." };
  const lag = status && !is_current && hint(`As of ${count(status.n_labelled)} labels; updating…`);
  byId("advice").replaceChildren(html("div", {}, html("h2", {}, advice.headline), html("p", {}, advice.reason), lag));
  if (!status) return;
  byId("figures").replaceChildren(...figures(status));
  byId("curve").replaceChildren(status.curve.length > 1 ? curve(status.curve) : hint("It appears once there are more audit answers."));
  byId("abundances").replaceChildren(...abundances(status));
  const unseen = status.unseen_at_most;
  byId("unseen").textContent = unseen ? `A class that has not turned up yet very likely has at most ${count(unseen)} objects.` : "";
}

function figures({ accuracy, classes, n_labelled, n_rows, n_skipped, n_audited, n_audit_waiting }) {
  const card = (title, value, text) => html("div", { className: "card" }, html("h2", {}, title), html("b", {}, value), hint(text));
  const range = accuracy && `${percent(accuracy.low)} to ${percent(accuracy.high)} (95% interval)`;
  const isEarly = n_labelled + n_skipped < n_rows && (n_audited < 10 || classes.length < 2);
  const lack = isEarly ? "It needs two classes and 10 audit answers" : "Too few objects are left to tell";
  const waiting = `${count(n_audit_waiting)} more count once earlier ones are answered`;
  return [
    card("Accuracy on the rest", accuracy ? percent(accuracy.value) : "–", range ?? lack),
    card("Labelled", count(n_labelled), `of ${count(n_rows)}${n_skipped ? `, and ${count(n_skipped)} skipped` : ""}`),
    card("Audit sample", count(n_audited), n_audit_waiting ? waiting : "objects drawn at random"),
  ];
}

function curve(points) {
  const [width, height, left, right, top, bottom] = [900, 220, 46, 52, 14, 28];
  const floor = Math.min(0.8, Math.floor(5 * Math.min(...points.map((point) => point.accuracy.low))) / 5);
  const x = (n) => left + ((width - left - right) * n) / points.at(-1).n_labelled;
  const y = (share) => top + ((height - top - bottom) * (1 - share)) / (1 - floor);
  const path = (end) => points.map((point) => `${x(point.n_labelled)},${y(point.accuracy[end])}`);
  const rule = (share) => [
    svg("line", { x1: left, x2: width - right, y1: y(share), y2: y(share) }),
    svg("text", { x: left - 8, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ];
  const mark = ({ n_labelled, accuracy }) => [
    svg("circle", { cx: x(n_labelled), cy: y(accuracy.value), r: 4 }, svg("title", {}, percent(accuracy.value))),
    svg("text", { x: x(n_labelled), y: height - 6, "text-anchor": "middle" }, `${count(n_labelled)} labels`),
  ];
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Accuracy against the number of labels" },
    [0, 1, 2, 3, 4].flatMap((step) => rule(floor + ((1 - floor) * step) / 4)),
    svg("polygon", { points: [...path("high"), ...path("low").reverse()].join(" ") }),
    svg("polyline", { points: path("value").join(" ") }),
    points.flatMap(mark),
  );
}

function abundances({ classes, unclear, n_rows, n_skipped }) {
  const skipped = unclear && { name: "(cannot tell)", n_labelled: n_skipped, corrected: unclear };
  const rows = [...classes, skipped].filter(Boolean);
  const scale = Math.max(1, ...rows.map((row) => row.corrected?.high ?? row.n_raw));
  const along = (n) => percent(n / scale, 2);
  return rows.map(({ name, n_labelled, n_raw, corrected }) => {
    const best = corrected?.value ?? n_raw;
    const bar = svg("svg", {}, svg("rect", { width: along(best), height: 14, rx: 2 }));
    if (corrected) bar.append(svg("line", { x1: along(corrected.low), x2: along(corrected.high), y1: 7, y2: 7 }));
    const cells = [
      [html("span", { className: "dot" }), ...breakable(name)],
      corrected ? html("b", {}, count(corrected.value)) : "–",
      corrected ? `${count(corrected.low)} – ${count(corrected.high)}` : "–",
      percent(best / n_rows, 1),
      count(n_labelled),
      n_raw == null ? "–" : count(n_raw),
      bar,
    ];
    const number = project.classes.find((entry) => entry.name === name)?.class;
    return coloured(html("tr", {}, cells.map((cell) => html("td", {}, cell))), number);
  });
}

export const progress = { open: load, poll: load, toggled: load };
