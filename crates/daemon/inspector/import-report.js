// What an import would do, or did, in plain words.

import { bullets, element, paragraph } from "./dom.js";
import { count, entries, number, sentence } from "./words.js";

const KINDS = {
  goodreads: "Your books from Goodreads",
  storygraph: "Your books from StoryGraph",
  letterboxd: "Your films from Letterboxd",
  imdb: "Your ratings or lists from IMDb",
  netflix: "What you watched on Netflix",
  trakt: "What you watched, from Trakt",
  youtube: "What you watched on YouTube",
  spotify: "What you listened to on Spotify",
  lastfm: "What you listened to, from Last.fm",
  chatgpt: "Your chats with ChatGPT",
  claude: "Your chats with Claude",
  mem0: "Your memories from Mem0",
  markdown: "Your notes",
  nearlore: "A copy of a nearlore memory",
  plain: "A table of things that you have done",
};
const ACTIONS = {
  finish: "watched, read or heard",
  wish: "saved for later",
  purchase: "bought",
  like: "liked",
  dislike: "disliked",
  hide: "hidden",
  open: "opened",
  skip: "skipped",
  impression: "shown to you",
};
const LISTED = 20;

export const kindOf = (report) => KINDS[report.kind] ?? "A history";

export function describeImport(report, isPreview) {
  const { events, already_known, linked, unlinked, erased, replaced, skipped } = report;
  const will = (verb, past) => (isPreview ? `would be ${verb}` : past);
  const actions = Object.entries(report.actions).map(([action, rows]) => `${number(rows)} ${ACTIONS[action]}`);
  const lines = [
    already_known > 0 && `${entries(already_known)} ${already_known === 1 ? "is" : "are"} here already.`,
    actions.length > 0 && `The rows count as: ${actions.join("; ")}.`,
    linked + unlinked > 0 &&
      `${number(linked)} of ${count(linked + unlinked, "row")} ${linked === 1 ? "matches" : "match"} an item in the catalogue.${unlinked ? " Rows that match none are kept too, for you alone." : ""}`,
    replaced > 0 && `${count(replaced, "earlier entry", "earlier entries")} ${will("replaced", replaced === 1 ? "was replaced" : "were replaced")}, because this file adds a date, a rating or a whole title.`,
    skipped > 0 && `${count(skipped, "row")} could not be read.`,
    ...report.left_out.map(({ rows, reason }) => sentence(`Left out, ${count(rows, "row")}: ${reason}`)),
    isPreview && erased === 0 && replaced === 0 && "Nothing would be erased.",
  ];
  const folded = (title, items) => {
    const more = items.length > LISTED ? ["…and more"] : [];
    return items.length > 0 && element("details", {}, element("summary", { className: "quiet" }, title), bullets([...items.slice(0, LISTED), ...more]));
  };
  const added = isPreview ? `${count(events, "new entry", "new entries")} would be added.` : `Added ${count(events, "new entry", "new entries")}.`;
  return [
    paragraph(events || !isPreview ? added : "There is nothing new to add.", "title"),
    erased > 0 && paragraph(`${entries(erased)} here ${will("erased", erased === 1 ? "was erased" : "were erased")}, because the computer that this copy came from has forgotten ${erased === 1 ? "it" : "them"}.`, "warning"),
    lines.some(Boolean) && bullets(lines.filter(Boolean)),
    folded("Not in the catalogue", report.unlinked_items.map((item) => item.title)),
    folded("Rows that could not be read", report.problems.map(({ line, reason }) => sentence(`Line ${line}: ${reason}`))),
    folded("How the file was read", report.notes.map(sentence)),
  ];
}
