// Numbers, dates and errors in plain words.

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const entries = (value) => count(value, "entry", "entries");

export const capital = (text) => text.replace(/^./u, (letter) => letter.toUpperCase());
export const sentence = (text) => capital(text) + (/[.!?…]”?$/.test(text) ? "" : ".");

/** The start of a long text. */
export function shorten(text, length) {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed().replace(/\uFFFD$/, "").trimEnd()}…`;
}

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const day = (time) => DAY.format(new Date(time));
export const moment = (time) => MOMENT.format(new Date(time));

const NO_KEY = "This page needs its key. Run “nearlore inspect” and open the link that it prints.";
const UNUSABLE = "The memory cannot be opened. Run “nearlore doctor” to see why.";

/** For the errors whose own message is meant for a programmer. */
const ERRORS = {
  unauthorized: NO_KEY,
  forbidden: NO_KEY,
  offline: "nearlore is not running. Run “nearlore inspect” to start it again.",
  setup: UNUSABLE,
  wrong_key: UNUSABLE,
  damaged: "The memory’s file was damaged. Run “nearlore doctor” to see what was saved.",
  paused: "The memory is paused, so nothing was added. Resume it first.",
  not_found: "That is no longer in the memory.",
  no_catalog: "There is nothing to suggest yet. Import a history, and it will have something to choose from.",
  not_a_history:
    "This looks like a catalogue: a list of things on offer, and not of what you have done. None of it was added to your history. " +
    "To get suggestions from it, run “nearlore catalog import” on it.",
};

export const explainError = (error) => ERRORS[error.code] ?? sentence(error.message);
