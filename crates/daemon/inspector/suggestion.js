// One suggested item: its reason, feedback that can be undone, and the causes behind it.

import { button } from "./actions.js";
import { call } from "./daemon.js";
import { element, fill, moveFocus, paragraph, quiet, row, setText, stack } from "./dom.js";
import { quoteEvents } from "./entry.js";
import { labelOf } from "./filters.js";
import { refresh } from "./status.js";
import { sentence, shorten } from "./words.js";

const FEEDBACK = [
  { action: "like", text: "Loved it", outcome: "You loved this." },
  { action: "dislike", text: "Not for me", outcome: "Noted. You will see less like this." },
  { action: "hide", text: "Hide", outcome: "Hidden." },
];

/** A row keeps its place whatever happens to its item, so that nothing moves under a finger. */
export class Suggestion {
  /** The feedback that was given here, with its event's id. */
  given;
  #isSending = false;

  /** `request` is what the item was suggested under, and `moreLike` asks for others like it. */
  constructor(item, request, moreLike) {
    Object.assign(this, { item, request, moreLike, reason: paragraph(item.reason), controls: row(), causes: stack() });
    this.causes.hidden = true;
    const facts = factsOf(item);
    this.element = element("li", { className: "pick" }, element("h3", { dir: "auto" }, item.title), facts && quiet(facts), this.reason, this.controls, this.causes);
    this.#offer();
  }

  /** Follows the memory. `now` is the item if it would still be suggested, as of when `given` was its feedback. */
  update(now, given) {
    if (given !== this.given || this.#isSending) return;
    // An item that was loved can be suggested again. Any other feedback has been taken back elsewhere.
    if (given && (!now || given.action === "like")) return;
    if (now?.reason !== this.reason.textContent) this.#hideCauses();
    if (!now && !this.isSettled) this.#settle("No longer suggested, since the memory has changed.");
    else if (now && this.isSettled) this.#offer();
    setText(this.reason, now?.reason ?? "");
  }

  get isSettled() {
    return this.element.classList.contains("settled");
  }

  #offer() {
    const { title } = this.item;
    this.why = Object.assign(button("Why?", title, () => this.#toggleCauses(), "plain"), { ariaExpanded: false });
    const feedback = FEEDBACK.map((kind) => button(kind.text, title, () => this.#give(kind)));
    this.given = undefined;
    this.element.classList.remove("settled");
    this.#setControls(feedback, button("More like this", title, () => this.moreLike(this.item), "plain"), this.why);
  }

  #settle(outcome, ...controls) {
    this.#hideCauses();
    this.element.style.minHeight = `${this.element.offsetHeight}px`;
    this.element.classList.add("settled");
    this.#setControls(element("p", { className: "outcome", role: "status" }, outcome), controls);
  }

  #setControls(...controls) {
    const hadFocus = this.controls.contains(document.activeElement);
    fill(this.controls, controls);
    if (hadFocus) moveFocus(this.element);
  }

  async #give(kind) {
    if (this.#isSending) return;
    this.#isSending = true;
    const { id } = await call("record", { item_id: this.item.item_id, action: kind.action }).finally(() => (this.#isSending = false));
    this.given = { ...kind, id };
    // The row itself says which one event this erases, so it does not ask again.
    const undo = async () => {
      await call("forget", { event: id });
      this.#offer();
      await refresh();
    };
    this.#settle(kind.outcome, button("Undo", this.item.title, undo));
    await refresh();
  }

  #hideCauses() {
    fill(this.causes);
    [this.causes.hidden, this.why.ariaExpanded] = [true, false];
  }

  async #toggleCauses() {
    if (!this.causes.hidden) return this.#hideCauses();
    const { instruction, filters, similar_to } = this.request;
    const { grounds } = await call("explain", { id: this.item.item_id, instruction, filters, similar_to });
    const side = (title, sign) => {
      const causes = grounds.filter(({ cause }) => Math.sign(cause.contribution) === sign);
      return causes.length > 0 && [element("h4", {}, title), causes.map(({ cause, events }) => [paragraph(sentence(cause.text)), quoteEvents(events.slice(-2))])];
    };
    const sides = [side("In its favour", 1), side("Against it", -1)];
    fill(this.causes, sides.some(Boolean) ? sides : quiet("Nothing that it knows of you speaks for this or against it."));
    [this.causes.hidden, this.why.ariaExpanded] = [false, true];
  }
}

/** The first few attributes, without outside ids, or a year that the title shows. */
function factsOf({ title, attributes }) {
  const isNews = ([name, value]) => !["imdb", "tmdb", "isbn"].includes(name) && !(name === "year" && title.includes(value));
  const worded = ([name, value]) => `${labelOf(name)}: ${typeof value === "boolean" ? (value ? "yes" : "no") : shorten(String(value), 60)}`;
  return Object.entries(attributes).filter(isNews).slice(0, 6).map(worded).join(" · ");
}
