// Line icons on a grid of 24.

const SVG = "http://www.w3.org/2000/svg";
const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const PATHS = {
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5 20 20`,
  browse: "M4 5h16v5H4zM4 14h16v5H4z",
  graph: `${circle(6, 7, 2.5)}${circle(18, 6, 2)}${circle(13, 18, 3)}M8.5 6.8 16 6.2M7.3 9.2l4 6.2M17.2 8l-3 7.2`,
  beliefs: "M9.5 20h5M9.5 16.5c0-2.5-3.5-3.5-3.5-7a6 6 0 0 1 12 0c0 3.5-3.5 4.5-3.5 7z",
  knowledge: "M12 6.5C10 5 7 4.5 3.5 5v13c3.5-.5 6.5 0 8.5 1.5 2-1.5 5-2 8.5-1.5V5C17 4.5 14 5 12 6.5zv13",
  review: `${circle(12, 12, 8.5)}M8.5 12.3l2.5 2.5 4.5-5.3`,
  log: `${circle(12, 12, 8.5)}M12 7.5V12l3 2`,
  health: "M3 12h4l2.5-6.5 5 13L17 12h4",
  settings: `M4 8h8m5 0h3M4 16h3m5 0h8${circle(14.5, 8, 2.5)}${circle(9.5, 16, 2.5)}`,
  upload: "M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v4h16v-4",
  close: "M6 6l12 12M18 6 6 18",
  waves: "M3 8q3-3 6 0t6 0 6 0M3 13q3-3 6 0t6 0M3 18q3-3 6 0",
  warning: "M12 4 3 19.5h18zM12 10v4.5M12 17v.1",
  lock: "M5.5 11h13v9h-13zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  pause: "M9 6v12M15 6v12",
  play: "M8 5.5v13L18.5 12z",
  back: "M19 12H5M10 7l-5 5 5 5",
  arrow: "M5 12h14M14 7l5 5-5 5",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
