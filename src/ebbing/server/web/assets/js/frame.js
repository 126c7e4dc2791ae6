// What surrounds every screen: the sidebar, the choice of project, and word of a pause.

import { pauseButton } from "./acts.js";
import { call, chooseProject, refusal, session } from "./api.js";
import { fill, h, keepingFocus, select } from "./dom.js";
import { ago, capital, counted } from "./format.js";
import { icon } from "./icons.js";
import { showKeys } from "./keyboard.js";
import { go, link, place, refresh } from "./router.js";
import { SCREENS } from "./screens.js";
import { awaiting } from "./views/review.js";
import { button } from "./widgets.js";

export const brand = () => h(".brand", h("img", { src: "/assets/icon.svg", alt: "" }), "Ebbing");

export function frame() {
  const main = h("main", { tabindex: -1 });
  const [projects, pausing, banner] = [h(".projects"), h(".pausing"), h("div")];
  const waiting = h("span.count");
  const onclick = ({ currentTarget }) => currentTarget.hash === location.hash && refresh();
  const links = Object.keys(SCREENS).map((name) =>
    h("a", { href: link(name), onclick }, icon(name), capital(name), name === "review" && waiting),
  );
  const sidebar = h(
    "aside.sidebar",
    brand(),
    projects,
    h("nav", { "aria-label": "Screens" }, links),
    h("footer", pausing, button("Keys", showKeys, { look: "bare" })),
  );
  const skip = button("Skip to the content", () => main.focus(), { look: "skip" });

  function mark(screen) {
    for (const each of links) each.ariaCurrent = each.hash === link(screen) ? "page" : null;
  }

  async function update() {
    const spans = !refusal({ spans: true });
    const [names, pauses, open] = await Promise.all([
      session.terms.projects ?? call("projects.all").then((all) => all.map((each) => each.name)),
      spans ? call("pauses.current") : [],
      awaiting(),
    ]);
    keepingFocus(projects, () => fill(projects, projectChoice(names)));
    fill(waiting, open.count && String(open.count));
    const isPaused = pauses.some((pause) => !pause.conversation);
    const label = isPaused ? [icon("play"), "Resume"] : [icon("pause"), "Pause"];
    keepingFocus(pausing, () => fill(pausing, spans && pauseButton(isPaused, label)));
    fill(banner, pauses.length && pauseBanner(pauses));
  }

  return { parts: [skip, sidebar, h(".stage", banner, main)], main, mark, update };
}

function projectChoice(names) {
  const known = [...new Set([...names, session.project])].filter(Boolean);
  const options = [["", "All projects"], ...known.map((name) => [name, name])];
  return select("Project", options, session.project, (name) => {
    const { screen, options: { by, kind } } = place();
    chooseProject(name);
    go(screen, { by, kind }); // a topic or a conversation may not be in the new one
    refresh();
  });
}

function pauseBanner(pauses) {
  const whole = pauses.find((pause) => !pause.conversation);
  const words = whole
    ? `Paused ${ago(whole.since)}. Nothing is captured, and nothing is injected.`
    : `Paused in ${counted(pauses.length, "conversation")}.`;
  return h(".banner", icon("pause"), h("span", words), pauseButton(true));
}
