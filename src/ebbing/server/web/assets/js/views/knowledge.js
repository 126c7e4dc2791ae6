// What is kept under a name, and standing orders: listing, adding, editing and removing them.

import { destination, done } from "../acts.js";
import { call, reach, session } from "../api.js";
import { badges, opening, time, wording } from "../cards.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { capital } from "../format.js";
import { paged } from "../paging.js";
import { link } from "../router.js";
import { button, empty, heading, tabs } from "../widgets.js";

const ABOUT = {
  fact: "An exact value under a key, such as a port, a date or a name.",
  pattern: "A short rule that an assistant should follow when it applies.",
  skill: "A workflow of several steps, in Markdown.",
  directive: "A standing order, which opens every conversation.",
};
const EDITORS = { fact: editFact, pattern: editProcedure, skill: editProcedure, directive: addDirective };

export async function knowledge(options) {
  const kind = Object.hasOwn(ABOUT, options.kind) ? options.kind : "fact";
  const tab = (name) => [`${capital(name)}s`, link("knowledge", { kind: name }), name === kind];
  const add = button(`New ${kind}`, () => EDITORS[kind](kind), { look: "primary", needs: "write" });
  const args = { kind, only: "holding", faded: true, ...reach() };
  const list = await paged("browse.records", args, (some) => some.map(entry), { selector: ".tiles" });
  return [
    heading("Knowledge", "What you and your assistants have set down on purpose.", add),
    tabs("Kinds of knowledge", Object.keys(ABOUT).map(tab)),
    list ?? empty("knowledge", `No ${kind}s yet`, ABOUT[kind]),
  ];
}

/** A fact's text is "key: value". */
const valueOf = ({ name, text }) => text.replace(`${name}: `, "");

function entry(record) {
  const { kind, name, title, category, project } = record;
  const facts = [record.author, time(record.at), category, project ?? "every project"].filter(Boolean);
  const isOrder = kind === "directive";
  const acts = h(
    ".actions",
    !isOrder && button("Edit", () => EDITORS[kind](kind, record), { needs: "write" }),
    button("Remove", () => remove(record), { needs: isOrder ? "owner" : "write" }),
  );
  const byline = h(".byline", facts.map((fact) => h("span", fact)), badges(record));
  const text = kind === "fact" ? h("p.wording.clamped", { dir: "auto" }, valueOf(record)) : wording(record);
  const parts = [name && h("h3", name), byline, title && h("p.quiet", title), text, acts];
  return opening(h("article.tile", parts), record.id);
}

/** An edit goes to the project that holds the record, whichever is chosen. */
function editor(kind, record, fields, save) {
  const project = record ? record.project : session.project;
  const about = record ? "The earlier version stays in its history." : `${ABOUT[kind]} It is for ${destination()}.`;
  return ask({
    title: `${record ? "Edit" : "New"} ${kind}`,
    body: h("p.quiet", about),
    fields,
    verb: "Save",
    submit: (values) => save(values, project).then(() => done(`Saved the ${kind}.`)),
  });
}

async function editFact(kind, record) {
  const old = record && (await call("facts.get", { key: record.name }, record.project));
  const fields = [
    { name: "key", label: "Key", value: old?.key, readonly: Boolean(old) },
    { name: "value", label: "Value", value: record && valueOf(record), rows: 3 },
    { name: "category", label: "Category", value: old?.category ?? "", required: false },
  ];
  if (Array.isArray(old?.value)) {
    // Setting the key would replace its whole list, and this is one item of it.
    const save = ({ value }, project) => call("correct", { id: record.id, text: value }, project);
    return editor(kind, record, fields.slice(0, 2), save);
  }
  return editor(kind, record, fields, (values, project) =>
    call("facts.set", { ...values, category: values.category || null }, project),
  );
}

async function editProcedure(kind, record) {
  const old = record && (await call(`${kind}s.read`, { name: record.name }, record.project));
  const fields = [
    { name: "name", label: "Name", value: old?.name, readonly: Boolean(old) },
    { name: "description", label: "When it applies", value: old?.title ?? "", required: false },
    { name: "content", label: "Content", value: old?.text, rows: kind === "skill" ? 12 : 5 },
  ];
  return editor(kind, record, fields, (values, project) =>
    call(`${kind}s.write`, { ...values, description: values.description || null }, project),
  );
}

function addDirective(kind) {
  const fields = [{ name: "text", label: "Order", rows: 3 }];
  return editor(kind, null, fields, (values, project) => call("directives.add", values, project));
}

function remove({ kind, id, name, project }) {
  const args = { fact: { key: name }, directive: { id } }[kind] ?? { name };
  const what = kind === "fact" ? "Every value of this key is hidden" : "It is hidden";
  return ask({
    title: `Remove ${name ?? `this ${kind}`}?`,
    body: h("p", `${what}, not destroyed. You can revert that in the log.`),
    verb: "Remove",
    submit: () => call(`${kind}s.remove`, args, project).then(() => done(`Removed the ${kind}.`)),
  });
}
