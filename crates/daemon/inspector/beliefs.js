// The beliefs, in the groups that a person thinks in.

import { action } from "./actions.js";
import { beliefRow, isProtection, isTaste } from "./belief.js";
import { newestOnly } from "./daemon.js";
import { $, element, moveFocus, quiet, setText, updateList } from "./dom.js";
import { number } from "./words.js";

const SHOWN_AT_FIRST = 8;
const SHOWN_LATER = 100;

/** Two columns of groups: each one's name, what it holds, and what it says while it is empty. */
const GROUPS = [
  [
    ["About me", "What you have said about yourself.", "Nothing yet. Try telling it “I live in Leeds”."],
    ["People", "Those you have mentioned.", "Nobody yet. Try “My sister loves jazz”."],
    ["Tastes", "What you like, and what you don’t.", "Nothing yet. Try “I love westerns”, or import your history."],
  ],
  [
    ["Protections", "Allergies and firm rules. They hold until you end them.", "None yet. Try “Never show me horror”."],
    ["Instructions", "How you want an assistant to answer.", "None yet. How you want an assistant to answer will appear here."],
    ["Plans", "What is coming up.", "None yet. What is coming up will appear here."],
  ],
];

function groupOf(belief) {
  if (isProtection(belief)) return "Protections";
  if (belief.kind === "instruction") return "Instructions";
  if (belief.kind === "plan") return "Plans";
  if (belief.holder) return "People";
  return isTaste(belief) ? "Tastes" : "About me";
}

/** A list at the end of `parent` that starts short. Gives the function that shows beliefs in it. */
function growingList(parent, name, limit) {
  let all = [];
  const list = element("ul", { className: "rows", ariaLabel: name });
  const show = (beliefs) => {
    all = beliefs;
    updateList(list, all.slice(0, limit), (belief) => belief.id + belief.ended?.at, beliefRow);
    more.hidden = all.length <= limit;
    setText(more, `Show more (${number(all.length - list.children.length)} left)`);
  };
  const grow = () => {
    const first = limit;
    limit += SHOWN_LATER;
    show(all);
    moveFocus(list.children[first]);
  };
  const more = element("button", { type: "button", className: "plain", hidden: true, onclick: action(grow) });
  parent.append(list, more);
  return show;
}

const groups = new Map();
for (const column of GROUPS) {
  const cards = column.map(([name, about, empty]) => {
    const note = quiet("");
    const card = element("div", { className: "card group" }, element("h3", {}, name), note);
    // A protection is never out of sight.
    const show = growingList(card, name, name === "Protections" ? Infinity : SHOWN_AT_FIRST);
    groups.set(name, (beliefs) => {
      setText(note, beliefs.length ? about : empty);
      show(beliefs);
    });
    return card;
  });
  $("beliefs").append(element("div", {}, cards));
}
const showPast = growingList($("past"), "No longer believed", SHOWN_AT_FIRST);
const callNewest = newestOnly();

export async function showBeliefs() {
  const { beliefs } = await callNewest("beliefs", { history: true, all_projects: true });
  const held = Map.groupBy(beliefs.filter((belief) => !belief.ended), groupOf);
  held.get("People")?.sort((first, second) => first.holder.localeCompare(second.holder));
  groups.forEach((show, name) => show(held.get(name) ?? []));
  const past = beliefs.filter((belief) => belief.ended && belief.ended.why !== "merged").reverse();
  showPast(past);
  $("past").hidden = past.length === 0;
}
