// A run's page: what the person has chosen to look at, and the keys and clicks that change it.

import { keepFetching, post } from "./connection.js";
import { byId } from "./dom.js";
import { clock, number } from "./format.js";
import { drawInspector } from "./inspector.js";
import { drawLists, PAGE_ROWS, TABS } from "./lists.js";
import { countUntil, Run } from "./model.js";
import { drawBanners, drawFigures } from "./summary.js";
import { drawLegend, drawTimeline } from "./timeline.js";

const ZOOM = { least: 15, usual: Math.max(30, Math.round(innerWidth / 11)), most: 1920 };

const run = new Run();
const view = {
  seq: 0,
  following: true,
  columns: ZOOM.usual,
  first: 0,
  /** The column that the timeline must show, if not the slider's. */
  reveal: null,
  selected: null,
  tab: "notes",
  status: "all",
  agent: null,
  filter: "",
  rows: PAGE_ROWS,
  dismissed: 0,
  problem: null,
};
const slider = byId("slider");
let frameRequested = false;

function update(changes = {}) {
  Object.assign(view, changes);
  if (view.following) view.seq = run.seq;
  if (!frameRequested && run.seq) requestAnimationFrame(draw);
  frameRequested = run.seq > 0;
}

function draw() {
  frameRequested = false;
  const moment = `${clock(run.elapsed(run.at(view.seq)))} · event ${number(view.seq)} of ${number(run.seq)}`;
  Object.assign(slider, { max: run.seq, value: view.seq, ariaValueText: moment });
  byId("moment").textContent = moment;
  byId("follow").ariaPressed = view.following;
  for (const part of [drawBanners, drawFigures, drawTimeline, drawLists, drawInspector]) part(run, view);
}

const save = async (route, body) => update({ problem: await post(`${location.pathname}/${route}`, body) });
const list = (changes) => update({ ...changes, rows: PAGE_ROWS });

const actions = {
  select(seq) {
    const { column = null, passages } = run.at(seq);
    // Choosing something from the slider's future moves the slider there.
    update({ selected: seq, reveal: column, seq: seq > view.seq ? (passages?.at(-1)?.seq ?? seq) : view.seq });
  },
  tab: (tab) => list({ tab }),
  status: (status) => list({ status }),
  agent: (agent) => list({ agent, tab: "knowledge" }),
  more: () => update({ rows: view.rows + PAGE_ROWS }),
  follow: () => update({ following: true, reveal: null }),
  zoomIn: () => update({ columns: Math.max(ZOOM.least, Math.min(view.columns, run.steps.length) >> 1) }),
  zoomOut: () => update({ columns: Math.min(ZOOM.most, view.columns * 2) }),
  dismiss: () => update(view.problem ? { problem: null } : { dismissed: view.seq }),
  mark: (answer, index, label) => save("mark", { answer, index, label }),
  keep: (keep) => save("resolve", { keep }),
};

function stepMessage(by) {
  const said = countUntil(run.messages, view.seq);
  const index = view.selected ? countUntil(run.messages, view.selected - (by < 0)) - (by < 0) : by < 0 ? said - 1 : 0;
  if (index >= 0 && index < said) actions.select(run.messages[index].seq);
}

function stepTab(by) {
  const names = Object.keys(TABS);
  actions.tab(names.at((names.indexOf(view.tab) + by) % names.length));
  byId(`tab-${view.tab}`).focus();
}

const KEYS = {
  j: () => stepMessage(1),
  k: () => stepMessage(-1),
  i: () => byId("inspector").focus(),
  t: () => slider.focus(),
  l: actions.follow,
  "+": actions.zoomIn,
  "-": actions.zoomOut,
  "/": () => byId("search").focus(),
  Escape: () => update({ selected: null, reveal: null }),
};
const TAB_KEYS = { ArrowRight: () => stepTab(1), ArrowLeft: () => stepTab(-1) };

document.addEventListener("keydown", (event) => {
  const action = (event.target.role === "tab" && TAB_KEYS[event.key]) || KEYS[event.key];
  if (!action || event.target.type === "search" || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

function activate(event) {
  const { do: action, with: values = "[]" } = event.target.closest("[data-do]")?.dataset ?? {};
  actions[action]?.(...JSON.parse(values));
}

// The chart is drawn anew at each event, which could fall between the press and the release of a click.
byId("chart").addEventListener("pointerdown", activate);
document.addEventListener("click", (event) => event.target.closest("svg#chart") || activate(event));
slider.addEventListener("input", () => update({ seq: slider.valueAsNumber, following: slider.value === slider.max, reveal: null }));
byId("search").addEventListener("input", (event) => list({ filter: event.target.value.trim().toLowerCase() }));
addEventListener("resize", () => update());

drawLegend();
keepFetching(
  (live) => `${location.pathname}/feed?after=${run.seq}&wait=${live ? 50 : 0}`,
  (body) => {
    const { events, more } = JSON.parse(body);
    for (const event of events) run.add(event);
    if (!more) update();
    return !more;
  },
  150,
);
