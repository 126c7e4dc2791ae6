// Whether memory works: the daemon, the assistants, growth, and what packs cost.

import { done, sleepButton } from "../acts.js";
import { call, refusal, request } from "../api.js";
import { time } from "../cards.js";
import { h } from "../dom.js";
import { bytes, day, number } from "../format.js";
import { growth } from "../growth.js";
import { badge, button, failed, figures, heading, notice, prose, section } from "../widgets.js";
import { refresh } from "../router.js";

const STATES = { wake: "Awake", drowsy: "Drowsy", sleep: "Asleep", hibernate: "Hibernating" };
const machine = async (name) => (await request(`/dashboard/${name}`, {})).reply;
const when = (at, otherwise = "Never") => (at ? time(at) : otherwise);

export async function health() {
  const act = (label, name, message) =>
    button(label, () => machine(name).then(() => done(message)), { needs: "owner" });
  // Each part stands alone, so that a store that fails does not hide the reason.
  const part = async (title, terms, draw) => {
    const refused = refusal(terms);
    if (refused) return section(title, notice(refused, "calm"));
    return draw().catch((error) => section(title, failed(error, refresh)));
  };
  const [own, size, cost] = await Promise.all([
    part("This machine", { needs: "owner" }, status),
    part("Growth", {}, store),
    part("Token ledger", { spans: true }, ledger),
  ]);
  const acts = [sleepButton(), act("Wake", "wake", "The daemon is awake."), act("Restart", "restart", "The daemon was restarted.")];
  const [state, hosts] = [own].flat();
  return [heading("Health", "Whether Ebbing is listening, and what it costs.", acts), state, size, hosts, cost];
}

async function status() {
  const found = await machine("status");
  const { daemon } = found;
  const words = [
    found.problems.map((each) => notice(each, "bad")),
    found.hints.map((each) => notice(each)),
    !found.problems.length && notice("No problems were found.", "good"),
  ];
  const facts = [
    `Ebbing ${found.version}`,
    `${found.model}${found.model_ready ? "" : " (not downloaded)"}`,
    found.quiet_window && `sleeps best from ${found.quiet_window}`,
    found.home,
  ];
  const state = figures([
    [daemon ? STATES[daemon.state] : "Stopped", "Daemon"],
    [when(found.last_capture), "Last capture"],
    [when(found.last_sleep), "Last sleep"],
    [number(found.spooled + found.awaiting_vectors), "Waiting to be indexed"],
  ]);
  const byline = h(".byline", facts.filter(Boolean).map((fact) => h("span", fact)));
  return [section("This machine", words, state, byline), section("Assistants", hosts(found.hosts))];
}

function hosts(all) {
  const present = all.filter((host) => host.installed || host.wired || host.last_capture);
  if (!present.length) {
    return notice(`None was found. \`ebbing setup\` connects ${all.map((host) => host.title).join(", ")}.`, "calm");
  }
  const row = (host) =>
    h(
      "tr",
      h("th", { scope: "row" }, host.title),
      h("td", host.wired ? badge("connected", "accent") : prose(`Run \`ebbing setup ${host.name}\``)),
      h("td", host.has_hooks ? when(host.last_hook) : "Has no hooks"),
      h("td", when(host.last_capture)),
    );
  const titles = ["Assistant", "State", "Last heard from", "Last capture"].map((title) => h("th", title));
  return h(".table", h("table", h("thead", h("tr", titles)), h("tbody", present.map(row))));
}

async function store() {
  const [days, stats] = await Promise.all([
    call("browse.counts", { all_projects: true, faded: true }),
    !refusal({ spans: true }) && call("stats"),
  ]);
  const counts = stats && [
    [number(days.reduce((sum, each) => sum + each.records, 0)), "Memories"],
    [number(stats.conversations), "Conversations"],
    [number(stats.replaced), "Replaced"],
    [bytes(stats.store_bytes), "On disk"],
  ];
  return section("Growth", counts && figures(counts), growth(days) ?? notice("Nothing is stored yet.", "calm"));
}

async function ledger() {
  const found = await call("packs.ledger");
  if (!found.since) return section("Token ledger", notice("No prompt has asked for a pack yet.", "calm"));
  const counts = figures([
    [number(found.tokens), "Tokens injected"],
    [number(found.prompt_packs + found.start_packs), "Packs served"],
    [`${number(found.silent)} of ${number(found.prompts)}`, "Prompts left alone"],
    [number(found.estimated_saving), "Tokens saved, by estimate"],
  ]);
  const note = h("p.quiet.about", `Since ${day(found.since)}. The estimate: ${found.saving_formula}`);
  return section("Token ledger", counts, note);
}
