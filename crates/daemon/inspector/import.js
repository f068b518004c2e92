// The import screen: taking in files, and how far the memory has caught up with them.

import { action, attempt } from "./actions.js";
import { $, setText } from "./dom.js";
import { ImportFile } from "./import-file.js";
import { status } from "./status.js";
import { count, entries } from "./words.js";

const files = new Set();
const ready = () => [...files].filter((file) => file.state === "ready");
/** The longest that the present backlog has been. */
let backlog = 0;

export function update() {
  const { unread, pending, unembedded, has_reader, paused } = status;
  if (!paused) files.forEach((file) => file.resume());
  const reading = has_reader
    ? "still to be read, newest first. You can search them already, and close this page."
    : "not been read by a language model, since none is at hand. You can search them, and plainly worded tastes and rules count already.";
  const lines = [
    unread > 0 && `${count(unread, "message")} ${has_reader ? (unread === 1 ? "is" : "are") : unread === 1 ? "has" : "have"} ${reading}`,
    unembedded > 0 && `${count(unembedded, "message")} can be found only by exact words so far.`,
    pending > 0 && `It has yet to learn from ${entries(pending)}.`,
  ];
  const [, words, bar] = $("backlog").children;
  setText(words, lines.filter(Boolean).join(" ") || "It has caught up with everything.");
  backlog = unread && Math.max(backlog, unread);
  Object.assign(bar, { hidden: !has_reader || !unread, max: backlog || 1, value: backlog - unread });
}

function showImportAll() {
  $("import-all").hidden = ready().length < 2;
  setText($("import-all"), `Import all ${ready().length} files`);
}

function add(chosen) {
  for (const file of chosen) {
    const remove = () => {
      files.delete(added);
      added.element.remove();
      showImportAll();
    };
    const added = new ImportFile(file, showImportAll, remove);
    files.add(added);
    $("files").append(added.element);
    attempt(() => added.preview());
  }
}

$("file").onchange = () => {
  add([...$("file").files]);
  $("file").value = "";
};
$("import-all").onclick = action(() => Promise.all(ready().map((file) => file.import())));

// A file can be dropped anywhere. Otherwise the browser would leave the page to show it.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    location.hash = "import";
    add([...event.dataTransfer.files]);
  });
}
