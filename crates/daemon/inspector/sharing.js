// The sharing screen: whether it is on, what would leave, and what has left.

import { button } from "./actions.js";
import { call, newestOnly } from "./daemon.js";
import { confirmed } from "./dialog.js";
import { $, bullets, element, paragraph, quiet, row, updateList } from "./dom.js";
import { refresh } from "./status.js";

const callNewest = newestOnly();

export async function update() {
  const sharing = await callNewest("sharing");
  updateList($("shared"), [sharing], () => "sharing", describe);
}

const card = (title, ...parts) => element("div", { className: "card" }, element("h3", {}, title), parts);
const notes = (units) => bullets(units.map((unit) => unit.sentence));

function describe({ mode, coordinator, preview, sent }) {
  const isOn = mode !== "off";
  return element("div", { className: "sharing" },
    element("div", { className: "card state-card" },
      paragraph(isOn ? "Sharing is on." : "Sharing is off.", "state"),
      paragraph(isOn ? `A few short notes go to ${coordinator}.` : "Nothing leaves this computer."),
      isOn && row(button("Turn off…", "sharing", turnOff))),
    card("What would leave", preview.length ? notes(preview) : quiet("Nothing.")),
    card("What has left", sent.length ? notes(sent) : quiet("Nothing.")),
  );
}

async function turnOff() {
  const consequences = paragraph("Nothing more will leave. What has left cannot be called back. Only the app that invited you can turn sharing on again.");
  if (!(await confirmed({ question: "Turn sharing off?", consequences, agree: "Turn it off", refuse: "Leave it on" }))) return undefined;
  await call("share");
  await refresh();
  return "Sharing is off.";
}
