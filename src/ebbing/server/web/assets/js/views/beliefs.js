// What sleep has learned: causes and effects, and what helped. Each shows what it rests on.

import { sleepButton } from "../acts.js";
import { reach } from "../api.js";
import { card, cardsOf, opening, time } from "../cards.js";
import { h } from "../dom.js";
import { counted, percent } from "../format.js";
import { icon } from "../icons.js";
import { paged } from "../paging.js";
import { link } from "../router.js";
import { empty, heading, lazyDetails, meter, tabs } from "../widgets.js";

const PARTS = {
  belief: {
    title: "Causes",
    operation: "beliefs",
    draw: (each) => lesson(each, ["Cause", each.cause], ["Effect", each.effect]),
    advice: "When someone says why a thing happened, the next sleep keeps the cause and its effect.",
  },
  action: {
    title: "What helped",
    operation: "actions",
    draw: (each) => lesson(each, ["Trouble", each.conditions ?? "Not said"], ["What helped", each.action]),
    advice: "When someone says what fixed a trouble, the next sleep keeps it for next time.",
  },
  insight: {
    title: "Insights",
    operation: "recent",
    args: { kind: "insight" },
    draw: (each) => card(each, { footer: grounds(each) }),
    advice: "Sleep writes these about your topics if it has an LLM, which is off unless you set one.",
  },
};

export async function beliefs({ kind }) {
  const part = Object.hasOwn(PARTS, kind) ? PARTS[kind] : PARTS.belief;
  const tab = ([name, each]) => [each.title, link("beliefs", { kind: name }), each === part];
  const list = await paged(part.operation, { ...part.args, ...reach() }, (some) => some.map(part.draw));
  return [
    heading("Beliefs", "What Ebbing has learned in its sleep, and from which words.", sleepButton()),
    tabs("Kinds of lesson", Object.entries(PARTS).map(tab)),
    list ?? empty("beliefs", "Nothing learned yet", part.advice),
  ];
}

function lesson(found, from, to) {
  const side = ([label, words]) => h("div", h("small", label), h("p.wording", { dir: "auto" }, words));
  const sure = h("span.sure", meter(found.confidence), `${percent(found.confidence)} sure`);
  const byline = h(".byline", sure, h("span", time(found.at)), found.project && h("span", found.project));
  const body = h(".body", h(".inference", side(from), icon("arrow"), side(to)), byline, grounds(found));
  return opening(h("article.card", body), found.id);
}

function grounds({ evidence, contradicted_by: against = [] }) {
  const disclose = (label, ids) =>
    ids.length && lazyDetails(`${label}: ${counted(ids.length, "memory")}`, () => cardsOf(ids));
  return [disclose("Evidence", evidence), disclose("Against it", against)];
}
