// The graph's screen: topics, each of which opens into its records.

import { sleepButton } from "../acts.js";
import { call, reach } from "../api.js";
import { openRecord } from "../cards.js";
import { h } from "../dom.js";
import { author, clipped, counted, number } from "../format.js";
import { go, link } from "../router.js";
import { button, empty, heading } from "../widgets.js";

const USUAL = 50;
const MOST = 150; // more than this can't be read, and its layout is no longer instant

export async function graph({ topic, more }, signal) {
  const [drawing, { network }] = await Promise.all([
    call("browse.graph", { topic, limit: more ? MOST : USUAL, ...reach() }),
    import("../network.js"),
  ]);
  if (!drawing.topics.length) {
    const advice = "Sleep links memories, and gathers them into topics once three are about one thing.";
    return [heading("Graph"), empty("graph", "No topics yet", advice, sleepButton())];
  }
  const largest = Math.max(...drawing.topics.map((each) => each.size));
  const nodes = topic ? drawing.records.map(recordNode) : drawing.topics.map((each) => topicNode(each, largest));
  const open = topic ? openRecord : (id) => go("graph", { topic: id });
  const view = network(nodes, drawing.links, open, signal);
  const isCut = nodes.length < drawing.total;
  const size = counted(drawing.total, topic ? "memory" : "topic");
  const shown = isCut ? `The ${topic ? "latest" : "liveliest"} ${nodes.length} of ${size}` : size;
  const key = drawing.links.some(({ type }) => type === "causal") ? "Arrows run from cause to effect." : "";
  const back = [
    button("All topics", () => go("graph")),
    button("As a list", () => go("browse", { topic })),
  ];
  const rest = topic ? { topic } : { by: "topics" };
  const widen = more
    ? h("a", { href: link("browse", rest) }, "Browse them all")
    : h("a", { href: link("graph", { topic, more: 1 }) }, "Show more");
  return [
    topic
      ? heading(drawing.topics[0].name, `${shown}, coloured by who spoke. ${key}`, back)
      : heading("Graph", `${shown}, each beside those nearest in meaning. Open one.`),
    h(".atlas", h(".map", view.element, zoom(view)), index(nodes, open, view, isCut && widen)),
  ];
}

function topicNode(topic, largest) {
  const size = 12 + 26 * Math.sqrt(topic.size / largest);
  return { id: topic.id, name: topic.name, label: clipped(topic.name, 36), size, note: number(topic.size) };
}

function recordNode(record) {
  const [name, label] = [clipped(record.text, 110), clipped(record.text, 36)];
  return { id: record.id, name, label, size: record.pinned ? 22 : 14, family: author(record) };
}

function zoom(view) {
  return h(
    ".zoom",
    button("+", () => view.zoomBy(1.4), { name: "Zoom in" }),
    button("−", () => view.zoomBy(1 / 1.4), { name: "Zoom out" }),
    button("Fit", view.fit),
  );
}

/** The same nodes as a list, for a keyboard or a screen reader, and to find one by name. */
function index(nodes, open, view, more) {
  const rows = nodes.map((node) => {
    const row = button([h("span", node.name), node.note && h("small", node.note)], () => open(node.id), {
      look: "bare",
    });
    for (const event of ["mouseenter", "focus"]) row.addEventListener(event, () => view.light([node.id]));
    for (const event of ["mouseleave", "blur"]) row.addEventListener(event, () => view.light(null));
    return h("li", row);
  });

  function oninput({ target }) {
    const matches = (node) => node.name.toLowerCase().includes(target.value.toLowerCase());
    rows.forEach((row, place) => (row.hidden = !matches(nodes[place])));
    view.light(target.value ? nodes.filter(matches).map((node) => node.id) : null);
  }

  const find = h("input", { type: "search", placeholder: "Find", "aria-label": "Find in the graph", oninput });
  find.autocomplete = "off";
  return h(".index", find, h("ul", rows), more);
}
