// How an event is shown. The page calls it an entry.

import { element, paragraph, quiet } from "./dom.js";
import { day, shorten } from "./words.js";

const SPEAKERS = { user: "You said", assistant: "An assistant said", tool: "A tool said" };

/** An event's words, without the name of the speaker that a message starts with. */
export const wordsOf = (event) => (event.kind === "message" ? event.text.replace(/^\w+: /, "") : event.text);

/** Who spoke, when, and in which project. */
export function origin(event, when = day) {
  const parts = [event.kind === "message" && SPEAKERS[event.source], when(event.at), event.project && `in “${event.project}”`];
  return quiet(parts.filter(Boolean).join(" · "));
}

/** Events that are given oldest first, as a short list with the newest on top. */
export function quoteEvents(events) {
  const line = (event) => element("li", {}, paragraph(shorten(wordsOf(event), 240)), origin(event));
  return events.length > 0 && element("ul", { className: "quoted" }, events.map(line).reverse());
}

/** A recalled event is worded for a prompt: its date, perhaps "(outdated) [ended …]", its speaker and its words. */
const RECALLED = /^(\d{4}-\d\d-\d\d) (?:\(([\w ]+)\) \[.*?\] )?(?:(User|Assistant|Tool): )?(.*)/s;

/** The beliefs and events that a question recalled. */
export function quoteRecalled(memories) {
  const line = ({ text }) => {
    const [, date, mark, speaker, words = text] = text.match(RECALLED) ?? [];
    const event = { kind: speaker && "message", source: speaker?.toLowerCase(), at: `${date}T12:00` };
    const when = (at) => day(at) + (mark ? ` · ${mark}` : "");
    return element("li", {}, paragraph(shorten(words, 400)), date && origin(event, when));
  };
  return element("ul", { className: "quoted" }, memories.map(line));
}
