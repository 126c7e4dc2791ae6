// The profile's parameters, pausing, the theme, and this tab's token.

import { done, pauseButton } from "../acts.js";
import { call, refusal, request, session, signOut } from "../api.js";
import { fill, h, select } from "../dom.js";
import { capital, clipped, spaced } from "../format.js";
import { applyTheme, theme } from "../theme.js";
import { badge, button, heading, notice, section, toast } from "../widgets.js";

const WRITING = { needs: "write", spans: true };
const WORDS = { true: "On", false: "Off" };

export async function settings() {
  const refused = refusal({ spans: true });
  const [parameters, pauses, topics, { reply: choices }] = await Promise.all([
    refused ? [] : call("profile.all"),
    refused ? [] : call("pauses.current"),
    call("topics.all", { all_projects: true }),
    request("/dashboard/choices"),
  ]);
  const themes = [["system", "As the system"], ["light", "Light"], ["dark", "Dark"]];
  const { name, access, user, projects } = session.terms;
  const terms = `“${name}” has ${access} access as ${user}, in ${projects?.join(", ") ?? "every project"}.`;
  const general = [
    row("Capture", "What is said during a pause is never stored.", pauseButton(pauses.some((p) => !p.conversation))),
    row("Theme", "For this browser.", select("Theme", themes, theme(), applyTheme)),
    row("This tab's token", terms, button("Sign out", () => signOut())),
  ];
  const locked = refused || refusal(WRITING);
  return [
    heading("Settings", "How Ebbing fits itself to you."),
    section("General", h(".rows", general)),
    section(
      "Profile",
      h("p.quiet.about", "Sleep tunes these from how you work, and leaves alone any that you set."),
      locked && notice(locked, "calm"),
      parameters.length && h(".rows", parameters.map((each) => parameter(each, choices[each.name], topics))),
    ),
  ];
}

function row(title, about, ...controls) {
  return h(".row", h("div", h("b", title), h("p.quiet", about)), h(".actions", controls));
}

function parameter({ name, value, origin, about }, choices, topics) {
  const save = (given) =>
    call("profile.set", { name, value: given }).then(
      () => done("Saved."),
      (error) => toast(error.message, { isError: true }),
    );
  const labelled = choices?.map((each) => [String(each), WORDS[each] ?? capital(spaced(each))]);
  let control;
  if (choices) control = select(about, labelled, String(value), save);
  else control = typeof value === "number" ? share(about, value, save) : favourites(value, topics, save);
  const unset = () => call("profile.unset", { name }).then(() => done("Sleep may tune it again."));
  return row(
    about,
    [h("code", name), " ", origin !== "default" && badge(origin, "accent")],
    origin === "set" && button("Reset", unset, { look: "link", ...WRITING }),
    h("fieldset", { disabled: Boolean(refusal(WRITING)) }, control),
  );
}

function share(label, value, save) {
  const input = h("input", { type: "range", min: 0, max: 1, step: 0.05, value, "aria-label": label });
  const shown = h("output", value.toFixed(2));
  input.addEventListener("input", () => fill(shown, input.valueAsNumber.toFixed(2)));
  input.addEventListener("change", () => save(input.valueAsNumber));
  return h(".share", input, shown);
}

/** `depths` are by topic id. Those that are gone, or at 0, are left out of what is saved. */
function favourites(depths, topics, save) {
  const chosen = topics.filter(({ id }) => depths[id]);
  const set = (topic, depth) => {
    const all = [...chosen.filter(({ id }) => id !== topic).map(({ id }) => [id, depths[id]]), [topic, depth]];
    return save(Object.fromEntries(all.filter(([, each]) => each)));
  };
  const others = topics.filter(({ id }) => !depths[id]).map(({ id, name }) => [id, clipped(name, 60)]);
  return [
    chosen.map(({ id, name }) => h("div", h("small", name), share(name, depths[id], (depth) => set(id, depth)))),
    select("Add a topic", [["", others.length ? "Add a topic" : "No topic to add"], ...others], "", (id) => set(id, 0.5)),
  ];
}
