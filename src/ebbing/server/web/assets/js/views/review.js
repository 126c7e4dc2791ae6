// What Ebbing would not decide by itself.

import { done } from "../acts.js";
import { call, reach, refusal } from "../api.js";
import { card } from "../cards.js";
import { h } from "../dom.js";
import { button, empty, heading, section } from "../widgets.js";

const SHOWN = 30;

export async function awaiting() {
  const [conflicts, directives, offers] = await Promise.all([
    call("review.conflicts"),
    call("browse.records", { kind: "directive", only: "holding", limit: 1_000, ...reach() }),
    refusal({ spans: true }) ? [] : call("review.offers"),
  ]);
  const pending = directives.filter((each) => each.pending);
  return { conflicts, pending, offers, count: conflicts.length + pending.length + offers.length };
}

export async function review() {
  const [{ conflicts, pending, offers, count }, questions] = await Promise.all([
    awaiting(),
    call("review.questions"),
  ]);
  const title = heading("Review", "What Ebbing would not decide without you.");
  if (!count) {
    const advice = "Memories that disagree, and orders that an assistant proposes, wait for you here.";
    return [title, empty("review", "Nothing to settle", advice)];
  }
  const about = ({ records }) =>
    conflicts.find(({ earlier, later }) => records.includes(earlier.id) && records.includes(later.id));
  const asked = [...new Set(questions.map(about))].filter(Boolean);
  const others = conflicts.filter((each) => !asked.includes(each));
  return [
    title,
    group("Questions", "The conflicts most worth settling. An assistant may ask you these.", asked, conflict),
    group("Proposed directives", "Once approved, one opens every conversation.", pending, directive),
    group("For every project?", "You said these in one project. They may hold in all.", offers, offer),
    group("Other conflicts", "Both sides are recalled until you settle them.", others, conflict),
  ];
}

function group(title, about, items, draw) {
  const rest = items.length > SHOWN && h("p.quiet", `${items.length - SHOWN} more follow as you settle these.`);
  const list = h(".list", items.slice(0, SHOWN).map(draw));
  return items.length && section(title, h("p.quiet.about", about), list, rest);
}

function answer(label, operation, args, message, options) {
  return button(label, () => call(operation, args).then(() => done(message)), options);
}

function conflict({ earlier, later, earlier_span, later_span }) {
  const needs = later.kind === "directive" ? "owner" : "write";
  const side = (record, span) => {
    const keep = answer("This one holds", "review.settle", { keep: record.id }, "Settled.", { needs });
    return card(record, { span, footer: h(".actions", keep) });
  };
  const args = { keep: later.id, both: true };
  const both = answer("Both hold", "review.settle", args, "Both hold.", { needs, look: "link" });
  return h(".conflict", side(earlier, earlier_span), h(".versus", "or", both), side(later, later_span));
}

function decision(record, [yes, accept], [no, decline]) {
  const args = { id: record.id };
  const footer = h(
    ".actions",
    answer(yes, accept, args, "Accepted.", { needs: "owner", look: "primary" }),
    answer(no, decline, args, "Turned down.", { needs: "owner" }),
  );
  return card(record, { footer });
}

function directive(record) {
  return decision(record, ["Approve", "directives.approve"], ["Turn down", "directives.remove"]);
}

function offer({ record, text }) {
  return decision({ ...record, text }, ["Use everywhere", "review.accept"], ["Keep it there", "review.decline"]);
}
