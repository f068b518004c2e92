// The timeline: every event, with search, filters, paging and erasure.

import { action, attempt, button } from "./actions.js";
import { call, newestOnly } from "./daemon.js";
import { $, element, moveFocus, paragraph, setText, updateList } from "./dom.js";
import { origin, wordsOf } from "./entry.js";
import { erase } from "./erasure.js";
import { day, entries, moment, number, shorten } from "./words.js";

const PAGE = 25;
const SHORT_TEXT = 320;

const callNewest = newestOnly();
/** The conditions of the list, as `events` takes them. */
let conditions = {};
/** The cursor of each page from the second to the one in view, and then that of the next. */
let [cursors, next] = [[], null];

export async function update() {
  const page = await callNewest("events", { ...conditions, count: PAGE, cursor: cursors.at(-1) });
  if (page.events.length === 0 && cursors.pop()) return update();
  next = page.cursor;
  updateList($("events"), page.events, (event) => event.id, entryRow);

  const isNarrowed = Object.keys(conditions).length > 0;
  const none = isNarrowed ? `Nothing found.${conditions.matching ? " It looks for whole words, in the order given." : ""}` : "Nothing here yet.";
  setText($("found"), page.total ? `${entries(page.total)}${isNarrowed ? " found" : ""}` : none);
  $("clear").hidden = !isNarrowed;
  $("forget-found").hidden = !page.total || !erasureOfFound();
  setText($("forget-found"), page.total === 1 ? "Forget what was found…" : `Forget all ${number(page.total)}…`);
  $("paging").hidden = !next && cursors.length === 0;
  [$("newer").hidden, $("older").hidden] = [cursors.length === 0, !next];
  setText($("place"), `Page ${number(cursors.length + 1)} of ${number(Math.max(cursors.length + 1, Math.ceil(page.total / PAGE)))}`);
}

function entryRow(event) {
  const [words, name] = [wordsOf(event), shorten(wordsOf(event), 60)];
  const text = paragraph(shorten(words, SHORT_TEXT), "words");
  const unfold = () => {
    text.textContent = words;
    whole.remove();
    moveFocus(text);
  };
  const whole = words.length > SHORT_TEXT && button("Show all", name, unfold, "plain");
  const forget = button("Forget…", name, () => erase("Forget this entry?", { event: event.id }));
  return element("li", { className: "entry" }, element("div", {}, text, whole, origin(event, moment)), forget);
}

/** The question and the choice that erase what is listed and no more. Words or days alone have one. */
function erasureOfFound() {
  const { matching, since, until, ...others } = conditions;
  if (Object.keys(others).length > 0 || Boolean(matching) === Boolean(since || until)) return undefined;
  if (matching) return [`Forget everything that mentions “${shorten(matching, 80)}”?`, { matching }];
  const [from, to] = [since && ` from ${day(since)}`, until && ` up to and including ${day(Date.parse(until) - 1)}`];
  return [`Forget everything${from ?? ""}${to ?? ""}?`, { since, until }];
}

/** The start of a day in the user's own time zone, or of one some days later. */
function startOf(date, later) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toISOString();
}

function search() {
  const given = Object.fromEntries([...new FormData($("search"))].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
  // While a year is being typed, it passes through 0002, 0020 and 0202.
  for (const name of ["since", "until"]) if (!(given[name] >= "1000" && given[name] < "9999")) delete given[name];
  if (given.since > given.until) return setText($("found"), "The first day comes after the last day.");
  if (given.since) given.since = startOf(given.since, 0);
  if (given.until) given.until = startOf(given.until, 1);
  [conditions, cursors] = [given, []];
  return update();
}

async function turnTo(wanted) {
  cursors = wanted;
  await update();
  $("found").scrollIntoView();
  moveFocus($("found"));
}

$("search").onsubmit = (event) => {
  event.preventDefault();
  attempt(search);
};
// Words are searched for when they are sent, and not when their box is merely left.
$("search").oninput = ({ target }) => (target !== $("search-text") || !target.value) && attempt(search);
$("clear").onclick = action(() => {
  $("search").reset();
  $("search-text").focus();
  return search();
});
$("older").onclick = action(() => turnTo([...cursors, next]));
$("newer").onclick = action(() => turnTo(cursors.slice(0, -1)));
$("forget-found").onclick = action(() => erase(...erasureOfFound()));
$("forget-all").onclick = action(() => erase("Forget everything?", { all: true }));
$("export").onclick = action(async () => {
  const href = URL.createObjectURL(new Blob([(await call("export")).text]));
  element("a", { href, download: "nearlore-export.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
