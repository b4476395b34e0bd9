// Small pieces that the timeline, the lists and the inspector share.

import { h, svg } from "./dom.js";
import { clock, words } from "./format.js";

// Each kind has a shape as well as a colour.
const SHAPES = {
  finding: "M-5.5 0a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0",
  decision: "M0-7 7 0 0 7-7 0Z",
  blocker: "M0-6.5 6.5 5H-6.5Z",
  dead_end: "M-5-5H5V5H-5Z",
  private: "M-2.5 0a2.5 2.5 0 1 0 5 0a2.5 2.5 0 1 0-5 0",
  tool: "M-1-4H1V4H-1Z",
  direct: "M-4-5 5 0-4 5Z",
  dropped: "M-4-4 4 4M4-4-4 4",
};

export function glyph(kind, status = "") {
  const ring = status === "disputed" && svg("circle", { class: "ring", r: 9.5 });
  return [ring, svg("path", { class: `glyph ${kind} ${status}`, d: SHAPES[kind] ?? SHAPES.finding })];
}

export const icon = (kind, status) => svg("svg", { class: "icon", viewBox: "-11 -11 22 22", "aria-hidden": true }, glyph(kind, status));
export const chip = (text, tone = "") => h("span", { class: `chip ${tone}` }, text);
export const muted = (...text) => h("span", { class: "muted" }, text);
export const empty = (text) => h("p", { class: "empty muted" }, text);
export const statusChip = (status) => status !== "standing" && chip(status, status === "disputed" ? "warning" : "");
export const kindOf = (message, seq) => message.notes.find((note) => note.seq <= seq)?.data.kind ?? (message.data.source === "said" ? "private" : "tool");

export function byline(run, event, ...more) {
  const what = event.data.kind ? words(event.data.kind) : event.type === "said" && event.data.source !== "said" && event.data.source;
  const facts = [what, `#${event.seq}`, clock(run.elapsed(event))].filter(Boolean);
  return h("span", { class: "byline" }, h("bdi", { class: "name" }, event.agent ?? "board"), muted(h("bdi", {}, facts.join(" · "))), more);
}

export function probability(p, strong) {
  const bar = [svg("rect", { width: "100%", height: 6, rx: 3 }), svg("rect", { class: "level", width: `${100 * p}%`, height: 6, rx: 3 })];
  return h("span", { class: `probability ${strong ? "strong" : ""}` }, svg("svg", { "aria-hidden": true }, bar), p.toFixed(2));
}

export function quantile(answers, share) {
  const sorted = Float64Array.from(answers, (answer) => answer.data.ms).sort();
  return sorted[Math.ceil(share * sorted.length) - 1];
}
