// Records in order of time, narrowed by the address's options.

import { forgetButton } from "../acts.js";
import { call, reach } from "../api.js";
import { card } from "../cards.js";
import { h, select } from "../dom.js";
import { capital, counted, day, fileName } from "../format.js";
import { growth } from "../growth.js";
import { paged } from "../paging.js";
import { go, link } from "../router.js";
import { selection } from "../selection.js";
import { button, empty } from "../widgets.js";

const OPTIONS = ["topic", "conversation", "document", "project", "global", "kind", "only", "since", "until"];
const STATES = ["holding", "replaced", "pinned", "faded"];

export async function listing(given) {
  const options = Object.fromEntries(OPTIONS.filter((n) => given[n]).map((n) => [n, given[n]]));
  const { global, ...narrowing } = options;
  const { topic, conversation, document, project, kind } = narrowing;
  const isStory = Boolean(conversation || document);
  const scope = { faded: true, project, ...(!global && reach()) };
  const where = global ? null : undefined; // outside any project, or in the chosen one
  const args = { ...scope, ...narrowing, order: isStory ? "oldest" : "newest" };
  const { bar, pick } = selection();
  let lastDay;

  function draw(record) {
    const [before, own] = [lastDay, (lastDay = day(record.at, "full"))];
    return [own !== before && h("h2.day", own), card(record, { pick: pick(record) })];
  }

  const [list, title, kinds, days] = await Promise.all([
    paged("browse.records", args, (some) => some.map(draw), { project: where }),
    subject(options),
    call("browse.counts", { by: "kind", ...scope }, where),
    isStory || topic ? [] : call("browse.counts", { kind, ...scope }, where),
  ]);
  const nothing = Object.keys(options).length
    ? empty("browse", "Nothing fits", "No memory meets all of these.", button("Show all", () => go("browse")))
    : empty("waves", "Nothing is stored yet", "Add a note under Search, or drop a file here.");
  return [title, growth(days, options), kinds.length && filters(options, kinds), list ?? nothing, bar];
}

async function subject({ topic, conversation, document, project, global }) {
  const line = (title, about, ...acts) =>
    h(".subject", h("div", h("h2", title), about && h("p.quiet", about)), h(".actions", acts));
  if (topic) {
    const [{ name, size }] = (await call("browse.graph", { topic, limit: 1, ...reach() })).topics;
    return line(name, counted(size, "memory"), button("See its graph", () => go("graph", { topic })));
  }
  if (conversation) {
    const all = () => ({ conversation, all_projects: true });
    return line("A conversation", conversation, forgetButton("Forget this conversation", all));
  }
  if (document) return line(fileName(document), document);
  if (global) return line("Global", "Seen from every project");
  return project && line(project, "A project", forgetButton("Forget all of it", () => ({ project })));
}

function filters(options, kinds) {
  const set = (name) => (value) => go("browse", { ...options, [name]: value });
  const choice = (label, name, any, values) =>
    select(label, [["", any], ...values.map((v) => [v, capital(v)])], options[name] ?? "", set(name));

  function date(label, name) {
    const input = h("input", { type: "date", value: options[name], "aria-label": label });
    // A year that is still being typed is a valid date too.
    input.addEventListener("change", () => input.value.startsWith("0") || set(name)(input.value));
    return h("label", label, input);
  }

  return h(
    ".filters",
    choice("Kind", "kind", "Any kind", kinds.map((each) => each.value)),
    choice("State", "only", "Any state", STATES),
    date("From", "since"),
    date("To", "until"),
    Object.keys(options).length && h("a", { href: link("browse") }, "Clear"),
  );
}
