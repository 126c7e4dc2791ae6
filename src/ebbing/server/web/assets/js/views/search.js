// Search as you type: the hits with their reasons, beside the pack that such a prompt would get.

import { rememberButton } from "../acts.js";
import { call, reach, session } from "../api.js";
import { card } from "../cards.js";
import { fill, h, select } from "../dom.js";
import { counted } from "../format.js";
import { growth } from "../growth.js";
import { icon } from "../icons.js";
import { link } from "../router.js";
import { selection } from "../selection.js";
import { uploadButton } from "../uploads.js";
import { empty, failed, heading, notice, section } from "../widgets.js";
import { why } from "../why.js";

const PAUSE = 160; // milliseconds without a key before a search starts
const HITS = 20;
const DEGRADED = {
  model_unavailable: "The model can't be had, so this went by words alone.",
  vectors_pending: "Some memories are still being indexed, and were matched by words alone.",
  recall_busy: "Too many searches are running. Try again in a moment.",
};
const WITHHELD = {
  paused: "Ebbing is paused, so no prompt gets a pack.",
  excluded: "This project is excluded, so no prompt gets a pack.",
  switched_off: "The setting `prompt_packs` is off, so no prompt gets a pack.",
};
const asked = { cue: "", mode: "meaning" }; // never in the address, which a browser writes to disk
addEventListener("signedout", () => (asked.cue = ""));

export async function search(_options, signal) {
  const results = h(".results");
  const input = h("input", { id: "cue", type: "search", autocomplete: "off", spellcheck: "false" });
  input.ariaLabel = "Search your memory";
  input.placeholder = "Ask your memory";
  input.value = asked.cue;
  let timer, isRunning;

  /** One search at a time, so that fast typing can't queue work on the server. */
  async function run() {
    if (isRunning || signal.aborted) return;
    const { cue, mode } = asked;
    const find = !cue.trim() ? overview : mode === "exact" ? byWords : byMeaning;
    isRunning = true;
    results.ariaBusy = "true";
    const content = await find(cue).catch((error) => failed(error, run));
    isRunning = false;
    if (cue !== asked.cue || mode !== asked.mode) return run();
    fill(results, content).ariaBusy = null;
  }

  input.addEventListener("input", () => {
    asked.cue = input.value;
    clearTimeout(timer);
    timer = setTimeout(run, PAUSE);
  });
  const modes = [["meaning", "By meaning"], ["exact", "Exact words"]];
  const mode = select("How to search", modes, asked.mode, (chosen) => {
    asked.mode = chosen;
    run();
  });
  await run();
  return [
    heading("Search", "All that was said, word for word.", uploadButton(), rememberButton()),
    h(".searchbox", { role: "search" }, icon("search"), input, mode),
    results,
  ];
}

async function overview() {
  const [days, latest, pinned] = await Promise.all([
    call("browse.counts", { faded: true, ...reach() }),
    call("browse.records", { limit: 6, ...reach() }),
    call("browse.records", { limit: 6, only: "pinned", ...reach() }),
  ]);
  if (!days.length) {
    const advice =
      "`ebbing setup` connects your assistants, and `ebbing import` brings in past conversations. " +
      "Or drop a file on this page.";
    return empty("waves", "Nothing is remembered here yet", advice, rememberButton("primary"));
  }
  const total = days.reduce((sum, each) => sum + each.records, 0);
  const cards = (records) => h(".list", records.map((record) => card(record)));
  const more = h("a.onward", { href: link("browse") }, "Browse everything");
  const kept = pinned.length ? cards(pinned) : h("p.quiet", "What you pin opens every conversation.");
  return h(
    ".split",
    section("Latest", cards(latest), more),
    h("div", section(counted(total, "memory"), growth(days)), section("Pinned", kept)),
  );
}

async function byWords(words) {
  const found = await call("search", { words, limit: 100, ...reach() });
  if (!found.length) {
    return empty("search", "Nothing has those words", "Try fewer, or search by meaning.");
  }
  const { bar, pick } = selection();
  const title = found.length === 100 ? "The latest 100" : counted(found.length, "memory");
  return [section(title, h(".list", found.map((each) => card(each, { pick: pick(each) })))), bar];
}

async function byMeaning(cue) {
  const result = await call("recall", { cue, limit: HITS, ...reach() });
  const warning = result.degraded && notice(DEGRADED[result.degraded]);
  if (!result.hits.length) {
    const advice = "Try other words or another project. Exact words also find what has faded.";
    return [warning, empty("search", "Nothing matches", advice)];
  }
  const { bar, pick } = selection();
  const hits = result.hits.map((hit) => card(hit, { pick: pick(hit), footer: why(hit) }));
  const aside = (title, records) =>
    records.length && section(title, h(".list", records.slice(0, 3).map((each) => card(each))));
  const project = session.project || result.hits.find((hit) => hit.project)?.project;
  const beside = h(
    ".beside",
    await preview(cue, project),
    aside("Replaced or disputed", result.anti_hits),
    aside("Lessons that fit", result.lessons),
  );
  return [warning, h(".split", section("Best matches", h(".list", hits)), beside), bar];
}

/** A prompt is always made in one place: with all projects chosen, that of the best hit. */
async function preview(prompt, project) {
  const { text, tokens, withheld } = await call("browse.pack", { prompt }, project);
  const where = project ? `in ${project}` : "outside any project";
  const silence = "Nothing fits well enough, so Ebbing would stay silent.";
  return section(
    "The pack for this prompt",
    h(
      ".pack",
      h(".byline", h("span", `As a first prompt ${where}`), h("span", counted(tokens, "token"))),
      text ? h("pre", { tabindex: 0 }, text) : notice(WITHHELD[withheld] ?? silence, "calm"),
    ),
  );
}
