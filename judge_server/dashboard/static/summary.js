// The figures and banners above the timeline.

import { byId, does, h, patch } from "./dom.js";
import { CHARS_PER_TOKEN, clip, counted, milliseconds, number } from "./format.js";
import { countUntil, lastUntil, statusOf, until } from "./model.js";
import { quantile } from "./parts.js";

const figure = (name, value, detail) =>
  h("div", {}, h("dt", {}, name), h("dd", { class: "value" }, value), h("dd", { class: "muted" }, detail));

function tally(list, key) {
  const counts = {};
  for (const each of list) counts[key(each)] = (counts[key(each)] ?? 0) + 1;
  return (name) => counts[name] ?? 0;
}

function tokens(run, seq) {
  const broadcast = (lastUntil(run.messages, seq)?.broadcastChars ?? 0) / CHARS_PER_TOKEN;
  const handed = (lastUntil(run.items, seq)?.handedChars ?? 0) / CHARS_PER_TOKEN;
  if (run.at(1).data.shadow) return figure("Tokens saved", "–", `broadcast would add ${number(broadcast)}`);
  const saved = broadcast ? `${Math.floor(100 * (1 - handed / broadcast))}%` : "–";
  return figure("Tokens saved", saved, `${number(handed)} against broadcast's ${number(broadcast)}`);
}

export function drawFigures(run, { seq }) {
  const [messages, items, answers] = [until(run.messages, seq), until(run.items, seq), until(run.answers, seq)];
  const notes = tally(until(run.notes, seq), (note) => statusOf(note, seq));
  const types = tally(items, (item) => item.data.type);
  const shared = messages.filter((message) => message.notes[0]?.seq <= seq).length;
  const outages = counted(countUntil(run.outages, seq), "outage");
  patch(byId("figures"), [
    figure("Messages", number(messages.length), `${number(shared)} shared`),
    figure("Standing notes", number(notes("standing")), `${number(notes("retired"))} retired · ${number(notes("disputed"))} disputed`),
    figure("Deliveries", number(items.length), counted(types("correction"), "correction")),
    tokens(run, seq),
    answers.length
      ? figure("Judge, median", milliseconds(quantile(answers, 0.5)), `p95 ${milliseconds(quantile(answers, 0.95))} · ${outages}`)
      : figure("Judge, median", "–", outages),
  ]);
}

export function drawBanners(run, view) {
  const activity = until(run.activity, view.seq);
  const latest = (type) => activity.findLast((event) => event.type === type && event.seq > view.dismissed);
  const [alert, handoff, outage] = [latest("alert"), latest("handoff_human"), lastUntil(run.outages, view.seq)];
  const banner = (tone, title, text, button) => h("div", { class: `banner ${tone}` }, h("p", {}, h("strong", {}, title), " ", h("bdi", {}, text)), button);
  const dismiss = () => h("button", does("dismiss"), "Dismiss");
  patch(byId("banners"), [
    view.problem && banner("danger", "Not saved:", view.problem, dismiss()),
    alert && banner("danger", "Workers are trying to talk to each other.", `${alert.data.reason}, the last from ${alert.agent}.`, dismiss()),
    handoff && banner("warning", "A person is needed.", clip(handoff.data.text, 400), dismiss()),
    outage?.end > view.seq && banner("warning", "The judge is not answering, so messages stay private.", outage.failures[0].data.reason),
  ]);
}
