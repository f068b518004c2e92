// One belief: its evidence, its history, and the ways to set it right.

import { action, attempt, button } from "./actions.js";
import { call } from "./daemon.js";
import { confirmed } from "./dialog.js";
import { bullets, element, fill, paragraph, row, stack } from "./dom.js";
import { quoteEvents } from "./entry.js";
import { erase } from "./erasure.js";
import { refresh } from "./status.js";
import { capital, count, day, sentence, shorten } from "./words.js";

export const isProtection = (belief) => ["rule", "intolerance", "allergy"].includes(belief.basis) && belief.strength !== 0;
export const isTaste = (belief) => !["fact", "instruction", "plan"].includes(belief.kind);

const EVIDENCE_SHOWN = 4;
const BASES = { observed: "from your history", corrected: "set by you" };
const ENDINGS = {
  contradicted: "what you did later spoke against it",
  superseded: "you said otherwise",
  faded: "nothing supported it any longer",
  merged: "it became part of another belief",
  displaced: "stronger beliefs took its place",
};
const STEPS = {
  pattern: "It noticed a pattern in what you did",
  said: "You said so",
  corrected: "You set it",
  summarised: "It was kept from older entries",
  overlap: "It was joined with a similar belief",
};

/** A row that opens. It stays open when it takes the place of an `earlier` one that was. */
export function beliefRow(belief, earlier) {
  const notes = [belief.ended ? `until ${day(belief.ended.at)}` : BASES[belief.basis], belief.pinned && "pinned", belief.project && `in “${belief.project}”`];
  const note = notes.filter(Boolean).join(" · ");
  // The group's heading says that already.
  const words = belief.ended ? belief.statement : capital(belief.statement.replace(/^(Instruction|Plan): /, ""));
  const summary = element("summary", {}, element("span", { dir: "auto" }, words), note && element("span", { className: "badge" }, note));
  const body = stack();
  const load = async () => fill(body, describe(await call("explain", { id: belief.id }), belief), controls(belief));
  const details = element("details", { open: earlier?.firstChild.open ?? false, ontoggle: () => details.open && attempt(load) }, summary, body);
  return element("li", { className: "belief" }, details);
}

function describe({ evidence, log, earlier }, belief) {
  const older = evidence.slice(0, -EVIDENCE_SHOWN);
  const times = (operation) => log.filter((entry) => entry.operation === operation && !STEPS[entry.why]).length;
  const moves = [["stronger", times("reinforce")], ["weaker", times("weaken")]].filter(([, number]) => number > 0);
  const steps = log.filter((entry) => STEPS[entry.why] && entry.operation !== "forget").slice(-5);
  const history = [
    earlier.map((old) => `Until ${day(old.ended.at)}: ${old.statement}`),
    steps.length ? steps.map((entry) => `${day(entry.at)}: ${STEPS[entry.why]}`) : `Believed since ${day(belief.since)}`,
    moves.length ? `It grew ${moves.map(([way, number]) => `${way} ${["once", "twice"][number - 1] ?? count(number, "time")}`).join(", and ")}` : [],
    belief.ended ? `${day(belief.ended.at)}: It ended, because ${ENDINGS[belief.ended.why]}` : [],
  ];
  return [
    element("h4", {}, "Why"),
    quoteEvents(evidence.slice(-EVIDENCE_SHOWN)),
    older.length > 0 && element("details", {}, element("summary", { className: "quiet" }, `${older.length} earlier`), quoteEvents(older)),
    element("h4", {}, "History"),
    bullets([...new Set(history.flat())]),
    isTaste(belief) && trend(log.map((entry) => Math.abs(entry.strength))),
  ];
}

/** A small chart of a belief's strength after each change, if that has moved. */
function trend(strengths) {
  if (new Set(strengths).size < 2) return false;
  const draw = (tag, attributes) => {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => shape.setAttribute(name, value));
    return shape;
  };
  const points = strengths.map((strength, at) => `${(100 * at) / (strengths.length - 1)},${30 - 29 * strength}`).join(" ");
  const [first, last] = [strengths[0], strengths.at(-1)].map((strength) => Math.round(100 * strength));
  const label = `Its strength went from ${first}% to ${last}%`;
  const chart = draw("svg", { class: "trend", viewBox: "0 0 100 30", preserveAspectRatio: "none", role: "img", "aria-label": label });
  chart.append(draw("polygon", { points: `0,30 ${points} 100,30` }), draw("polyline", { points }));
  return chart;
}

function controls(belief) {
  const name = shorten(belief.statement, 80);
  const correct = async (change) => {
    const now = await call("correct", { belief: belief.id, ...change });
    await refresh();
    return sentence(now.ended ? `No longer believed: ${now.statement}` : `Now: ${now.statement}${now.pinned ? " (pinned)" : ""}`);
  };
  const choice = (text, change) => button(text, name, () => correct(change));
  const reach = belief.ended ? "what it rested on" : "all that it rests on or has replaced";
  const forget = button("Forget…", name, () => erase(`Forget “${name}”, and ${reach}?`, { belief: belief.id }), "danger");
  if (belief.ended) return row(forget);

  const heading = element("h4", {}, "Set it right");
  if (isProtection(belief)) {
    const question = { question: `End “${name}”?`, agree: "End the protection", refuse: "Keep it" };
    const consequences = paragraph(`Anything with ${belief.subject} could be suggested again, and assistants would no longer be warned of it.`, "warning");
    const end = async () => (await confirmed({ ...question, consequences })) && correct({ strength: 0 });
    return [heading, row(button("End this protection…", name, end), forget)];
  }
  const pin = Object.assign(choice(belief.pinned ? "Unpin" : "Pin", { pinned: !belief.pinned }), { title: "A pinned belief stays as it is until you change it." });
  if (isTaste(belief)) {
    const stances = [["Love it", 1], ["Like it", 0.4], ["No opinion", 0], ["Dislike it", -0.8]].map(([text, strength]) => choice(text, { strength }));
    return [heading, row(stances, choice("Never show", { never: true }), pin, forget)];
  }
  const value = element("input", { value: belief.subject, required: true, dir: "auto", ariaLabel: `The right words: ${name}` });
  const save = element("form", { className: "field", onsubmit: action(() => correct({ value: value.value.trim() })) }, value, element("button", {}, "Save"));
  return [heading, save, row(choice("No longer true", { strength: 0 }), pin, forget)];
}
