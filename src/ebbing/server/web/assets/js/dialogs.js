// Asking before an act, and forms.

import { fill, h } from "./dom.js";
import { button, notice } from "./widgets.js";

/** Open a modal dialog, which leaves the page when it closes. */
export function openDialog(selector, label, ...children) {
  const dialog = h(`dialog${selector}`, { "aria-label": label }, children);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

function field({ name, label, value = "", rows, required = true, hint, readonly = false }) {
  const input = h(rows ? "textarea" : "input", { name, rows, required, readonly, dir: "auto" });
  input.autocomplete = "off";
  input.value = value;
  input.autofocus = !readonly;
  return h("label.field", h("span", label), input, hint && h("small.quiet", hint));
}

/** Show a form. If `submit` fails, it stays open with all that was typed. */
export function ask({ title, body, fields = [], verb, danger = false, submit }) {
  const problem = h("div", { role: "alert" });
  const accept = h(danger ? "button.danger.solid" : "button.primary", verb);
  const cancel = button("Cancel", () => dialog.close());
  cancel.autofocus = !fields.length;
  const parts = [h("h2", title), body, fields.map(field), problem, h(".actions", cancel, accept)];
  const form = h("form", { onsubmit, onkeydown }, parts);
  const dialog = openDialog(".question", title, form);

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (accept.ariaBusy) return;
    accept.ariaBusy = "true";
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    } finally {
      accept.ariaBusy = null;
    }
  }
}
