// Lists that grow by a page at a time, and keep their length when the screen is drawn anew.

import { callPage } from "./api.js";
import { h } from "./dom.js";
import { button } from "./widgets.js";

const SIZE = 40;
const MOST_AT_ONCE = 25; // pages; the server sends up to 1,000 items
const pagesShown = new Map();
addEventListener("hashchange", () => pagesShown.clear());

/** Resolve to a list's element, or to null if it has no items. `draw` gets each batch. */
export async function paged(operation, args, draw, { selector = ".list", project } = {}) {
  const key = JSON.stringify([operation, args, project]);
  let page = Math.min(pagesShown.get(key) ?? 1, MOST_AT_ONCE);
  const first = await callPage(operation, args, 1, page * SIZE, project);
  if (!first.reply.length) return null;
  const list = h(selector, draw(first.reply));
  const more = button("Show more", async () => {
    const next = await callPage(operation, args, page + 1, SIZE, project);
    pagesShown.set(key, ++page);
    const batch = h("div", draw(next.reply));
    const firstStop = batch.querySelector("[data-record], a, button");
    list.append(...batch.childNodes);
    firstStop?.focus({ preventScroll: true });
    more.hidden = !next.hasMore;
  });
  more.hidden = !first.hasMore;
  return h(".paged", list, more);
}
