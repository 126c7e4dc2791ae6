// Small pieces that all screens share.

import { refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

let toastTimer;

/** A message of Ebbing's own, with its `commands` set as code. */
export function prose(message) {
  return message.split("`").map((piece, place) => (place % 2 ? h("code", piece) : piece));
}

export function toast(message, { isError = false } = {}) {
  const box = fill(document.getElementById("toast"), prose(message));
  box.classList.toggle("error", isError);
  box.togglePopover(false); // showing it anew puts it above an open dialog
  box.togglePopover(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.togglePopover(false), isError ? 9_000 : 4_000);
}

/** A button that waits for its work and tells of a failure. If the token may not, it says why. */
export function button(label, work, { look = "plain", name, ...terms } = {}) {
  const refused = terms.needs && refusal(terms);
  const element = h(`button.${look}`, { type: "button", "aria-label": name }, label);
  if (refused) {
    element.classList.add("refused");
    element.title = refused.replaceAll("`", "");
  }
  element.addEventListener("click", async () => {
    if (refused) return toast(refused, { isError: true });
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      toast(error.message, { isError: true });
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

export function heading(title, about, ...actions) {
  const words = h("div", h("h1", title), about && h("p.quiet", about));
  return h("header.heading", words, h(".actions", actions));
}

export function empty(symbol, title, advice, ...actions) {
  return h(".empty", icon(symbol), h("h2", title), h("p", prose(advice)), h(".actions", actions));
}

export const locked = (reason) => empty("lock", "Not with this token", reason);

export function failed(error, retry) {
  if (error.name === "NotFoundError") {
    return empty("waves", "That is no longer here", "It may have been forgotten or regrouped, or be in another project.");
  }
  const box = empty("warning", "That did not work", error.message, button("Try again", retry));
  box.role = "alert";
  return box;
}

export const notice = (message, look = "warn") => h(`p.notice.${look}`, prose(message));
export const badge = (text, look = "grey") => h(`span.badge.${look}`, text);
export const meter = (share) => h("span.meter", { "--share": share, "aria-hidden": "true" });

/** Links that switch between the parts of a screen: [label, href, isCurrent]. */
export function tabs(label, items) {
  const tab = ([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, items.map(tab));
}

/** Large numbers: [value, label]. */
export function figures(items) {
  const figure = ([value, label]) => h("div", h("dt", label), h("dd", value));
  return h("dl.figures", items.map(figure));
}

export const section = (title, ...children) => h("section", h("h2", title), children);

/** A disclosure whose content is fetched when it is first opened. */
export function lazyDetails(label, load) {
  const content = h(".disclosed");
  const show = async () => fill(content, await load().catch((error) => failed(error, show)));
  const details = h("details", h("summary", label), content);
  details.addEventListener("toggle", show, { once: true });
  return details;
}
