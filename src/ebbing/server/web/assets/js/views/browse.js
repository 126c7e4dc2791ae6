// Browsing: by time, or through the shelves of topics, conversations, documents, projects and kinds.

import { forgetButton, sleepButton } from "../acts.js";
import { call, reach } from "../api.js";
import { time } from "../cards.js";
import { h } from "../dom.js";
import { capital, clipped, counted, fileName } from "../format.js";
import { paged } from "../paging.js";
import { link } from "../router.js";
import { uploadButton } from "../uploads.js";
import { badge, empty, heading, meter, tabs } from "../widgets.js";
import { listing } from "./listing.js";

const SHELVES = { topics, conversations, documents, projects, kinds };
const TILES = { selector: ".tiles" };
const SHELF_OF = {
  topic: "topics",
  conversation: "conversations",
  document: "documents",
  project: "projects",
  global: "projects",
};

export async function browse({ by, ...options }) {
  const shelf = Object.hasOwn(SHELVES, by) && by;
  const within = Object.keys(SHELF_OF).find((name) => options[name]);
  const current = shelf || SHELF_OF[within] || "time";
  const tab = (name) => [capital(name), link("browse", { by: name }), name === current];
  return [
    heading("Browse", "Look through what is stored, and tidy it.", uploadButton()),
    tabs("Browse by", ["time", ...Object.keys(SHELVES)].map(tab)),
    await (shelf ? SHELVES[shelf]() : listing(options)),
  ];
}

function tile(options, title, facts, ...more) {
  const byline = h(".byline", facts.filter(Boolean).map((fact) => h("span", fact)));
  const name = h("h3", { dir: "auto" }, h("a", { href: link("browse", options) }, title));
  return h(".tile", name, byline, more);
}

async function topics() {
  const draw = (topic) =>
    tile(
      { topic: topic.id },
      topic.name,
      [counted(topic.size, "memory"), time(topic.last_at), topic.project],
      h("p.quiet.clamped", topic.digest ?? topic.summary.join(" · ")),
    );
  const advice = "Sleep gathers memories into topics, once three are about one thing.";
  const list = await paged("topics.all", reach(), (some) => some.map(draw), TILES);
  return list ?? empty("graph", "No topics yet", advice, sleepButton());
}

async function conversations() {
  const draw = ({ id, opening, records, last_at }) =>
    tile({ conversation: id }, clipped(opening.text, 140), [
      counted(records, "turn"),
      time(last_at),
      opening.agent,
      opening.project,
    ]);
  const advice = "`ebbing setup` connects your assistants, and `ebbing import` brings in the past.";
  const list = await paged("browse.conversations", reach(), (some) => some.map(draw));
  return list ?? empty("waves", "No conversations yet", advice);
}

async function documents() {
  const draw = ({ source, project, passages, faded, at }) =>
    tile(
      { document: source, project },
      fileName(source),
      [counted(passages, "passage"), time(at), project, faded === passages && badge("faded")],
      h("p.quiet", source),
      h(".actions", forgetButton("Forget", () => ({ source }), { operation: "documents.forget", project })),
    );
  const advice = "Drop files anywhere on this page. For whole folders, run `ebbing ingest FOLDER`.";
  const list = await paged("documents.all", reach(), (some) => some.map(draw), TILES);
  return list ?? empty("upload", "No documents yet", advice);
}

async function shares(by, args) {
  const counts = await call("browse.counts", { by, ...args });
  const draw = ({ value, records }) => {
    const [size, bar] = [counted(records, "memory"), meter(records / counts[0].records)];
    if (value) return tile({ [by]: value }, by === "kind" ? capital(value) : value, [size], bar);
    return tile({ global: 1 }, "Global", [size, "seen from every project"], bar);
  };
  if (counts.length) return h(".tiles", counts.map(draw));
  return empty("browse", "Nothing is stored yet", `Each ${by} appears here with its first memory.`);
}

function projects() {
  return shares("project", { all_projects: true });
}

function kinds() {
  return shares("kind", reach());
}
