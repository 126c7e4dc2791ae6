// One record in full: its text, what can be done to it, its revisions, evidence and links.

import { correct, done, forgetButton, markButton } from "./acts.js";
import { call } from "./api.js";
import { byline, card, cardsOf, openRecord, opening, wording } from "./cards.js";
import { openDialog } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { moment, percent, spaced } from "./format.js";
import { icon } from "./icons.js";
import { link } from "./router.js";
import { badge, button, failed, section } from "./widgets.js";

const MOST_LINKS = 6;
let drawer, shown, latest;

export function watchForRecords() {
  addEventListener("openrecord", (event) => show(event.detail));
  addEventListener("forgotten", (event) => event.detail.includes(shown) && drawer.close());
  addEventListener("refresh", () => drawer?.open && show(shown));
  addEventListener("hashchange", () => drawer?.close());
}

function open(id) {
  const close = button(icon("close"), () => drawer.close(), { look: "bare", name: "Close" });
  drawer = openDialog(".drawer", "Memory", h("header", h("h2", "Memory"), close), h(".content"));
  drawer.addEventListener("click", (event) => event.target === drawer && drawer.close());
  // The card that opened it may have been drawn anew since.
  drawer.addEventListener("close", () => document.querySelector(`[data-record="${id}"]`)?.focus());
}

async function show(id) {
  if (!drawer?.open) open(id);
  const [content, isOther, turn] = [drawer.lastChild, id !== shown, (latest = Symbol())];
  shown = id;
  const parts = await describe(id).catch((error) => failed(error, () => show(id)));
  if (turn !== latest) return;
  const hadFocus = content.contains(document.activeElement);
  fill(content, parts);
  if (hadFocus) drawer.querySelector("button").focus();
  if (isOther) content.scrollTop = 0;
}

async function describe(id) {
  const revisions = await call("browse.revisions", { id });
  const record = revisions.find((each) => each.id === id);
  const related = [
    ["Evidence", record.evidence],
    ["Spoken against by", record.contradicted_by],
    ["In conflict with", record.conflicts_with],
  ].filter(([, ids]) => ids.length);
  const [linked, ...sections] = await Promise.all([
    call("graph.neighbours", { id }, record.project),
    ...related.map(async ([title, ids]) => section(title, await cardsOf(ids))),
  ]);
  const title = [record.name, record.title].filter(Boolean).join(": ");
  return [
    h(".lead", byline(record), title && h("h3", title), wording(record, { whole: true })),
    acts(record),
    revisions.length > 1 && section("Revisions", timeline(revisions, id)),
    sections,
    section("Details", details(record)),
    linked.length && section("Linked", h(".list", linked.slice(0, MOST_LINKS).map(neighbour))),
  ];
}

function acts(record) {
  const ids = () => [record.id];
  const reinstate = () => call("reinstate", { id: record.id }).then(() => done("It holds again."));
  const whileHolding = [
    button("Correct", () => correct(record, (newer) => openRecord(newer.id)), { needs: "write" }),
    markButton(record.pinned ? "Unpin" : "Pin", ids),
    markButton(record.faded ? "Rescue" : "Fade", ids),
  ];
  return h(
    ".actions",
    record.state === "stored" &&
      (record.valid_to ? button("Reinstate", reinstate, { needs: "write" }) : whileHolding),
    forgetButton("Forget", () => ({ id: ids() })),
  );
}

function timeline(revisions, id) {
  const step = (record) => {
    const state = record.valid_to ? badge("replaced", "warn") : badge("holds", "accent");
    const when = h(".byline", h("span", moment(record.at)), state);
    const item = h("li", { "aria-current": record.id === id && "true" }, when, wording(record));
    return opening(item, record.id);
  };
  return h("ol.timeline", revisions.map(step).reverse());
}

function neighbour({ record, link: edge }) {
  return card(record, { footer: h(".byline", badge(spaced(edge.type))) });
}

function details(record) {
  const { conversation, source, project } = record;
  const browse = (text, options) => h("a", { href: link("browse", options) }, text);
  const rows = [
    ["Said", moment(record.at)],
    ["Held until", record.valid_to && moment(record.valid_to)],
    ["Project", project ? browse(project, { project }) : "Every project"],
    ["Conversation", conversation && browse("Read all of it", { conversation })],
    ["Source", record.kind === "document" ? browse(source, { document: source }) : source],
    ["Trust", record.trust],
    ["Confidence", percent(record.confidence)],
    ["Times seen", record.times_seen > 1 && String(record.times_seen)],
    ["Tags", record.tags.join(", ")],
    ["Expires", record.expires_at && moment(record.expires_at)],
    ["Id", h("code", record.id)],
  ].filter(([, value]) => value);
  return h("dl.pairs", rows.map(([name, value]) => [h("dt", name), h("dd", value)]));
}
