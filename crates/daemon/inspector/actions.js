// Running what the user asks for: once, with a sign that the page is busy, and with its outcome shown.

import { $, element, keepFocus, setText } from "./dom.js";
import { explainError } from "./words.js";

/** Quicker work than this shows no sign, which would only flicker. */
const BUSY_AFTER_MS = 200;
const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PIXELS = 32;

let noticeTimer;

/** Shows a message for long enough to read it. */
export function notify(text, isProblem = false) {
  Object.assign($("notice"), { textContent: text, className: isProblem ? "problem" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").textContent = ""), 4000 + 70 * text.length);
}

let running = 0;
let busyTimer;

function setRunning(change) {
  running += change;
  const isBusy = running > 0;
  if (isBusy === (document.body.ariaBusy === "true")) return;
  document.body.ariaBusy = isBusy;
  clearTimeout(busyTimer);
  if (isBusy) busyTimer = setTimeout(() => setText($("busy"), "Working…"), BUSY_AFTER_MS);
  else setText($("busy"), "");
}

/** Runs `work` with the page marked as busy, and shows the message that it returns or the error that it throws. */
export async function attempt(work) {
  setRunning(1);
  try {
    const message = await work();
    if (typeof message === "string") notify(message);
  } catch (error) {
    notify(explainError(error), true);
    if (!error.code) reportError(error);
  } finally {
    setRunning(-1);
  }
}

/** Waits for the user's answer, during which the page is not busy. */
export async function awaitUser(answer) {
  setRunning(-1);
  return answer.finally(() => setRunning(1));
}

/** A handler for a button or a form. The control is out of use until `work` is done. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    if (control.ariaDisabled === "true") return;
    // A control that is `disabled` would lose the keyboard's place.
    control.ariaDisabled = true;
    setText($("notice"), "");
    const hadFocus = document.activeElement === control;
    await attempt(work);
    control.ariaDisabled = null;
    if (hadFocus) keepFocus();
  };
}

/** A button. `about` tells it from its like for someone who cannot see the row that it is in. */
export function button(text, about, work, className = "") {
  return element("button", { type: "button", className, ariaLabel: `${text}: ${about}`, onclick: action(work) }, text);
}

/** The first tap can change what lies under the finger, so the second is dropped. So are the repeats of a held Enter. */
export function ignoreDoubleTaps() {
  let last = { timeStamp: -Infinity };
  const drop = (event) => {
    event.preventDefault();
    event.stopPropagation();
  };
  const isControl = (event) => event.target.closest("button, summary");
  const onClick = (event) => {
    if (event.detail === 0 || !isControl(event)) return;
    const distance = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY);
    if (event.timeStamp - last.timeStamp < DOUBLE_TAP_MS && distance < DOUBLE_TAP_PIXELS) drop(event);
    else last = event;
  };
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && drop(event), { capture: true });
}
