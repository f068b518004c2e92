// The screen about the user: their profile, a box to tell, a box to ask, and the beliefs.

import { action } from "./actions.js";
import { showBeliefs } from "./beliefs.js";
import { call, newestOnly } from "./daemon.js";
import { $, fill, paragraph, quiet, setText } from "./dom.js";
import { quoteRecalled } from "./entry.js";
import { refresh, status } from "./status.js";
import { sentence } from "./words.js";

const [callProfile, callRecall] = [newestOnly(), newestOnly()];
let question;
/** How many events there were when the user last told it something. */
let toldAt;

export async function update() {
  if (status.events !== toldAt) fill($("told"));
  const [profile] = await Promise.all([callProfile("profile"), showBeliefs(), showAnswer()]);
  setText($("profile"), profile.text);
}

/** The answer follows the memory, so that it never quotes what has been forgotten. */
async function showAnswer() {
  if (!question) return;
  const { memories } = await callRecall("recall", { question, all_projects: true });
  const answer = memories.length ? quoteRecalled(memories) : quiet("It knows nothing about that.");
  if (!answer.isEqualNode($("answer").firstChild)) fill($("answer"), answer);
}

$("tell").onsubmit = action(async () => {
  const { claims, warnings } = await call("tell", { text: $("tell-text").value });
  $("tell").reset();
  await refresh();
  toldAt = status.events;
  const kept = status.has_reader ? "Kept in your timeline. Anything that it learns from this will appear below shortly." : "Kept in your timeline, where you can search for it.";
  fill($("told"), claims.length ? paragraph(sentence(`Noted: ${claims.join("; ")}`)) : quiet(kept), warnings.map((text) => quiet(sentence(text))));
});

$("ask").onsubmit = action(() => {
  question = $("ask-text").value.trim();
  return showAnswer();
});
