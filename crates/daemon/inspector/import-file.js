// One file on its way in: its preview, any question about it, its progress and its outcome.

import { action, attempt, button } from "./actions.js";
import { call, changes } from "./daemon.js";
import { confirmed } from "./dialog.js";
import { element, fill, keepFocus, paragraph, quiet, row, select, stack } from "./dom.js";
import { describeErasure } from "./erasure.js";
import { describeImport, kindOf } from "./import-report.js";
import { refresh } from "./status.js";
import { entries, explainError } from "./words.js";

const MAX_BYTES = 256 << 20;
const PROGRESS_EVERY_MS = 400;

/** By the request's field, or for `columns` by what the column holds. */
const QUESTIONS = {
  date_order: "Which comes first in this file’s dates?",
  profile: "This file holds several people. Which is you?",
  action: "What does this file list?",
  title: "Which column holds the titles?",
  timestamp: "Which column says when you did it?",
  rating_scale: "What is the best possible rating?",
};
const ANSWERS = {
  date_order: { "day-first": "The day, as in 31/12", "month-first": "The month, as in 12/31" },
  action: { finish: "What I have watched, read or heard", wish: "What I want to try" },
};

/** Files are sent one at a time, since each is held in memory several times over. */
let queue = Promise.resolve();

export class ImportFile {
  /** "waiting", "ready", "paused", "stopped" or "done". */
  state = "waiting";
  /** The user's answers, as fields of the request. */
  #answers = {};
  #report;

  /** `onChange` is called whenever its state changes, and `onRemove` when the user takes it away. */
  constructor(file, onChange, onRemove) {
    Object.assign(this, { file, onChange, kind: quiet(""), body: Object.assign(stack(), { role: "status" }), controls: row() });
    this.remove = (text) => button(text, file.name, onRemove);
    const heading = element("div", {}, element("h3", { dir: "auto" }, file.name), this.kind);
    this.element = element("li", { className: "card stack" }, heading, this.body, this.controls);
  }

  preview() {
    return this.#inTurn(async () => {
      this.#showPreview(await this.#send("Looking at the file…", { dry_run: true }));
    });
  }

  import() {
    if (this.state !== "ready") return undefined;
    return this.#inTurn(async () => {
      // What a copy erases depends on all that has come in since its preview.
      const preview = this.#report.kind === "nearlore" ? await this.#send("Checking the file again…", { dry_run: true }) : this.#report;
      if (preview.erasure) {
        this.#showPreview(preview);
        const consequences = [paragraph(`This erases ${entries(preview.erased)} for good. It cannot be undone.`), describeErasure(preview.erasure)];
        const question = `Import “${this.file.name}”, and forget what the other computer has forgotten?`;
        if (!(await confirmed({ question, consequences, agree: `Import and erase ${entries(preview.erased)}`, refuse: "Cancel" }))) return;
      }
      const report = await this.#send("Importing…", { token: preview.erasure?.token });
      this.#show("done", describeImport(report, false), this.remove("Done"));
      await refresh();
    });
  }

  #inTurn(work) {
    this.#show("waiting", quiet("Waiting for its turn…"));
    queue = queue.then(work).catch((error) => this.#showFailure(error));
    return queue;
  }

  async #send(doing, fields) {
    if (this.file.size > MAX_BYTES) throw new Error("the file is over the limit of 256 MiB");
    const bar = element("progress", { ariaLabel: `${doing} ${this.file.name}` });
    this.#show("waiting", [paragraph(doing), bar]);
    const setShare = (share) => (share === null || share >= 1 ? bar.removeAttribute("value") : (bar.value = share));
    const request = { file: await base64(this.file), name: this.file.name, ...this.#answers, ...fields };
    let timer;
    const onSent = (share) => {
      setShare(share);
      if (share >= 1) timer ??= setInterval(() => changes().then(({ importing }) => setShare(importing), () => {}), PROGRESS_EVERY_MS);
    };
    return call("import", request, onSent).finally(() => clearInterval(timer));
  }

  #showPreview(report) {
    this.#report = report;
    this.kind.textContent = kindOf(report);
    const hasWork = report.events + report.erased > 0 || (report.kind === "nearlore" && report.already_known > 0);
    const start = hasWork && button(report.erased ? "Import…" : "Import", this.file.name, () => this.import(), "primary");
    const revive = report.revivable > 0 && button("Include what I erased", this.file.name, () => this.#answer({ revive: true }));
    const shortens = report.notes.some((note) => note.endsWith("name the title column"));
    const whole = shortens && button("Keep each title whole", this.file.name, () => this.#answer({ columns: ["title=Title"] }));
    this.#show(hasWork ? "ready" : "stopped", [describeImport(report, true), report.kind === "plain" && this.#options()], start, revive, whole, this.remove("Remove"));
  }

  /** What a table may leave unsaid, and the user can set right. */
  #options() {
    const scales = [5, 10, 100].map((best) => [best, `${best}`]);
    const choices = [["action", Object.entries(ANSWERS.action), String], ["rating_scale", scales, Number]].map(([field, options, read]) => {
      const { input, label } = select(QUESTIONS[field], [["", "As the file suggests"], ...options]);
      input.value = this.#answers[field] ?? "";
      return { label, answer: () => [field, input.value ? read(input.value) : undefined] };
    });
    const form = this.#form(choices.map(({ label }) => label), "Look again", () => Object.fromEntries(choices.map(({ answer }) => answer())));
    return element("details", {}, element("summary", { className: "quiet" }, "Not right? Say how to read it"), form);
  }

  #showFailure(error) {
    const { field, choices } = error.missing ?? {};
    if (!choices?.length) {
      const isFinal = ["bad_file", "not_a_history", "too_large", "paused", undefined].includes(error.code);
      const again = !isFinal && button("Try again", this.file.name, () => this.preview());
      const insist = error.code === "not_a_history" && button("It is my own history", this.file.name, () => this.#answer({ action: "finish" }));
      return this.#show(error.code === "paused" ? "paused" : "stopped", paragraph(explainError(error), "problem"), again, insist, this.remove("Remove"));
    }
    const isColumn = field === "columns";
    const words = (choice) => (isColumn ? choice.replace(/^\w+=/, "") : (ANSWERS[field]?.[choice] ?? choice));
    const { input, label } = select(QUESTIONS[isColumn ? choices[0].split("=")[0] : field], [["", "Choose…"], ...choices.map((choice) => [choice, words(choice)])]);
    input.required = true;
    const answer = () => ({ [field]: isColumn ? [...(this.#answers.columns ?? []), input.value] : input.value });
    return this.#show("stopped", this.#form([label], "Go on", answer), this.remove("Remove"));
  }

  #form(labels, text, answers) {
    return element("form", { className: "stack question", onsubmit: action(() => this.#answer(answers())) }, labels, row(element("button", { className: "primary" }, text)));
  }

  #answer(answers) {
    Object.assign(this.#answers, answers);
    return this.preview();
  }

  #show(state, body, ...controls) {
    const hadFocus = this.element.contains(document.activeElement);
    this.state = state;
    fill(this.body, body);
    fill(this.controls, controls);
    if (hadFocus) keepFocus(this.element);
    this.onChange();
  }

  /** A file that a pause kept out is looked at again once that is over. */
  resume() {
    if (this.state === "paused") attempt(() => this.preview());
  }
}

function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("it cannot be read. If it is a folder, make a ZIP of it first"));
    reader.readAsDataURL(file);
  });
}
