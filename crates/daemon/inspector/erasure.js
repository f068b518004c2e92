// Erasing: the preview first, and then exactly what it said.

import { call } from "./daemon.js";
import { confirmed } from "./dialog.js";
import { bullets, element, paragraph, titled } from "./dom.js";
import { quoteEvents } from "./entry.js";
import { refresh } from "./status.js";
import { count, entries, sentence } from "./words.js";

/** What an erasure does to the beliefs, with protections first, and a sample of what it takes. */
export function describeErasure({ erased, samples, changes, kept, unblocked, warnings }) {
  const protections = changes.filter((change) => change.ends_protection).map((change) => change.before);
  const others = (isWanted, words) => changes.filter((change) => !change.ends_protection && isWanted(change)).map(words);
  const warning = `This ends ${count(protections.length, "protection")}, so what ${protections.length === 1 ? "it keeps" : "they keep"} out can be suggested again:`;
  return [
    protections.length > 0 && element("div", { className: "warning" }, element("strong", {}, warning), bullets(protections)),
    titled("It will no longer believe", others((it) => !it.after, (it) => it.before), "h3"),
    titled("It will believe instead", others((it) => it.after && it.after !== it.before, (it) => it.after + (it.before ? ` (now: ${it.before})` : "")), "h3"),
    titled("It will weigh these again", others((it) => it.after === it.before, (it) => it.before), "h3"),
    titled("It will still believe", kept, "h3"),
    unblocked.length > 0 && paragraph(`${count(unblocked.length, "item")} can be suggested again.`),
    warnings.map((text) => paragraph(sentence(text))),
    samples.length > 0 && element("h3", {}, samples.length < erased ? `${samples.length} of the ${entries(erased)}` : "What is erased"),
    quoteEvents(samples),
  ];
}

/** Previews the `forget` that `choice` makes, and carries it out if the user agrees. Gives a message if there is one. */
export async function erase(question, choice, agree = (erased) => `Forget ${entries(erased)}`) {
  for (let isStale = false; ; isStale = true) {
    const preview = await call("forget", { ...choice, dry_run: true });
    if (preview.erased === 0 && preview.unblocked.length === 0 && !choice.all) {
      return ["There is nothing like that to forget.", ...preview.kept.map((kept) => `A summary of a longer time stays: ${kept}.`)].join(" ");
    }
    const consequences = [
      isStale && paragraph("The memory changed meanwhile, so nothing was erased. This is what would happen now.", "warning"),
      paragraph(`This erases ${entries(preview.erased)} for good. It cannot be undone.`),
      describeErasure(preview),
    ];
    if (!(await confirmed({ question, consequences, agree: agree(preview.erased), refuse: "Cancel" }))) return;
    try {
      const { erased } = await call("forget", { ...choice, token: preview.token });
      await refresh();
      return `Erased ${entries(erased)}.`;
    } catch (error) {
      if (error.code !== "stale_preview") throw error;
    }
  }
}
