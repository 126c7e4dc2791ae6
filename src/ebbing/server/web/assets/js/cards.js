// A record as it appears in a list.

import { call } from "./api.js";
import { h } from "./dom.js";
import { ago, author, caption, moment } from "./format.js";
import { badge } from "./widgets.js";

const LEAD = 120; // characters shown before a passage that lies deep in a long text
const SHOWN = 700;
const MOST_FETCHED = 30;

export function openRecord(id) {
  dispatchEvent(new CustomEvent("openrecord", { detail: id }));
}

export const time = (at) => h("time", { datetime: at, title: moment(at) }, ago(at));

export function badges(record) {
  return [
    record.pinned && badge("pinned", "accent"),
    record.faded && badge("faded"),
    record.muted && badge("muted"),
    record.pending && badge("awaits approval", "warn"),
    record.valid_to && badge("replaced", "warn"),
    record.outdated.length && badge("partly replaced", "warn"),
    record.conflicts_with.length && badge("in conflict", "bad"),
    record.flagged && badge("tries to instruct", "bad"),
    record.state !== "stored" && badge(record.state),
  ];
}

export function byline(record) {
  const kind = record.kind !== "turn" && record.kind;
  const facts = [time(record.at), kind, record.location, record.project].filter(Boolean);
  return h(".byline", h("b", author(record)), facts.map((fact) => h("span", fact)), badges(record));
}

/** A record's text, with `span` marked and what was replaced struck out. Offsets count code points. */
export function wording(record, { span, whole = false } = {}) {
  const letters = [...record.text];
  const isPart = span && span[1] - span[0] < letters.length;
  const ranges = record.outdated.map((each) => [...each.span, "del"]);
  if (isPart) ranges.push([...span, "mark"]);
  let at = !whole && isPart && span[0] > 2 * LEAD ? span[0] - LEAD : 0;
  const end = whole ? letters.length : Math.min(letters.length, at + SHOWN);
  const take = (stop) => letters.slice(at, (at = Math.max(at, Math.min(stop, end)))).join("");
  const pieces = [at > 0 && "…"];
  for (const [start, stop, tag] of ranges.sort((one, other) => one[0] - other[0])) {
    const [before, within] = [take(start), take(stop)];
    pieces.push(before, within && h(tag, within));
  }
  pieces.push(take(end), end < letters.length && "…");
  return h(whole ? "p.wording" : "p.wording.clamped", { dir: "auto" }, pieces);
}

/** Make an element open a record, by a click or by Enter. */
export function opening(element, id) {
  element.tabIndex = 0;
  element.dataset.record = id;
  element.addEventListener("click", (event) => {
    const isControl = event.target.closest("a, button, input, label, details");
    const isOwn = isControl && element.contains(isControl);
    if (!isOwn && event.target.closest("[data-record]") === element && !String(getSelection())) {
      openRecord(id);
    }
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target !== element) return;
    event.preventDefault();
    openRecord(id);
  });
  return element;
}

/** `pick` is a checkbox for bulk acts, and `footer` whatever goes below the text. */
export function card(record, { span = record.span, pick, footer } = {}) {
  const title = caption(record);
  const body = [byline(record), title && h("h3", title), wording(record, { span }), footer];
  const element = h("article.card", pick, h(".body", body));
  element.classList.toggle("dim", Boolean(record.faded || record.valid_to));
  return opening(element, record.id);
}

/** Fetch some records, and resolve to their cards. */
export async function cardsOf(ids) {
  const found = await Promise.all(ids.slice(0, MOST_FETCHED).map((id) => call("get", { id })));
  const rest = ids.length - found.length;
  return h(".list", found.map((record) => card(record)), rest && h("p.quiet", `And ${rest} more.`));
}
