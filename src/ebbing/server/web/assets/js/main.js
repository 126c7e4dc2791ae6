// Starting the page, and drawing the screen that the address names.

import { fill } from "./dom.js";
import { watchForRecords } from "./drawer.js";
import { enter, entrance } from "./entrance.js";
import { capital } from "./format.js";
import { frame } from "./frame.js";
import { watchKeys } from "./keyboard.js";
import { go, place } from "./router.js";
import { SCREENS } from "./screens.js";
import { applyTheme } from "./theme.js";
import { watchForDrops } from "./uploads.js";
import { button, empty, failed } from "./widgets.js";

const app = document.getElementById("app");
let shell, leaving;

const unknown = () =>
  empty("waves", "There is no such screen", "The link may be old.", button("Search", () => go("search")));

/** The old content stays until the new is ready. Its `signal` tells it when it is gone. */
async function draw({ isNew }) {
  if (!shell) return;
  const { main, mark, update } = shell;
  const { screen, options } = place();
  const isKnown = Object.hasOwn(SCREENS, screen);
  const [left, own] = [leaving, (leaving = new AbortController())];
  own.signal.addEventListener("abort", () => left?.abort());
  mark(screen);
  main.ariaBusy = "true";
  let content;
  try {
    content = isKnown ? await SCREENS[screen](options, own.signal) : unknown();
  } catch (error) {
    content = failed(error, () => draw({ isNew }));
  }
  if (own !== leaving || !shell) return;
  left?.abort();
  document.title = isKnown ? `${capital(screen)} · Ebbing` : "Ebbing";
  show(main, screen, content, isNew);
  update().catch(() => {}); // the screen tells of a server that fails
}

function show(main, screen, content, isNew) {
  const focused = main.contains(document.activeElement) ? document.activeElement : null;
  const isOther = main.dataset.screen !== screen;
  fill(main, content);
  main.dataset.screen = screen;
  main.ariaBusy = null;
  if (isNew) scrollTo(0, 0);
  if (document.querySelector("dialog[open]")) return;
  const wanted = isOther ? (main.querySelector("#cue") ?? main) : focused && (twin(main, focused) ?? main);
  wanted?.focus({ preventScroll: true });
}

/** The element that stands for one that was drawn anew: the same control, or else its record's card. */
function twin(main, gone) {
  const record = gone.closest("[data-record]")?.dataset.record;
  if (record) return main.querySelector(`[data-record="${record}"]`);
  const name = (each) => each.ariaLabel ?? each.textContent;
  const alike = [...main.querySelectorAll(gone.localName)].filter((each) => name(each) === name(gone));
  return alike.length === 1 ? alike[0] : null;
}

function open() {
  shell = frame();
  fill(app, shell.parts);
  draw({ isNew: true });
}

function close(reason) {
  shell = null;
  leaving?.abort();
  document.title = "Ebbing";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  fill(app, entrance(reason, open)).querySelector("input").focus();
}

function start() {
  enter().then(
    (isIn) => (isIn ? open() : close("")),
    (error) => close(error.message),
  );
}

applyTheme();
watchForRecords();
watchForDrops();
watchKeys();
addEventListener("hashchange", () =>
  location.hash.startsWith("#code=") ? start() : draw({ isNew: true }),
);
addEventListener("refresh", () => draw({ isNew: false }));
addEventListener("signedout", (event) => close(event.detail));
start();
