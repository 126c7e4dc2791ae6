// One record in full: its text, what can be done to it, its revisions, evidence and links.

import { correct, done, forgetButton, markButton } from "./acts.js";
import { call } from "./api.js";
import { byline, card, cardsOf, openRecord, opening, wording } from "./cards.js";
import { openDialog } from "./dialogs.js";
import { fill, h, keepingFocus } from "./dom.js";
import { caption, moment, percent, spaced } from "./format.js";
import { icon } from "./icons.js";
import { link } from "./router.js";
import { badge, button, failed, section } from "./widgets.js";

const MOST_LINKS = 6;
const trail = []; // the records that were opened from one another; the last is shown
let drawer, back, latest;

export function watchForRecords() {
  addEventListener("openrecord", ({ detail: id }) => {
    if (!drawer?.open) open(id);
    if (trail.at(-1) !== id) trail.push(id);
    show({ isNew: true });
  });
  addEventListener("forgotten", ({ detail: ids }) => trail.some((id) => ids.includes(id)) && drawer.close());
  addEventListener("refresh", () => drawer?.open && show());
  addEventListener("hashchange", () => drawer?.close());
}

function open(id) {
  const retrace = () => trail.pop() && show({ isNew: true });
  const close = button(icon("close"), () => drawer.close(), { look: "bare", name: "Close" });
  back = button(icon("back"), retrace, { look: "bare", name: "Back" });
  back.hidden = true;
  trail.length = 0;
  drawer = openDialog(".drawer", "Memory", h("header", back, h("h2", "Memory"), close), h(".content"));
  drawer.addEventListener("click", (event) => event.target === drawer && drawer.close());
  // The card that opened it may have been drawn anew since.
  drawer.addEventListener("close", () => document.querySelector(`main [data-record="${id}"]`)?.focus());
}

async function show({ isNew = false } = {}) {
  const [content, turn] = [drawer.lastChild, (latest = Symbol())];
  const parts = await describe(trail.at(-1)).catch((error) => failed(error, show));
  if (turn !== latest) return;
  back.hidden = trail.length < 2;
  if (!isNew) return keepingFocus(content, () => fill(content, parts));
  fill(content, parts).scrollTop = 0;
  drawer.firstChild.lastChild.focus();
}

async function describe(id) {
  const revisions = await call("browse.revisions", { id });
  const record = revisions.find((each) => each.id === id);
  const related = [
    ["Evidence", record.evidence],
    ["Spoken against by", record.contradicted_by],
    ["In conflict with", record.conflicts_with],
  ].filter(([, ids]) => ids.length);
  const [neighbours, ...sections] = await Promise.all([
    record.state === "stored" ? call("graph.neighbours", { id }, record.project) : [],
    ...related.map(async ([title, ids]) => section(title, await cardsOf(ids))),
  ]);
  const told = new Set([...revisions.map((each) => each.id), ...related.flatMap(([, ids]) => ids)]);
  const linked = neighbours.filter((each) => !told.has(each.record.id) && told.add(each.record.id));
  const title = caption(record);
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
  const isReworded = record.trust !== "derived" && !["directive", "state"].includes(record.kind);
  const reword = () => correct(record, (newer) => openRecord(newer.id));
  const whileHolding = [
    isReworded && button("Correct", reword, { needs: "write" }),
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
