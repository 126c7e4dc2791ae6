// The log of changes: what differs since any of them, and reverting.

import { done } from "../acts.js";
import { call, refusal } from "../api.js";
import { opening, time } from "../cards.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { capital, caption, clipped, counted, number, spaced } from "../format.js";
import { paged } from "../paging.js";
import { go, link } from "../router.js";
import { badge, button, empty, heading, locked, section } from "../widgets.js";

const FOR_GOOD = ["forget", "expire"];
const ON_CHANGES = ["revert", "merge", "drop"];
const MOST_DIFFERENCES = 500;
const REVERTING = { needs: "write", spans: true };

export async function log({ since, until }) {
  const refused = refusal({ spans: true });
  if (refused) return [heading("Log"), locked(refused)];
  if (since) return diff(since, until);
  const list = await paged("history.log", {}, (some) => some.map(entry), { selector: "ol.changes" });
  const compare = () =>
    ask({
      title: "What changed since…",
      fields: [{ name: "since", label: "Point", hint: "A tag, a change's id, a date, or “yesterday”." }],
      verb: "Compare",
      submit: (point) => call("history.diff", { ...point, limit: 1 }).then(() => go("log", point)),
    });
  return [
    heading("Log", "Every change, in all projects. Reverting only hides.", list && button("Compare", compare)),
    list ?? empty("log", "Nothing has happened yet", "Each write appears here, and can be reverted."),
  ];
}

function effects(some, count, { opens = true, whole } = {}) {
  const row = ({ what, record }) => {
    const text = clipped([caption(record), record.text].filter(Boolean).join(": "), 200);
    const item = h("li", badge(what, what === "added" ? "accent" : "grey"), h("span", { dir: "auto" }, text));
    return opens ? opening(item, record.id) : item;
  };
  const more = `and ${number(count - some.length)} more`;
  const rest = count > some.length && h("li.quiet", whole ? h("a", { href: whole }, more) : more);
  return h("ul.effects", some.map(row), rest);
}

function entry(change) {
  const facts = [time(change.at), change.actor, change.note].filter(Boolean);
  const title = h("b", capital(spaced(change.operation)));
  const justBefore = new Date(Date.parse(change.at) - 1).toISOString();
  const didSomething = change.count || ON_CHANGES.includes(change.operation);
  const canRevert = !change.reverted && didSomething && !FOR_GOOD.includes(change.operation);
  return h(
    change.reverted ? "li.reverted" : "li",
    h(
      "header",
      h(".byline", title, facts.map((fact) => h("span", fact)), change.reverted && badge("reverted", "warn")),
      h(
        ".actions",
        button("Diff since", () => go("log", { since: change.id }), { look: "link" }),
        canRevert && button("Revert", () => revert({ id: change.id }), { look: "link", ...REVERTING }),
      ),
    ),
    effects(change.effects, change.count, { whole: link("log", { since: justBefore, until: change.id }) }),
  );
}

function sides(found, titles, options) {
  const side = (title, some, count) => count && section(title, effects(some, count, options));
  return [side(titles[0], found.done, found.done_count), side(titles[1], found.undone, found.undone_count)];
}

async function diff(since, until) {
  const found = await call("history.diff", { since, until, limit: MOST_DIFFERENCES });
  const count = found.done_count + found.undone_count;
  const named = (point) => (/^[0-9a-f]{32}$/.test(point) ? `the change ${point.slice(0, 8)}` : point);
  const about = `${counted(count, "difference")} ${until ? `in ${named(until)}` : `since ${named(since)}`}.`;
  const back = count && !until && button("Revert all of this", () => revert({ to: since }), REVERTING);
  return [
    heading("Diff", about, button("Back to the log", () => go("log")), back),
    count ? sides(found, ["Done", "Undone"]) : empty("log", "No difference", "Nothing has changed since then."),
  ];
}

async function revert(args) {
  const would = await call("history.revert", { ...args, dry_run: true });
  return ask({
    title: args.id ? "Revert this change?" : "Go back to that point?",
    body: [
      h("p.quiet", "Nothing is destroyed, and a revert can itself be reverted."),
      sides(would, ["Comes back", "Is undone"], { opens: false }),
    ],
    verb: "Revert",
    submit: () => call("history.revert", args).then(() => done("Reverted.")),
  });
}
