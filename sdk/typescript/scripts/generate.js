// Write src/generated from the OpenAPI document: its types, and a method for each operation.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const PRINT_DOCUMENT =
  "import json; from ebbing.server.web.openapi import document; print(json.dumps(document()))";
const HEADER = "// Written by scripts/generate.js.\n";
const RENAMED = { Record: "MemoryRecord", Error: "ErrorBody" }; // the language has those names

const near = (path) => fileURLToPath(new URL(path, import.meta.url));

function readDocument() {
  const own = near("../../../.venv/bin/python");
  const python = process.env.PYTHON ?? (existsSync(own) ? own : "python3");
  try {
    return JSON.parse(execFileSync(python, ["-c", PRINT_DOCUMENT], { maxBuffer: 2 ** 26 }));
  } catch {
    console.error(`${python} can't describe Ebbing. Set PYTHON to a Python that has it installed.`);
    process.exit(1);
  }
}

/** An argument that takes a time or any other string takes a Date too. A result's time is a string. */
function markMoments(_key, schema) {
  const choices = schema?.anyOf ?? [];
  const time = choices.find((each) => each.format === "date-time");
  if (time && choices.some((each) => each.type === "string" && !each.format)) time.format = "moment";
  return schema;
}

async function types(document) {
  const tree = await openapiTS(JSON.parse(JSON.stringify(document, markMoments)), {
    defaultNonNullable: false,
    transform: ({ format }) => (format === "moment" ? ts.factory.createTypeReferenceNode("Date") : undefined),
  });
  return astToString(tree);
}

function comment(...paragraphs) {
  const text = paragraphs.filter(Boolean).join("\n\n").replaceAll("*/", "*\\/");
  return text && `/**\n${text.replace(/^/gm, " * ")}\n */\n`;
}

/** Arguments get no names of their own, as `Arguments<"recall">` has them. */
function namedTypes({ schemas }) {
  const values = Object.entries(schemas).filter(([name]) => !name.endsWith("Arguments"));
  const lines = values.map(
    ([name, { description }]) =>
      `${comment(description)}export type ${RENAMED[name] ?? name.replace(/\W/g, "")} = ` +
      `components["schemas"]["${name}"];`,
  );
  return `import type { components } from "./schema.js";\n\n${lines.join("\n")}\n`;
}

/** The operations that answer with JSON. A stream, such as the export, is written by hand. */
function operationsOf({ paths, components }) {
  return Object.values(paths)
    .map((path) => path.post)
    .filter((post) => post?.responses[200].content["application/json"])
    .map((post) => {
      const model = post.requestBody.content["application/json"].schema.$ref.split("/").at(-1);
      return {
        name: post.operationId,
        post,
        hasRequired: components.schemas[model].required?.length > 0,
        isPaged: post.parameters.some(({ $ref }) => $ref.endsWith("/page")),
      };
    });
}

function needs(post) {
  if (post["x-access"] === "owner") return "Only the owner may do this, so a server refuses every token.";
  const reach = post["x-across-projects"] ? ", and a token that is not confined to projects" : "";
  return `Needs ${post["x-access"]} access${reach}.`;
}

/** Return an operation's name within its group with its comment, its signature, and its call. */
function method({ name, post, hasRequired }) {
  return {
    head: comment(post.summary, post.description, needs(post)) + name.split(".").at(-1),
    signature:
      `(args${hasRequired ? "" : "?"}: Arguments<"${name}">, options?: CallOptions)` +
      `: Promise<Result<"${name}">>`,
    call: `this.call("${name}", args, options)`,
  };
}

function methods(operations) {
  const groups = new Map();
  for (const each of operations) {
    const group = each.name.includes(".") ? each.name.split(".")[0] : "";
    groups.set(group, [...(groups.get(group) ?? []), method(each)]);
  }
  const members = [...groups].flatMap(([group, own]) =>
    group
      ? `readonly ${group} = {\n${own.map((m) => `${m.head}: ${m.signature} => ${m.call},`).join("\n")}\n};`
      : own.map((m) => `${m.head}${m.signature} { return ${m.call}; }`),
  );
  const names = (some) => some.map(({ name }) => `"${name}"`).join(" | ");
  return `import { type Arguments, type CallOptions, Caller, type Result } from "../caller.js";

/** The operations whose results come in pages. */
export type PagedName = ${names(operations.filter((each) => each.isPaged))};

export class Operations extends Caller {\n${members.join("\n")}\n}\n`;
}

const document = readDocument();
const files = {
  "schema.ts": await types(document),
  "types.ts": namedTypes(document.components),
  "operations.ts": methods(operationsOf(document)),
};
for (const folder of ["../src/generated", "../dist"]) rmSync(near(folder), { recursive: true, force: true });
mkdirSync(near("../src/generated"));
for (const [name, text] of Object.entries(files)) writeFileSync(near(`../src/generated/${name}`), HEADER + text);
