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
