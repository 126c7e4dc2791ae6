// Making elements. A string is always a text node, so nothing in memory can become markup.

/** h("a.quiet", { href, onclick }, "text", child). Attributes and children may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

/** Replace an element's children. Lists are flattened, and what is falsy is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Redraw an element, and give the focus to whatever takes the place of the control that had it. */
export function keepingFocus(element, redraw) {
  const stops = () => [...element.querySelectorAll("a, button, input, select, summary, [tabindex='0']")];
  const place = stops().indexOf(document.activeElement);
  redraw();
  if (place >= 0) (stops()[place] ?? stops().at(-1))?.focus({ preventScroll: true });
}

/** A drop-down of [value, label] pairs. */
export function select(label, options, chosen, onchoose) {
  return h(
    "select",
    { "aria-label": label, onchange: (event) => onchoose(event.target.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}
