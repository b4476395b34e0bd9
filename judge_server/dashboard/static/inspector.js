// The selected message: every answer about it with its probability, and what came of it.

import { byId, does, h, patch } from "./dom.js";
import { clip, clock, milliseconds, words } from "./format.js";
import { openDisputes, statusOf, until } from "./model.js";
import { byline, chip, empty, icon, kindOf, muted, probability, statusChip } from "./parts.js";

const QUESTIONS = { publish: "Worth sharing?", relate: "What does it do to earlier notes?", deliver: "Who needs it?" };

const quoted = (text) => h("blockquote", { dir: "auto" }, text);
const link = (note) => h("button", { ...does("select", note.message.seq), class: "link" }, `#${note.seq}`);
const likeliest = (probabilities) => Object.keys(probabilities).toSorted((a, b) => probabilities[b] - probabilities[a]);

/** One verdict, with the button that marks it wrong. `instead` is what one click says that it should have been. */
function verdict(run, answer, index, { about, name, said, p, strong, instead, others = [], detail }) {
  const label = run.marks.get(`${answer.seq} ${index}`) ?? null;
  const marks = (value, key) => ({ ...does("mark", answer.seq, index, value), "data-key": `mark ${answer.seq} ${index} ${key}` });
  const toggle = { ...marks(label === null ? instead : null, ""), class: "wrong", "aria-pressed": label !== null, "aria-label": `Wrong: ${name}, ${said}` };
  const choice = (other) => h("button", { ...marks(other, other), "aria-pressed": other === label }, other);
  return h(
    "div",
    { class: "verdict" },
    h("span", { class: "about" }, about),
    h("span", { class: strong ? "said" : "said muted" }, said),
    probability(p, strong),
    h("button", toggle, "Wrong"),
    detail && h("span", { class: "detail muted" }, detail),
    label !== null && others.length > 0 && h("div", { class: "choices" }, muted("Should be"), others.map(choice)),
  );
}

const yesOrNo = ({ yes, p }) => ({ said: yes ? "yes" : "no", p, strong: yes, instead: !yes });
const spread = (probabilities) => likeliest(probabilities).map((name) => `${words(name)} ${probabilities[name].toFixed(2)}`).join(" · ");

const VERDICTS = {
  publish: (run, data) => [{ ...yesOrNo(data), about: `as ${words(data.kind)}`, name: "worth sharing", detail: spread(data.kinds) }],
  deliver: (run, data) => data.answers.map((each) => ({ ...yesOrNo(each), about: h("bdi", {}, each.agent), name: `needed by ${each.agent}` })),
  relate: (run, data) =>
    data.answers.map(({ note, relation, probabilities }) => {
      const others = likeliest(probabilities).filter((other) => other !== relation);
      return {
        about: [link(run.at(note)), " ", h("bdi", { title: run.at(note).data.text }, clip(run.at(note).data.text, 120))],
        name: `relation to note ${note}`,
        said: relation,
        p: probabilities[relation],
        strong: relation !== "none",
        instead: relation === "none" ? others[0] : "none",
        others,
        detail: `${relation === "none" && likeliest(probabilities)[0] !== "none" ? "below its bar: " : ""}${spread(probabilities)}`,
      };
    }),
};

function answerBlock(run, answer) {
  const { data } = answer;
  const title = data.dispute ? "Who should verify it?" : QUESTIONS[data.question ?? answer.type];
  if (answer.type === "failed") return h("section", {}, h("h3", {}, title), h("p", { class: "bad" }, `No answer: ${data.reason}`));
  const remarks = [data.briefing && "asked again for a new focus", data.truncated && "text truncated", data.model, milliseconds(data.ms)];
  return h(
    "section",
    {},
    h("h3", {}, title, muted(remarks.filter(Boolean).join(" · "))),
    data.unsure && h("p", { class: "muted" }, `Unsure: ${data.unsure}`),
    VERDICTS[answer.type](run, data).map((each, index) => verdict(run, answer, index, each)),
  );
}

function outcome(run, note, seq) {
  const handed = until(note.items, seq).map((item) => chip([h("bdi", {}, item.agent), muted(` ${item.data.type} ${clock(run.elapsed(item))}`)]));
  const dispute = (each) => {
    const other = each.sides.find((side) => side !== note);
    return h("p", {}, "Disputed by ", link(other), ": ", h("bdi", { class: "muted" }, clip(other.data.text, 200)), " ", h("button", does("keep", note.seq), `Keep #${note.seq}`));
  };
  return h(
    "div",
    { class: "outcome" },
    h("p", { class: "chips" }, `Note #${note.seq}`, statusChip(statusOf(note, seq)), note.retired <= seq && ["by ", link(note.successor)], muted(handed.length ? "handed to" : "handed to nobody"), handed),
    openDisputes(note, seq).map(dispute),
  );
}

function passageBlock(run, message, passage, seq) {
  const index = passage.data.passage;
  const note = until(message.notes, seq).find((each) => each.data.passage === index);
  // An answer about a later joiner names its note, and one about a dispute only that.
  const placeOf = ({ data }) => data.passage ?? run.at(data.note ?? run.at(data.dispute).data.later).data.passage;
  return [
    quoted(passage.data.text ?? message.data.text),
    note ? outcome(run, note, seq) : h("p", { class: "outcome muted" }, `Stayed private: ${passage.data.reason}.`),
    until(message.answers, seq).filter((answer) => placeOf(answer) === index).map((answer) => answerBlock(run, answer)),
  ];
}

function details(run, event, seq) {
  if (!event) return empty("Choose a message, in the timeline or a list, to see the judge's answers.");
  if (event.type !== "said") return [h("h2", {}, byline(run, event)), quoted(event.sentence)];
  const passages = until(event.passages, seq);
  return [
    h("h2", {}, icon(kindOf(event, seq)), byline(run, event)),
    passages.map((passage) => passageBlock(run, event, passage, seq)),
    !passages.length && [quoted(event.data.text), h("p", { class: "outcome muted" }, "Not judged at this moment.")],
  ];
}

export function drawInspector(run, view) {
  patch(byId("inspector"), details(run, view.selected && run.at(view.selected), view.seq));
}
