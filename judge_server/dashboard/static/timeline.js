// A lane for each agent and one for the judge. Columns are in the order of the log, since real runs come in bursts.

import { byId, does, h, patch, svg } from "./dom.js";
import { clip, clock, milliseconds, words } from "./format.js";
import { countUntil, lastUntil, statusOf } from "./model.js";
import { glyph, icon, kindOf } from "./parts.js";

const LANE = 44; // as in the stylesheet
const AXIS = 26;
const MARGIN = 18;
const MIN_COLUMNS = 12;
const TICK_PIXELS = 110;

const laneY = (lane) => AXIS + (lane + 0.5) * LANE;

export function drawTimeline(run, view) {
  const chart = byId("chart");
  const columns = Math.min(view.columns, Math.max(run.steps.length, MIN_COLUMNS));
  const now = Math.max(0, countUntil(run.steps, view.seq) - 1);
  const anchor = view.reveal ?? now;
  if (anchor < view.first || anchor >= view.first + columns) view.first = anchor - (columns >> 1);
  view.first = Math.max(0, Math.min(view.first, run.steps.length - columns));

  const width = chart.getBoundingClientRect().width;
  const pitch = (width - 2 * MARGIN) / columns;
  const frame = {
    run,
    view,
    pitch,
    steps: run.steps.slice(view.first, view.first + columns),
    height: AXIS + (run.agents.size + 1) * LANE,
    x: (column) => +(MARGIN + (column - view.first + 0.5) * pitch).toFixed(1),
    y: (name) => laneY(run.agents.get(name).lane),
    classes: (step) => `${step.seq > view.seq ? "future" : ""} ${view.selected && [step, step.source].includes(run.at(view.selected)) ? "chosen" : ""}`,
  };
  const playhead = frame.x(now + 0.5);
  chart.setAttribute("height", frame.height);
  chart.replaceChildren(
    svg("g", {}, ticks(frame), lanes(frame, width), outages(frame), latencies(frame)),
    svg("g", {}, frame.steps.map((step) => lines(frame, step))),
    svg("g", {}, frame.steps.map((step) => point(frame, step))),
    svg("g", {}, !view.following && svg("line", { class: "playhead", x1: playhead, x2: playhead, y1: AXIS - 4, y2: frame.height })),
  );
  patch(byId("lanes"), [...[...run.agents.values()].map((agent) => label(agent, view)), judgeLabel()]);
}

function label(agent, view) {
  const focus = clip((lastUntil(agent.joins, view.seq) ?? agent.joins[0]).data.focus, 300);
  const away = view.seq < agent.seq || agent.left <= view.seq;
  const button = { ...does("agent", agent.name), class: away ? "away" : null, title: focus };
  return h("li", {}, h("button", button, h("bdi", { class: "name" }, agent.name), h("bdi", { class: "muted" }, focus)));
}

function judgeLabel() {
  const text = [h("span", { class: "name" }, "Judge"), h("span", { class: "muted" }, "Latency and outages")];
  return h("li", { class: "judge" }, h("button", { ...does("tab", "judge"), "data-key": "judge lane" }, text));
}

function ticks({ run, view, steps, pitch, height, x }) {
  const every = Math.ceil(TICK_PIXELS / pitch);
  return steps
    .filter((step) => step.column % every === 0 && step.column - view.first < steps.length - every / 3)
    .filter((step, index, all) => !index || clock(run.elapsed(step)) !== clock(run.elapsed(all[index - 1])))
    .map((step) => [
      svg("line", { class: "tick", x1: x(step.column), x2: x(step.column), y1: AXIS - 4, y2: height }),
      svg("text", { x: x(step.column), y: 15 }, clock(run.elapsed(step))),
    ]);
}

function lanes({ run, x }, width) {
  const edge = (seq) => Math.max(0, Math.min(width, x(countUntil(run.steps, seq) - 0.5)));
  return [...run.agents.values()].map(({ lane, seq, left }) =>
    svg("line", { class: "lane", x1: edge(seq), x2: left <= run.seq ? edge(left) : width, y1: laneY(lane), y2: laneY(lane) }),
  );
}

function outages({ run, view, steps, pitch, height, x }) {
  return run.outages.map(({ failures }) => {
    const [from, to] = [failures[0], failures.at(-1)].map((failure) => countUntil(run.steps, failure.seq) - 1);
    if (to < view.first || from >= view.first + steps.length) return null;
    const box = { class: "outage", x: x(from - 0.5), width: (to - from + 1) * pitch, y: AXIS, height: height - AXIS, rx: 3 };
    return svg("rect", box, svg("title", {}, `Outage: ${failures[0].data.reason}`));
  });
}

function latencies({ steps, pitch, height, x, classes }) {
  const spent = steps.map((step) => step.answers?.reduce((sum, answer) => sum + (answer.data.ms ?? 0), 0) ?? 0);
  const [most, width] = [Math.max(...spent), Math.max(1, Math.min(5, pitch - 2))];
  return steps.map((step, index) => {
    const tall = Math.max(1, (spent[index] / most) * (LANE - 16));
    const box = { class: `latency ${classes(step)}`, x: x(step.column) - width / 2, y: height - 7 - tall, width, height: tall, rx: 1 };
    return spent[index] > 0 && svg("rect", box, svg("title", {}, milliseconds(spent[index])));
  });
}

function curve(x1, y1, x2, y2) {
  const bend = Math.min((x2 - x1) * 0.6, 60);
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}

function lines({ view, x, y, classes }, step) {
  const line = (style, ...ends) => svg("path", { class: `line ${style} ${classes(step)}`, d: curve(...ends) });
  const [here, lane] = [x(step.column), y(step.agent)];
  if (step.type === "item") {
    return line(`delivery ${step.data.type}`, Math.max(x(step.source.column), -200), y(step.source.agent), here, lane);
  }
  if (step.type === "peer_forbidden") return line("forbidden", here, lane, here, (lane + y(step.data.to)) / 2);
  const unread = step.notes?.filter((note) => note.retired > view.seq).flatMap((note) =>
    note.offers.flatMap((offer) => offer.data.to).filter((name) => !note.items.some((item) => item.agent === name)),
  );
  return unread?.map((name) => line("unread", here, lane, x(step.column + 0.5), y(name)));
}

function point({ view, pitch, x, y, classes }, step) {
  let shape, title;
  if (step.type === "said") {
    const note = step.notes.find((each) => each.seq <= view.seq);
    [shape, title] = [glyph(kindOf(step, view.seq), note && statusOf(note, view.seq)), step.data.text];
  } else if (step.type === "item") {
    [shape, title] = [svg("circle", { class: `arrival ${step.data.type}`, r: 3 }), step.text];
  } else {
    [shape, title] = [glyph(step.type === "sent" ? "direct" : "dropped"), step.sentence];
  }
  const place = `translate(${x(step.column)} ${y(step.agent)}) scale(${Math.max(0.5, Math.min(1, pitch / 8))})`;
  const attributes = { ...does("select", (step.source ?? step).seq), class: `point ${step.type} ${classes(step)}`, transform: place };
  return svg("g", attributes, svg("title", {}, clip(title, 300)), svg("rect", { class: "target", x: -11, y: -13, width: 22, height: 26, rx: 6 }), shape);
}

export function drawLegend() {
  const stroke = (style) => svg("svg", { class: "icon wide", "aria-hidden": true }, svg("path", { class: `line ${style}`, d: "M2 9H22" }));
  const entries = [
    ...["finding", "decision", "blocker", "dead_end", "private"].map((kind) => [icon(kind), words(kind)]),
    [icon("tool"), "tool result"],
    [icon("finding", "retired"), "retired"],
    [icon("finding", "disputed"), "disputed"],
    [stroke("note"), "delivery"],
    [stroke("correction"), "correction"],
    [stroke("dispute"), "dispute"],
    [stroke("unread"), "not yet read"],
  ];
  patch(byId("legend"), entries.map((entry) => h("span", {}, entry)));
}
