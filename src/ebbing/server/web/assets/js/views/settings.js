// The profile's parameters, pausing, the theme, and this tab's token.

import { done, pauseButton } from "../acts.js";
import { call, refusal, request, session, signOut } from "../api.js";
import { h, select } from "../dom.js";
import { capital, spaced } from "../format.js";
import { applyTheme, theme } from "../theme.js";
import { badge, button, heading, notice, section, toast } from "../widgets.js";

const WRITING = { needs: "write", spans: true };
const WORDS = { true: "On", false: "Off" };

export async function settings() {
  const refused = refusal({ spans: true });
  const [parameters, pauses, { reply: choices }] = await Promise.all([
    refused ? [] : call("profile.all"),
    refused ? [] : call("pauses.current"),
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
      parameters.length && h(".rows", parameters.map((each) => parameter(each, choices[each.name]))),
    ),
  ];
}

function row(title, about, ...controls) {
  return h(".row", h("div", h("b", title), h("p.quiet", about)), h(".actions", controls));
}

function parameter({ name, value, origin, about }, choices) {
  const save = (given) =>
    call("profile.set", { name, value: given }).then(
      () => done("Saved."),
      (error) => toast(error.message, { isError: true }),
    );
  const labelled = choices?.map((each) => [String(each), WORDS[each] ?? capital(spaced(each))]);
  const input = choices ? select(about, labelled, String(value), save) : typed(about, value, save);
  input.disabled = Boolean(refusal(WRITING));
  const unset = () => call("profile.unset", { name }).then(() => done("Sleep may tune it again."));
  return row(
    about,
    [h("code", name), " ", origin !== "default" && badge(origin, "accent")],
    origin === "set" && button("Reset", unset, { look: "link", ...WRITING }),
    input,
  );
}

function typed(label, value, save) {
  const shape =
    typeof value === "number"
      ? { type: "number", min: 0, max: 1, step: "any", value }
      : { placeholder: "TOPIC=0.5; OTHER=0.2", value: Object.entries(value).map((p) => p.join("=")).join("; ") };
  return h("input", { ...shape, "aria-label": label, onchange: (event) => save(event.target.value) });
}
