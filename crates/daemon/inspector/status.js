// Whose memory this is and its state, kept up to date whoever changes it.

import { action } from "./actions.js";
import { call, changes, newestOnly } from "./daemon.js";
import { $, setText } from "./dom.js";
import { count, entries, explainError } from "./words.js";

const LOOK_EVERY_MS = 1000;
/** The reader works for long stretches, which end with one change. So a backlog is counted this often. */
const BACKLOG_EVERY_MS = 5000;

/** The reply to the last `status`. */
export let status;

const callNewest = newestOnly();
let [revision, refreshedAt, refreshScreen] = [undefined, 0, () => {}];

/** Shows the memory as it is now. */
export async function refresh() {
  try {
    const now = await changes();
    status = await callNewest("status");
    [revision, refreshedAt] = [now.revision, Date.now()];
  } catch (error) {
    return showTrouble(error);
  }
  showStatus();
  await refreshScreen();
}

/** Calls `onChange` at each refresh, and refreshes whenever the memory changes while the page is in view. */
export function follow(onChange) {
  refreshScreen = onChange;
  const look = async () => {
    const isReading = status?.has_reader && status.unread > 0 && Date.now() - refreshedAt > BACKLOG_EVERY_MS;
    try {
      const now = !document.hidden && (await changes());
      // Counting between the batches of an import would load the whole history each time.
      if (now && now.importing === null && (isReading || now.revision !== revision)) await refresh();
    } catch (error) {
      showTrouble(error);
    }
    setTimeout(look, LOOK_EVERY_MS);
  };
  setTimeout(look, LOOK_EVERY_MS);
}

function showStatus() {
  const { user, events, paused, unread, has_reader } = status;
  const whose = user === "default" ? "Your memory" : `${user}’s memory`;
  const reading = has_reader && unread > 0 ? ` · ${count(unread, "message")} still to read` : "";
  document.title = `${whose} · nearlore`;
  setText($("whose"), whose);
  setText($("summary"), `${entries(events)}, kept on this computer${user === "default" ? " for the default user" : ""}${reading}`);
  setText($("pause"), paused ? "Resume" : "Pause");
  setText($("paused"), paused ? "Paused. Nothing new is remembered until you resume. You can still look, correct and forget." : "");
  setText($("trouble"), "");
  $("pause").classList.toggle("primary", paused);
  setLocked(false);
}

function showTrouble(error) {
  revision = undefined;
  setText($("trouble"), explainError(error));
  if (["unauthorized", "forbidden"].includes(error.code)) setLocked(true);
}

function setLocked(isLocked) {
  for (const part of document.querySelectorAll("main, nav, #pause")) part.hidden = isLocked;
}

$("pause").onclick = action(async () => {
  await call("pause", { paused: !status.paused });
  await refresh();
});
