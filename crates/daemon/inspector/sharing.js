// The sharing screen: whether it is on, what would leave, what has left, who could see it, and the allowance.

import { button } from "./actions.js";
import { call, newestOnly } from "./daemon.js";
import { confirmed } from "./dialog.js";
import { $, bullets, element, paragraph, quiet, row, updateList } from "./dom.js";
import { refresh } from "./status.js";
import { count, day, sentence } from "./words.js";

const MODES = {
  concepts: "Now and then, a few short notes about the kinds of things that you choose leave this computer. They name no title.",
  items: "Now and then, a few short notes leave this computer. They can name titles that you chose.",
};
const OUTCOMES = {
  unconfirmed: "It may or may not have arrived",
  received: "It arrived",
  counted: "It was added to the totals",
  not_counted: "It was not used",
};

const callNewest = newestOnly();

/** Only a card whose words have changed is replaced, so that a sync does not disturb the reader of another. */
export async function update() {
  const sharing = await callNewest("sharing");
  const cards = [state, wouldLeave, hasLeft, whoCouldSee, allowance].map((part) => part(sharing, sharing.mode !== "off"));
  const texts = cards.map((made, at) => ({ at, text: made.textContent }));
  updateList($("shared"), texts, ({ at }) => at, ({ at }, earlier) => unfoldedAs(earlier, cards[at]));
}

function unfoldedAs(earlier, made) {
  const open = [...(earlier?.querySelectorAll("details[open] > summary") ?? [])].map((summary) => summary.textContent);
  for (const summary of made.querySelectorAll("summary")) summary.parentElement.open = open.includes(summary.textContent);
  return made;
}

const card = (title, ...parts) => element("div", { className: "card" }, element("h3", {}, title), parts);
const notes = (units) => bullets(units.map((unit) => unit.sentence));

function state({ mode }, isOn) {
  return element("div", { className: "card state-card" },
    paragraph(isOn ? "Sharing is on." : "Sharing is off.", "state"),
    paragraph(isOn ? `${MODES[mode]} Your messages and beliefs stay here.` : "Nothing is sent. It takes an invitation from an app to turn it on."),
    isOn && row(button("Turn off…", "sharing", turnOff)));
}

function wouldLeave({ preview, withheld, sensitive }, isOn) {
  const lead = !isOn ? "If you turned it on, notes like these would go:" : withheld ? "These notes are waiting:" : "The next upload is made from these notes, and nothing else:";
  return card("What would leave",
    isOn && withheld && paragraph(sentence(`Nothing is sent for now, because ${withheld.replaceAll("epoch", "round of sharing")}`)),
    preview.length > 0 ? [quiet(lead), notes(preview)] : !(isOn && withheld) && paragraph("Nothing. There is nothing new to tell."),
    sensitive.length > 0 && quiet(`Always held back: anything tagged “${sensitive.join("”, “")}”.`));
}

function hasLeft({ ledger, sent }) {
  if (ledger.length === 0) return card("What has left", paragraph("Nothing has ever left."));
  const uploads = ledger.map(({ at, units, outcome }) => `${day(at)}: ${count(units, "note")}. ${OUTCOMES[outcome]}.`).reverse();
  const folded = (title, list) => element("details", {}, element("summary", {}, title), list);
  return card("What has left",
    paragraph(`${count(ledger.length, "upload")} so far. What has left cannot be called back.`),
    uploads.length > 3 ? folded("Each upload", bullets(uploads)) : bullets(uploads),
    sent.length > 0 ? folded("The notes that they were made from", notes(sent.toReversed())) : quiet("The notes are no longer kept here, since you have erased something."));
}

function whoCouldSee({ visibility, coordinator, ledger }, isOn) {
  if (!isOn) return card("Who could see it", paragraph(ledger.length ? "Nobody sees anything new. Earlier uploads stay in the totals." : "Nobody."));
  return card("Who could see it",
    bullets(visibility),
    quiet(`Uploads go to ${coordinator}. The coordinator is the server that adds up everyone’s notes. A relay is a second server, run by someone else. Noise is randomness that hides any one person’s part.`));
}

function allowance({ budget, ledger }, isOn) {
  if (!isOn && ledger.length === 0) return card("Your privacy allowance", paragraph("None of it has been used."));
  const { kind, epsilon, spent, uploads_left, next_upload } = budget;
  if (kind === "unlimited") return card("Your privacy allowance", paragraph("There is no limit on how much your uploads can add up to reveal.", "warning"));
  const left = spent === null || !epsilon ? 0 : Math.max(0, 1 - spent / epsilon);
  const room = uploads_left ? `enough for ${count(uploads_left, "more upload")}` : "too little for another upload";
  return card("Your privacy allowance",
    paragraph(`${Math.floor(100 * left)}% is left, which is ${room}.${next_upload ? ` The next can go on ${day(next_upload)}.` : ""}`, "title"),
    element("progress", { value: left, ariaLabel: "The allowance that is left" }),
    paragraph(`Each upload could reveal a little about you, so together they have a limit. ${kind === "yearly" ? "What an upload uses comes back after a year." : "It does not renew."}`),
    quiet(`In figures, where a lower epsilon is more private: ${budget.sentence}`));
}

async function turnOff() {
  const consequences = paragraph("Nothing more will be sent. What has left cannot be called back. To turn sharing on again, you will need your invitation.");
  if (!(await confirmed({ question: "Turn sharing off?", consequences, agree: "Turn it off", refuse: "Leave it on" }))) return undefined;
  await call("share");
  await refresh();
  return "Sharing is off.";
}
