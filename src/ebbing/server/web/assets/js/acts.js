// What a person can do to records, from any screen.

import { call, session } from "./api.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { clipped, counted, number, spaced } from "./format.js";
import { refresh } from "./router.js";
import { button, toast } from "./widgets.js";

const QUOTED = 4;
const MARKS = {
  Pin: ["pin", { pinned: true }, "Pinned"],
  Unpin: ["pin", { pinned: false }, "Unpinned"],
  Fade: ["fade", {}, "Faded"],
  Rescue: ["rescue", {}, "Rescued"],
};

/** Tell what was done, and show it. */
export function done(message) {
  toast(message);
  refresh();
}

/** A button that pins, unpins, fades or rescues the records that `ids()` names. */
export function markButton(verb, ids) {
  const [operation, args, past] = MARKS[verb];
  async function work() {
    const chosen = ids();
    try {
      for (const id of chosen) await call(operation, { id, ...args });
      toast(`${past} ${counted(chosen.length, "memory")}.`);
    } finally {
      refresh();
    }
  }
  return button(verb, work, { needs: "write" });
}

/** Count what would be destroyed, ask, and destroy it. */
export async function forget(args, { operation = "forget", project = session.project } = {}) {
  const { count, ids, repeats } = await call(operation, { ...args, dry_run: true }, project);
  if (!count) return toast("There is nothing to forget.");
  const what = counted(count, "memory");
  const some = await Promise.all(ids.slice(0, QUOTED).map((id) => call("get", { id })));
  const rest = count > some.length && h("li.quiet", `and ${number(count - some.length)} more`);
  const body = [
    h("ul.quotes", some.map(({ text }) => h("li", { dir: "auto" }, clipped(text, 140))), rest),
    h("p", "This can't be undone. Whatever was learned from these words goes with them."),
    repeats.length && h("p", `What says the same stays: ${counted(repeats.length, "memory")}.`),
  ];
  const submit = async () => {
    const forgotten = await call(operation, args, project);
    dispatchEvent(new CustomEvent("forgotten", { detail: forgotten.ids }));
    done(`Forgot ${counted(forgotten.count, "memory")}.`);
  };
  return ask({ title: `Forget ${what} for good?`, body, verb: "Forget", danger: true, submit });
}

export function forgetButton(label, args, options) {
  return button(label, () => forget(args(), options), { look: "danger", needs: "destroy" });
}

/** Ask for a new wording. `then` gets the record that replaces this one. */
export function correct(record, then) {
  return ask({
    title: "Correct this memory",
    body: h("p.quiet", "The old wording stays in its history, marked as replaced."),
    fields: [{ name: "text", label: "What is true", value: record.text, rows: 6 }],
    verb: "Save",
    async submit({ text }) {
      if (text === record.text) throw new Error("The wording is the same. Change it, or cancel.");
      then(await call("correct", { id: record.id, text }, record.project));
      done("Corrected.");
    },
  });
}

export function destination() {
  const project = session.project || session.terms.projects?.[0];
  return project ? `the project ${project}` : "every project";
}

export function rememberButton(look = "plain") {
  const work = () =>
    ask({
      title: "Remember something",
      body: h("p.quiet", `It is kept word for word, for ${destination()}.`),
      fields: [{ name: "text", label: "Note", rows: 4 }],
      verb: "Remember",
      submit: (note) => call("remember", note).then(() => done("Remembered.")),
    });
  return button("Add a note", work, { look, needs: "write" });
}

export function sleepButton() {
  async function work() {
    toast("Sleeping. With much to learn from, this takes some minutes.");
    const { skipped, failed, ...counts } = await call("sleep");
    const found = Object.entries(counts).filter(([, count]) => count);
    const told = found.map(([name, count]) => `${spaced(name)} ${number(count)}`).join(", ");
    const lines = [
      told ? `Slept: ${told}.` : "Slept, and found nothing new.",
      skipped.length && `Skipped for want of a model: ${skipped.join(", ")}.`,
      failed.length && `Failed: ${failed.join(", ")}. \`ebbing status\` tells why.`,
    ];
    done(lines.filter(Boolean).join(" "));
  }
  return button("Sleep now", work, { needs: "write", spans: true });
}

export function pauseButton(isPaused, label = isPaused ? "Resume" : "Pause") {
  const resume = () => call("pauses.end").then(() => done("Ebbing is listening again."));
  const pause = () => call("pauses.begin").then(() => done("Paused."));
  const needs = isPaused ? "owner" : "write";
  return button(label, isPaused ? resume : pause, { needs, spans: true });
}
