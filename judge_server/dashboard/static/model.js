// What a run's log adds up to. Each fact keeps the `seq` of its event, so any moment is a filter and not a replay.

const NEVER = Infinity;

/** How many entries of a list in the order of the log had happened by `seq`. */
export function countUntil(list, seq) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (list[middle].seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const until = (list, seq) => list.slice(0, countUntil(list, seq));
export const lastUntil = (list, seq) => list[countUntil(list, seq) - 1];
export const openDisputes = (note, seq) => note.disputes.filter((each) => each.seq <= seq && seq < each.settled);

export function statusOf(note, seq) {
  if (note.retired <= seq) return "retired";
  return openDisputes(note, seq).length ? "disputed" : "standing";
}

export class Run {
  events = [];
  agents = new Map();
  /** The timeline's columns: messages, deliveries and direct messages. */
  steps = [];
  messages = [];
  items = [];
  notes = [];
  answers = [];
  outages = [];
  /** The events that come with a sentence. */
  activity = [];
  marks = new Map();

  get seq() {
    return this.events.length;
  }

  at(seq) {
    return this.events[seq - 1];
  }

  elapsed(event) {
    return event.at - this.events[0].at;
  }

  add(event) {
    this.events.push(event);
    if (event.sentence) this.activity.push(event);
    CHANGES[event.type]?.(this, event, event.data, this.agents.get(event.agent));
  }

  addStep(event) {
    event.column = this.steps.push(event) - 1;
  }
}

function hold(agent, note, event, how) {
  if (!agent.holds.has(note)) agent.holds.set(note, { note, seq: event.seq, how });
}

function tell(agent, note, event) {
  if (!agent.told.has(note)) agent.told.set(note, event.seq);
}

/** The message that an answer or a failure is about. The search for a verifier goes with the later note's. */
function subject(run, data) {
  return data.dispute ? run.at(run.at(data.dispute).data.later).message : run.at(data.message);
}

function answered(run, event, data) {
  run.answers.push(event);
  subject(run, data).answers.push(event);
  const outage = run.outages.at(-1);
  if (outage?.end === NEVER) outage.end = event.seq;
}

const CHANGES = {
  joined(run, event, data, agent) {
    agent ??= { name: event.agent, seq: event.seq, lane: run.agents.size, joins: [], holds: new Map(), told: new Map() };
    run.agents.set(agent.name, agent);
    Object.assign(agent, { left: NEVER, receives: data.receives });
    agent.joins.push(event);
  },
  left(run, event, data, agent) {
    agent.left = event.seq;
  },
  said(run, event, data, agent) {
    const listeners = [...run.agents.values()].filter((other) => other !== agent && other.left === NEVER && other.receives !== "none");
    const broadcastChars = (run.messages.at(-1)?.broadcastChars ?? 0) + listeners.length * data.text.length;
    run.messages.push(Object.assign(event, { answers: [], passages: [], notes: [], broadcastChars }));
    run.addStep(event);
  },
  publish: answered,
  deliver: answered,
  relate: answered,
  failed(run, event, data) {
    subject(run, data).answers.push(event);
    if (run.outages.at(-1)?.end !== NEVER) run.outages.push({ seq: event.seq, end: NEVER, failures: [] });
    run.outages.at(-1).failures.push(event);
  },
  judged(run, event, data) {
    run.at(data.message).passages.push(event);
  },
  note(run, event, data, agent) {
    Object.assign(event, { message: run.at(data.message), retired: NEVER, disputes: [], offers: [], items: [] });
    event.message.notes.push(event);
    run.notes.push(event);
    hold(agent, event, event, "wrote");
  },
  repeated(run, event, data, agent) {
    hold(agent, run.at(data.note), event, "repeated");
  },
  offered(run, event, data) {
    run.at(data.note).offers.push(event);
  },
  retired(run, event, data, speaker) {
    const note = Object.assign(run.at(data.note), { retired: event.seq, successor: run.at(data.by) });
    for (const dispute of note.disputes) dispute.settled = Math.min(dispute.settled, event.seq);
    if (speaker) tell(speaker, note, event);
  },
  disputed(run, event, data) {
    Object.assign(event, { sides: [run.at(data.earlier), run.at(data.later)], settled: NEVER });
    for (const note of event.sides) note.disputes.push(event);
  },
  item(run, event, data, agent) {
    const others = data.others?.map((seq) => run.at(seq)) ?? [];
    for (const note of data.note ? [run.at(data.note), ...others] : others) {
      hold(agent, note, event, data.type);
      note.items.push(event);
    }
    if (data.type === "correction") others.forEach((note) => tell(agent, note, event));
    event.source = data.envelope ? run.at(data.envelope) : run.at(data.note).message;
    run.addStep(event);
    if (data.envelope) return; // a direct message would have been sent under broadcast too
    event.handedChars = (run.items.at(-1)?.handedChars ?? 0) + event.text.length;
    run.items.push(event);
  },
  sent: (run, event) => run.addStep(event),
  peer_forbidden: (run, event) => run.addStep(event),
  marked(run, event, data) {
    run.marks.set(`${data.answer} ${data.index}`, data.label);
  },
};
