// The filters on suggestions: one control for each thing that the catalogue's items can be told apart by.

import { call } from "./daemon.js";
import { $, element, select, setText, updateList } from "./dom.js";
import { capital } from "./words.js";

/** A list of more values than this may be cut short, so any text can be typed too. */
const LISTED = 99;

/** The filter that each control stands for, given its value. */
const filterOf = new WeakMap();
/** What the user has chosen in each control. It outlasts the controls, which go when the screen is left. */
const chosen = new Map();
/** A name or a value as a filter takes it, whatever signs it holds. */
const quote = (text) => `"${text.replace(/["\\]/g, "\\$&")}"`;

export const labelOf = (name) => (name === "tag" ? "Kind" : capital(name.replaceAll("_", " ")));

export async function showFilters() {
  const controls = (await call("facets")).facets.flatMap((facet) => {
    if (facet.is_flag) return [{ ...facet, sign: "=" }];
    if (facet.least !== facet.most) return [{ ...facet, sign: ">=" }, { ...facet, sign: "<=" }];
    return facet.values.length > 1 ? [{ ...facet, sign: "=" }] : [];
  });
  updateList($("facets"), controls, ({ name, sign }) => sign + name, control);
  $("filters").hidden = controls.length === 0;
}

let lists = 0;

function control({ name, sign, is_flag, least, most, values }) {
  const words = labelOf(name);
  const choices = is_flag ? [["true", "Yes"], ["false", "No"]] : values.toSorted().map((value) => [value, capital(value)]);
  let input, label;
  if (sign !== "=") {
    input = element("input", { type: "number", step: "any", placeholder: sign === ">=" ? least : most });
    label = element("label", {}, `${words}, ${sign === ">=" ? "from" : "up to"}`, input);
  } else if (choices.length <= LISTED) {
    ({ input, label } = select(words, [["", "Any"], ...choices]));
  } else {
    const list = element("datalist", { id: `values-${lists++}` }, values.map((value) => element("option", { value })));
    input = element("input", { placeholder: "Any", autocomplete: "off" });
    input.setAttribute("list", list.id);
    label = element("label", {}, words, input, list);
  }
  input.value = chosen.get(sign + name) ?? "";
  input.oninput = () => chosen.set(sign + name, input.value);
  filterOf.set(input, (value) => quote(name) + sign + quote(value));
  return label;
}

/** The filters that are set. Their number shows even while they are folded away. */
export function chosenFilters() {
  const set = [...$("facets").querySelectorAll("input, select")].filter((input) => input.value.trim());
  setText($("filters").firstElementChild, set.length ? `Filters (${set.length} set)` : "Filters");
  return set.map((input) => filterOf.get(input)(input.value.trim()));
}
