// Choosing several records, and acting on all of them.

import { forgetButton, markButton } from "./acts.js";
import { h } from "./dom.js";
import { clipped } from "./format.js";
import { button } from "./widgets.js";

/** Return a `bar` of acts, which shows while anything is chosen, and `pick`, which makes a box. */
export function selection() {
  const boxes = [];
  const ids = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const count = h("b", { role: "status" });
  const bar = h(
    ".bulk",
    { hidden: true, role: "toolbar", "aria-label": "Selected memories" },
    count,
    button("Select all shown", () => setAll(true), { look: "link" }),
    ["Pin", "Unpin", "Fade", "Rescue"].map((verb) => markButton(verb, ids)),
    forgetButton("Forget", () => ({ id: ids() })),
    button("Clear", () => setAll(false), { look: "link" }),
  );

  function update() {
    count.textContent = `${ids().length} selected`;
    bar.hidden = !ids().length;
  }

  function setAll(checked) {
    for (const box of boxes) box.checked = checked;
    update();
  }

  function pick(record) {
    const label = `Select: ${clipped(record.text, 40)}`;
    const box = h("input", { type: "checkbox", value: record.id, "aria-label": label });
    box.addEventListener("change", update);
    boxes.push(box);
    return h("label.pick", box);
  }

  return { bar, pick };
}
