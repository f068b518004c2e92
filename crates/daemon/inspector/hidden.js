// The items that the user hid or disliked, and bringing them back.

import { action, button } from "./actions.js";
import { newestOnly } from "./daemon.js";
import { $, element, paragraph, quiet, setText, updateList } from "./dom.js";
import { erase } from "./erasure.js";
import { day, number } from "./words.js";

const PAGE = 25;

const [summary, list, more] = $("hidden").children;
const callNewest = newestOnly();
let count = PAGE;

export async function showHidden() {
  const { items, total } = await callNewest("hidden", { count });
  setText(summary, `Hidden and disliked (${total ? number(total) : "none"})`);
  updateList(list, items, (item) => item.item_id, hiddenRow);
  more.hidden = items.length === total;
}

function hiddenRow({ item_id, title, action, at }) {
  const bringBack = async () => (await erase(`Bring back “${title}”?`, { unhide: item_id }, () => "Bring it back")) && `“${title}” is no longer hidden.`;
  const about = element("div", {}, paragraph(title), quiet(`${action === "hide" ? "Hidden" : "Disliked"} on ${day(at)}`));
  return element("li", { className: "entry" }, about, button("Bring back…", title, bringBack));
}

more.onclick = action(() => {
  count += PAGE;
  return showHidden();
});
