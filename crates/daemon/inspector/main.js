// Starts the page, and shows the screen that the address names.
//
// A screen's module has `update`, which shows the memory as it is now. It may also have `open`,
// which is called instead when the user comes to the screen.

import * as about from "./about.js";
import { attempt, ignoreDoubleTaps } from "./actions.js";
import { takeKey } from "./daemon.js";
import { fill, moveFocus } from "./dom.js";
import * as importing from "./import.js";
import * as sharing from "./sharing.js";
import { follow, refresh } from "./status.js";
import * as suggestions from "./suggestions.js";
import * as timeline from "./timeline.js";

const SCREENS = new Map(Object.entries({ about, timeline, suggestions, import: importing, sharing }));

/** The name of the screen in view, and the promise of its first showing. */
let current, opened;

async function showScreen() {
  const name = SCREENS.has(location.hash.slice(1)) ? location.hash.slice(1) : "about";
  const [screen, earlier] = [SCREENS.get(name), current];
  if (name === earlier) {
    await opened.catch(() => {});
    return screen.update();
  }
  current = name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  for (const section of document.querySelectorAll("[data-screen]")) section.hidden = section.dataset.screen !== name;
  if (earlier) {
    emptyHiddenScreens();
    scrollTo(0, 0);
    moveFocus(document.querySelector(`[data-screen="${name}"] h2`));
  }
  opened = Promise.resolve((screen.open ?? screen.update)());
  await opened;
}

/** A screen that is out of view is not kept up to date, so it must not keep what may be erased. */
function emptyHiddenScreens() {
  document.querySelectorAll("[data-screen][hidden] :is(.rows, [data-from-memory]):not(:empty)").forEach((part) => fill(part));
}

// A reply can arrive after the user has left the screen that asked for it.
new MutationObserver(emptyHiddenScreens).observe(document.querySelector("main"), { childList: true, subtree: true });

// Another key may be another person's, so nothing that is on the page may stay.
onhashchange = () => (takeKey() ? location.reload() : current && attempt(showScreen));

takeKey();
ignoreDoubleTaps();
follow(showScreen);
attempt(refresh);
