// A hit's score, explained: its terms, gathered into a few reasons that a person would give.

import { h } from "./dom.js";
import { spaced } from "./format.js";
import { meter } from "./widgets.js";

// The first that fits a term's name takes it. A term that none fits stands under its own name.
const REASONS = [
  ["The question it answers", /^answers_/],
  ["Close in meaning", /meaning/],
  ["Who said it", /^(person_named|own_words|by_assistant|assistant_asked|distrusted)$/],
  ["Has your words", /words|exact_wording|conversation_passage/],
  ["When it was said", /date|when|recent|side_of_event|later_word/],
  ["Tells something", /^(question|first_person|second_person|particulars|substance|sprawl)$/],
  ["Place in its conversation", /^(opening|outdone_in_conversation)$/],
  ["How it is rated", /^(pinned|salient|certain|confirmed|feedback)$/],
];
const LEADING = 2;

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

function reasons(terms) {
  const found = new Map();
  for (const [name, value] of Object.entries(terms).sort((one, other) => other[1] - one[1])) {
    const title = REASONS.find(([, names]) => names.test(name))?.[0] ?? spaced(name);
    const reason = found.get(title) ?? { title, sum: 0, terms: [] };
    reason.sum += value;
    reason.terms.push(`${name}\u00a0${signed(value)}`);
    found.set(title, reason);
  }
  return [...found.values()].sort((one, other) => other.sum - one.sum);
}

export function why(hit) {
  const all = reasons(hit.why);
  const largest = Math.max(...all.map(({ sum }) => Math.abs(sum)));
  const row = ({ title, sum, terms }) =>
    h(
      sum < 0 ? "li.against" : "li",
      h("b", title),
      meter(Math.abs(sum) / largest),
      h("span.sum", signed(sum)),
      h("small", terms.join(", ")),
    );
  const leading = all.filter(({ sum }) => sum > 0).slice(0, LEADING);
  const chips = leading.map(({ title }) => h("span.term", title));
  const summary = h("summary", "Why", chips, h("span.score", hit.score.toFixed(1)));
  return h("details.why", summary, h("ul", all.map(row)));
}
