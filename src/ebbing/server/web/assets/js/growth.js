// How many memories came in over time, as bars that lead to them.

import { h } from "./dom.js";
import { counted, day } from "./format.js";
import { link } from "./router.js";

const DAY = 86_400_000;
const FEWEST_DAYS = 30;
const MOST_BARS = 60;
const iso = (days) => new Date(days * DAY).toISOString().slice(0, 10);

/** `counts` are by day, in order. A bar spans as many days as it takes to fit them all. */
export function growth(counts, options = {}) {
  if (!counts.length) return null;
  const numbered = counts.map((each) => [Date.parse(each.value) / DAY, each.records]);
  const last = numbered.at(-1)[0];
  const days = Math.max(last - numbered[0][0] + 1, FEWEST_DAYS);
  const width = Math.ceil(days / MOST_BARS);
  const sizes = Array(Math.ceil(days / width)).fill(0);
  for (const [date, records] of numbered) sizes[Math.floor((last - date) / width)] += records;
  const most = Math.max(...sizes);

  function bar(size, back) {
    if (!size) return h("span");
    const [since, until] = [iso(last - (back + 1) * width + 1), iso(last - back * width)];
    const when = width === 1 ? day(since) : `${day(since)} to ${day(until)}`;
    const title = `${when}: ${counted(size, "memory")}`;
    const href = link("browse", { ...options, since, until });
    const isChosen = options.since === since && options.until === until;
    // The date fields under Browse do the same for a keyboard, in fewer stops.
    const shape = { "--share": size / most, "aria-current": isChosen && "true", tabindex: -1 };
    return h("a", { href, title, "aria-label": title, ...shape });
  }

  const ends = [iso(last - sizes.length * width + 1), iso(last)].map((each) => h("span", day(each)));
  const scale = `up to ${counted(most, "memory")} ${width === 1 ? "a day" : `in ${width} days`}`;
  const caption = h("figcaption", ends[0], h("span.scale", scale), ends[1]);
  return h("figure.growth", h(".bars", sizes.map(bar).reverse()), caption);
}
