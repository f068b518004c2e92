// The screen of suggestions: what is asked for, and the list.

import { action, attempt, button } from "./actions.js";
import { call, newestOnly } from "./daemon.js";
import { $, element, fill, moveFocus, paragraph, quiet, row } from "./dom.js";
import { chosenFilters, showFilters } from "./filters.js";
import { showHidden } from "./hidden.js";
import { status } from "./status.js";
import { Suggestion } from "./suggestion.js";
import { explainError, sentence } from "./words.js";

const PAGE = 6;

const [callNewest, callCheck] = [newestOnly(), newestOnly()];
/** What the list was asked with, its rows, and the cursor of those that would follow. */
let [request, rows, cursor] = [{}, [], null];
/** The item that the list is to resemble, if any. */
let example;

export async function open() {
  await showFilters();
  await Promise.all([suggest(), showHidden()]);
}

/** Checks the rows that are shown against the memory, and leaves their order alone. */
export async function update() {
  if (rows.length === 0) return open();
  const asked = rows.map((shown) => [shown, shown.given]);
  const among = rows.map(({ item }) => item.item_id);
  const checked = callCheck("recommend", { ...request, among, count: among.length }).catch((error) => {
    // The user's own items go with their last event.
    if (["no_catalog", "not_found"].includes(error.code)) return { items: [] };
    throw error;
  });
  const [{ items }] = await Promise.all([checked, showHidden()]);
  for (const [shown, given] of asked) shown.update(items.find((item) => item.item_id === shown.item.item_id), given);
}

async function suggest() {
  request = { instruction: $("wish-text").value.trim() || undefined, filters: chosenFilters(), similar_to: example?.item_id };
  const reply = status.items ? await callNewest("recommend", { ...request, count: PAGE }).catch((error) => ({ error })) : { error: { code: "no_catalog" } };
  const { items = [], understood = [], not_understood = [], warnings = [], error } = reply;
  rows = [];
  fill($("picks"));
  append(items, reply.cursor);
  fill(
    $("understood"),
    example && row(element("p", { className: "title", dir: "auto" }, `More like “${example.title}”`), button("Back to all", "suggestions", () => moreLike(undefined))),
    understood.length > 0 && quiet(sentence(`Understood as: ${understood.map(({ text }) => text).join("; ")}`)),
    not_understood.length > 0 && quiet(`It did not understand “${not_understood.join("”, “")}”, and left that aside.`),
    warnings.map((text) => quiet(sentence(text))),
    items.length === 0 && paragraph(error ? explainError(error) : "Nothing is left that fits. Try asking for less."),
  );
}

function append(items, next) {
  const added = items.map((item) => new Suggestion(item, request, moreLike));
  rows.push(...added);
  $("picks").append(...added.map((shown) => shown.element));
  [cursor, $("more").hidden] = [next, !next];
  return added;
}

async function moreLike(item) {
  example = item;
  await suggest();
  $("wish").scrollIntoView();
  moveFocus($("understood"));
}

$("wish").onsubmit = (event) => {
  event.preventDefault();
  attempt(suggest);
};
$("facets").onchange = () => attempt(suggest);
$("more").onclick = action(async () => {
  const asked = request;
  const reply = await call("recommend", { ...request, count: PAGE, cursor });
  if (asked === request) moveFocus(append(reply.items, reply.cursor)[0]?.element);
});
