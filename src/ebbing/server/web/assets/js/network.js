// Drawing nodes and links, with Cytoscape. Labels are painted on a canvas, and so are only ever text.

import cytoscape from "../vendor/cytoscape/cytoscape.min.js";
import { h } from "./dom.js";

const PALETTE = ["#2a9d9f", "#e09a3e", "#6f86d6", "#d9738a", "#6fae62", "#a77bca", "#4aa3d8", "#c98862"];
const GOLDEN_ANGLE = 2.399963;
const PADDING = 36;

/** Nodes have an `id`, a `label`, a `size` and perhaps a `family`, which shares a colour. */
export function network(nodes, links, open, signal) {
  const element = h(".canvas", { role: "img", "aria-label": "The graph. The list beside it has the same." });
  let cy;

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
    cy.resize().fit(undefined, PADDING);
    if (cy.zoom() > 1.2) cy.zoom(1.2).center();
  }

  function zoomBy(factor) {
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
  }

  function start() {
    const limits = { minZoom: 0.1, maxZoom: 3, boxSelectionEnabled: false, autounselectify: true };
    cy = cytoscape({ container: element, style: style(element), ...limits });
    cy.add(elements(nodes, links));
    colour(cy);
    arrange(cy);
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
    return { data: { ...data, colour: PALETTE[0] }, position };
  };
  return [...nodes.map(placed), ...links.map((data) => ({ data: { ...data } }))];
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

/** A canvas knows no CSS variables, so the element lends its computed colours. */
function style(element) {
  const { color, backgroundColor, caretColor: line, fontFamily } = getComputedStyle(element);
  const node = {
    width: "data(size)",
    height: "data(size)",
    "background-color": "data(colour)",
    "border-width": 6,
    "border-color": "data(colour)",
    "border-opacity": 0.22,
    "border-position": "outside",
    label: "data(label)",
    color,
    "font-family": fontFamily,
    "font-size": 14,
    "min-zoomed-font-size": 6,
    "text-valign": "bottom",
    "text-margin-y": 8,
    "text-wrap": "wrap",
    "text-max-width": 130,
    "text-outline-color": backgroundColor,
    "text-outline-width": 2,
  };
  const arrow = { "line-color": PALETTE[1], "target-arrow-color": PALETTE[1], "target-arrow-shape": "triangle" };
  return [
    { selector: "node", style: node },
    { selector: "edge", style: { width: 1.5, "line-color": line, "curve-style": "straight" } },
    { selector: "edge[type = 'causal']", style: { width: 2.5, ...arrow } },
    { selector: ".dim", style: { opacity: 0.15 } },
    { selector: ".lit", style: { "font-weight": 600, "min-zoomed-font-size": 0, "z-index": 1 } },
  ];
}
