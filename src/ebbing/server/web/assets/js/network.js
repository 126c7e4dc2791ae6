// Drawing nodes and links, with Cytoscape. Labels are painted on a canvas, and so are only ever text.

import cytoscape from "../vendor/cytoscape/cytoscape.min.js";
import { h } from "./dom.js";

const PALETTE = ["#2a9d9f", "#e09a3e", "#6f86d6", "#d9738a", "#6fae62", "#a77bca", "#4aa3d8", "#c98862"];
const GOLDEN_ANGLE = 2.399963;
const MARGIN = { x: 70, top: 40, bottom: 100 }; // room for labels, and for the buttons
const ROOM_A_NODE = 190; // pixels each way, at most

/** Nodes have an `id`, a `label`, a `size` and perhaps a `family`, which shares a colour. */
export function network(nodes, links, open, signal) {
  const element = h(".canvas", { role: "img", "aria-label": "The graph. The list beside it has the same." });
  let cy, settling;

  function light(ids) {
    if (!cy) return;
    const lit = cy.nodes().filter((node) => ids?.includes(node.id()));
    cy.batch(() => {
      cy.elements().removeClass("dim lit");
      if (ids) cy.elements().not(lit.addClass("lit").closedNeighborhood()).addClass("dim");
    });
    element.classList.toggle("pointing", Boolean(ids));
  }

  function fit() {
    cy.resize().reset();
    spread(cy);
    declutter(cy);
  }

  function zoomBy(factor) {
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  function start() {
    const limits = { minZoom: 0.6, maxZoom: 8, boxSelectionEnabled: false, autounselectify: true };
    cy = cytoscape({ container: element, style: style(element), ...limits });
    cy.add(elements(nodes, links));
    colour(cy);
    arrange(cy);
    cy.on("zoom dragfree", () => {
      clearTimeout(settling);
      settling = setTimeout(() => cy.destroyed() || declutter(cy), 80);
    });
    cy.on("tap", "node", (event) => open(event.target.id()));
    cy.on("mouseover", "node", (event) => light([event.target.id()]));
    cy.on("mouseout", "node", () => light(null));
  }

  // It can be laid out only once it is on the page, and has a size.
  const observer = new ResizeObserver(() => {
    if (!element.clientWidth) return;
    if (!cy) start();
    fit();
  });
  observer.observe(element);
  const restyle = () => cy?.style(style(element));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle, { signal });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    cy?.destroy();
  });
  return { element, light, fit, zoomBy };
}

/** Nodes begin on a spiral, so that the same graph is always drawn alike. */
function elements(nodes, links) {
  const placed = (data, place) => {
    const [radius, angle] = [90 * Math.sqrt(place + 0.5), place * GOLDEN_ANGLE];
    const position = { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
    return { data: { ...data, colour: PALETTE[0], scale: 1 }, position };
  };
  return [...nodes.map(placed), ...links.map((data) => ({ data: { ...data, scale: 1 } }))];
}

/** A node without a family takes that of its most similar neighbour, so that clusters share one. */
function colour(cy) {
  const family = new Map(cy.nodes().map((node) => [node.id(), node.data("family") ?? node.id()]));
  for (const node of cy.nodes().filter((each) => !each.data("family") && each.degree())) {
    const nearest = node.connectedEdges().max((edge) => edge.data("weight")).ele.connectedNodes();
    const [kept, merged] = nearest.map((each) => family.get(each.id()));
    for (const [id, own] of family) if (own === merged) family.set(id, kept);
  }
  const families = [...new Set(family.values())];
  for (const node of cy.nodes()) {
    node.data("colour", PALETTE[families.indexOf(family.get(node.id())) % PALETTE.length]);
  }
}

function arrange(cy) {
  const forces = { idealEdgeLength: 50, nodeRepulsion: 60_000, nodeOverlap: 30, gravity: 0.6 };
  const once = { animate: false, randomize: false, fit: false, numIter: 500 };
  cy.layout({ name: "cose", nodeDimensionsIncludeLabels: true, componentSpacing: 50, ...forces, ...once }).run();
}

/** Stretch the layout over the canvas. Zooming out to fit it would shrink the labels. */
function spread(cy) {
  const most = ROOM_A_NODE * Math.sqrt(cy.nodes().length);
  const along = (axis, start, stop, longest) => {
    const all = cy.nodes().map((node) => node.position(axis));
    const [low, high, length] = [Math.min(...all), Math.max(...all), Math.min(stop - start, longest)];
    return (node) => (start + stop) / 2 + (length * (node.position(axis) - (low + high) / 2)) / (high - low || 1);
  };
  const x = along("x", MARGIN.x, cy.width() - MARGIN.x, 1.3 * most);
  const y = along("y", MARGIN.top, cy.height() - MARGIN.bottom, most);
  cy.nodes().positions((node) => ({ x: x(node), y: y(node) }));
}

/** As on a map: zooming in moves things apart, and a label shows once it has room. The largest go first. */
function declutter(cy) {
  cy.elements().data("scale", 1 / Math.max(cy.zoom(), 1));
  const meet = (a, b) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
  const nodes = cy.nodes().sort((one, other) => other.data("size") - one.data("size"));
  const taken = [];
  const crowded = nodes.filter((node) => {
    const label = node.boundingBox({ includeNodes: false, includeOverlays: false });
    const isCrowded = taken.some((other) => meet(label, other));
    if (!isCrowded) taken.push(label);
    return isCrowded;
  });
  cy.batch(() => {
    nodes.removeClass("crowded");
    crowded.addClass("crowded");
  });
}

/** A canvas knows no CSS variables, so the element lends its computed colours. */
function style(element) {
  const { color, backgroundColor, caretColor: line, fontFamily } = getComputedStyle(element);
  const px = (length) => (each) => (length ?? each.data("size")) * each.data("scale");
  const node = {
    width: px(),
    height: px(),
    "background-color": "data(colour)",
    "border-width": px(4),
    "border-color": "data(colour)",
    "border-opacity": 0.22,
    "border-position": "outside",
    "z-index": 1,
    label: "data(label)",
    color,
    "font-family": fontFamily,
    "font-size": px(12),
    "line-height": 1.2,
    "text-valign": "bottom",
    "text-margin-y": px(5),
    "text-wrap": "wrap",
    "text-max-width": px(130),
    "text-outline-color": backgroundColor,
    "text-outline-width": px(2),
  };
  const arrow = { "line-color": PALETTE[1], "target-arrow-color": PALETTE[1], "target-arrow-shape": "triangle" };
  return [
    { selector: "node", style: node },
    { selector: "edge", style: { width: px(1.2), "line-color": line, "curve-style": "straight" } },
    { selector: "edge[type = 'causal']", style: { width: px(2), ...arrow } },
    { selector: "node.crowded", style: { "text-opacity": 0, "z-index": 0 } },
    { selector: ".dim", style: { opacity: 0.15 } },
    { selector: "node.lit", style: { "text-opacity": 1, "z-index": 2 } },
  ];
}
