// The tabs under the timeline. Each shows the board at the slider's moment.

import { byId, does, h, patch } from "./dom.js";
import { clip, clock, counted, milliseconds, number } from "./format.js";
import { statusOf, until } from "./model.js";
import { byline, chip, empty, icon, kindOf, muted, probability, quantile, statusChip } from "./parts.js";

export const PAGE_ROWS = 50;
const NEAR_MISS = 0.2;
const STATUSES = ["disputed", "standing", "retired"];
const HOW = { wrote: "wrote it", repeated: "repeated it", note: "was handed it", message: "was passed it" };

const mentions = (view, ...texts) => !view.filter || texts.some((text) => text?.toLowerCase().includes(view.filter));

function row(view, { opens, key = opens.seq, mark, head, text, aside, faded }) {
  const button = { ...does("select", opens.seq), "data-key": `row ${key}`, class: "row", "aria-current": view.selected === opens.seq };
  const body = h("span", { class: "body" }, head, h("bdi", { class: `clamp ${faded ? "struck" : ""}` }, clip(text, 400)));
  return h("li", {}, h("button", button, mark, body, aside));
}

/** Only a page of rows is ever made, however long the list. */
function paged(view, entries, toRow, nothing) {
  if (!entries.length) return empty(view.filter ? "Nothing matches the filter." : nothing);
  const rest = entries.length - view.rows;
  return [
    h("ul", { class: "rows" }, entries.slice(0, view.rows).map((entry) => row(view, toRow(entry)))),
    rest > 0 && h("button", { ...does("more"), class: "more" }, `Show more (${number(rest)} left)`),
  ];
}

function noteRow(run, view, note, ...chips) {
  const status = statusOf(note, view.seq);
  const head = byline(run, note, statusChip(status), chips);
  return { opens: note.message, key: note.seq, mark: icon(note.data.kind, status), head, text: note.data.text, faded: status === "retired" };
}

function choices(action, chosen, options) {
  const button = ([value, ...text]) => h("button", { ...does(action, value), "aria-pressed": value === chosen }, text);
  return h("div", { class: "choices" }, options.map(button));
}

function notes(run, view) {
  const all = until(run.notes, view.seq).filter((note) => mentions(view, note.data.text, note.agent)).reverse();
  const having = (status) => all.filter((note) => status === "all" || statusOf(note, view.seq) === status);
  const options = ["all", ...STATUSES].map((status) => [status, status, muted(number(having(status).length))]);
  return [choices("status", view.status, options), paged(view, having(view.status), (note) => noteRow(run, view, note), "No notes here.")];
}

function messages(run, view) {
  const all = until(run.messages, view.seq).filter((each) => mentions(view, each.data.text, each.agent)).reverse();
  const toRow = (message) => {
    const published = until(message.answers, view.seq).filter((answer) => answer.type === "publish");
    const best = published.toSorted((a, b) => b.data.p - a.data.p)[0]?.data;
    const aside = best && probability(best.p, best.yes);
    return { opens: message, mark: icon(kindOf(message, view.seq)), head: byline(run, message), text: message.data.text, aside };
  };
  return paged(view, all, toRow, "Nobody has said anything yet.");
}

function nearMisses(run, view) {
  const misses = until(run.answers, view.seq)
    .filter(({ type, data }) => type === "publish" && data.p >= NEAR_MISS)
    .map((answer) => ({ answer, message: run.at(answer.data.message), passage: answer.data.passage }))
    .filter(({ message, passage }) => !message.notes.some((note) => note.data.passage === passage))
    .map((miss) => ({ ...miss, text: miss.message.passages[miss.passage]?.data.text ?? miss.message.data.text }))
    .filter(({ message, text }) => mentions(view, text, message.agent))
    .sort((a, b) => b.answer.data.p - a.answer.data.p);
  const toRow = ({ answer, message, text }) => {
    const head = byline(run, message, run.marks.get(`${answer.seq} 0`) && chip("marked wrong", "danger"));
    return { opens: message, key: answer.seq, mark: icon(kindOf(message, 0)), head, text, aside: probability(answer.data.p) };
  };
  return paged(view, misses, toRow, `No private message had a probability of ${NEAR_MISS} or more.`);
}

function knowledge(run, view) {
  const agents = until([...run.agents.values()], view.seq);
  const agent = agents.find(({ name }) => name === view.agent) ?? agents[0];
  if (!agent) return empty("Nobody has joined yet.");
  const held = (each) => until([...each.holds.values()], view.seq);
  const options = agents.map((each) => [each.name, h("bdi", {}, each.name), muted(number(held(each).length))]);
  const toRow = ({ note, how, seq }) => {
    const stale = note.retired <= view.seq && !(agent.told.get(note) <= view.seq);
    const since = muted(`${HOW[how] ?? `got it in a ${how}`} at ${clock(run.elapsed(run.at(seq)))}`);
    return noteRow(run, view, note, stale && chip("not yet told", "danger"), since);
  };
  const holds = held(agent).filter(({ note }) => mentions(view, note.data.text, note.agent)).reverse();
  return [choices("agent", agent.name, options), paged(view, holds, toRow, "This agent holds no note at this moment.")];
}

function judge(run, view) {
  const answers = until(run.answers, view.seq);
  const cells = (tag, [name, ...values]) => h("tr", {}, h(tag, {}, name), values.map((value) => h(tag, { class: "number" }, value)));
  const timings = ["publish", "relate", "deliver"].map((question) => {
    const own = answers.filter((answer) => answer.type === question);
    return cells("td", [question, number(own.length), ...[0.5, 0.95, 1].map((share) => (own.length ? milliseconds(quantile(own, share)) : "–"))]);
  });
  const toRow = ({ failures, end }) => {
    const [first] = failures;
    const span = `${clock(run.elapsed(first))} to ${end <= view.seq ? clock(run.elapsed(run.at(end))) : "now"}`;
    const facts = muted(`${span} · ${counted(until(failures, view.seq).length, "question")} unanswered`);
    return { opens: first, mark: icon("dropped"), head: h("span", { class: "byline" }, h("span", { class: "name" }, "Outage"), facts), text: first.data.reason };
  };
  return [
    h("table", {}, h("thead", {}, cells("th", ["Question", "Answers", "Median", "p95", "Slowest"])), h("tbody", {}, timings)),
    paged(view, until(run.outages, view.seq).reverse(), toRow, "No outages."),
  ];
}

function activity(run, view) {
  const events = until(run.activity, view.seq).filter((event) => mentions(view, event.sentence, event.agent)).reverse();
  const marks = { sent: "direct", peer_forbidden: "dropped", alert: "dropped", failed: "dropped" };
  return paged(view, events, (event) => ({ opens: event, mark: icon(marks[event.type] ?? "private"), head: byline(run, event), text: event.sentence }), "");
}

export const TABS = {
  notes: ["Notes", notes],
  messages: ["Messages", messages],
  misses: ["Near misses", nearMisses],
  knowledge: ["Who knew what", knowledge],
  judge: ["Judge", judge],
  activity: ["Activity", activity],
};

export function drawLists(run, view) {
  const tab = ([name, [title]]) =>
    h("button", { ...does("tab", name), id: `tab-${name}`, role: "tab", "aria-selected": name === view.tab, tabindex: name === view.tab ? 0 : -1 }, title);
  patch(byId("tabs"), Object.entries(TABS).map(tab));
  byId("list").setAttribute("aria-labelledby", `tab-${view.tab}`);
  patch(byId("list"), TABS[view.tab][1](run, view));
}
