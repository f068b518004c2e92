// Asking before something that cannot be undone.

import { awaitUser } from "./actions.js";
import { $, fill } from "./dom.js";

/** Shows a question and what follows from it, and says whether the user agrees. */
export function confirmed({ question, consequences, agree, refuse }) {
  const dialog = $("dialog");
  // An earlier question is still waiting, and its answer must not be taken for this one's.
  if (dialog.open) return Promise.resolve(false);
  $("question").textContent = question;
  fill($("consequences"), consequences);
  Object.assign($("agree"), { textContent: agree, onclick: () => dialog.close("yes") });
  Object.assign($("refuse"), { textContent: refuse, onclick: () => dialog.close() });
  dialog.returnValue = "";
  dialog.showModal();
  const answer = new Promise((resolve) => {
    dialog.onclose = () => {
      // They may quote what is about to be erased.
      [$("question"), $("consequences")].forEach((part) => fill(part));
      resolve(dialog.returnValue === "yes");
    };
  });
  return awaitUser(answer);
}
