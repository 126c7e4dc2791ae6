// Keys that work on every screen.

import { openDialog } from "./dialogs.js";
import { h } from "./dom.js";
import { go } from "./router.js";
import { SCREENS } from "./screens.js";
import { button } from "./widgets.js";

const KEYS = [
  ["/", "Search"],
  [`1 to ${Object.keys(SCREENS).length}`, "Go to a screen"],
  ["j and k", "Next and previous memory"],
  ["Enter", "Open it"],
  ["x", "Select it"],
  ["Ctrl Enter", "Save a form"],
  ["Esc", "Close, or leave the search field"],
  ["?", "This list"],
];

export function showKeys() {
  const rows = KEYS.map(([keys, meaning]) => [h("dt", h("kbd", keys)), h("dd", meaning)]);
  const close = h(".actions", button("Close", () => dialog.close()));
  const dialog = openDialog(".question", "Keys", h("h2", "Keys"), h("dl.pairs", rows), close);
}

function step(by) {
  const cards = [...document.querySelectorAll("main [data-record]")].filter((e) => e.offsetParent);
  const at = cards.indexOf(document.activeElement.closest("[data-record]"));
  cards[Math.max(0, Math.min(at + by, cards.length - 1))]?.focus();
}

function focusSearch() {
  const field = document.getElementById("cue");
  if (field) field.focus();
  else go("search");
}

const ACTS = {
  "/": focusSearch,
  "?": showKeys,
  j: () => step(1),
  k: () => step(-1),
  x: () => document.activeElement.closest(".card")?.querySelector(".pick input")?.click(),
  ...Object.fromEntries(Object.keys(SCREENS).map((name, place) => [place + 1, () => go(name)])),
};

export function watchKeys() {
  addEventListener("keydown", (event) => {
    const isBusy = document.querySelector("dialog[open]") || !document.querySelector(".sidebar");
    if (isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    let act = ACTS[event.key];
    if (event.target.id === "cue") {
      act = { ArrowDown: () => step(1), Escape: () => event.target.blur() }[event.key];
    } else if (event.target.matches("input:not([type=checkbox]), textarea, select")) return;
    if (!act) return;
    event.preventDefault();
    act();
  });
}
