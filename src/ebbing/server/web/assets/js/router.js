// The address names a screen and its options, as in #/browse?by=topics. It never holds a query.

export function place() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  return { screen: path || "search", options: Object.fromEntries(new URLSearchParams(query)) };
}

export function link(screen, options = {}) {
  const query = String(new URLSearchParams(Object.entries(options).filter(([, value]) => value)));
  return `#/${screen}${query && "?"}${query}`;
}

export function go(screen, options) {
  location.hash = link(screen, options);
}

/** Draw the screen anew, because something was written. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}
