// tests/test_typescript.py runs this against a server, in a project that has installed the package.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AccessError, EbbingError, type Hit, InputError, LimitError, Memory, NotFoundError, ServerError } from "ebbing";

const server = { url: process.env.EBBING_URL, token: process.env.EBBING_TOKEN };

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test("each operation is a method that posts to its own path", async () => {
  const echo: typeof fetch = async (url) => Response.json(String(url));
  const memory = new Memory({ ...server, url: `${server.url}/behind/proxy/`, fetch: echo });
  for (const name of JSON.parse(process.env.OPERATIONS ?? "") as string[]) {
    const [first, second] = name.split(".") as [string, string?];
    const asked = await (second ? (memory as any)[first][second]() : (memory as any)[first]());
    assert.equal(new URL(asked).pathname, `/behind/proxy/v1/${name}`);
  }
});

test("a correction leads, in the project and under the agent's name", async () => {
  const memory = new Memory({ ...server, project: "café & co", agent: "builder" });
  const old = await memory.remember({ text: "Staging uses port 8100", at: new Date("2025-03-01T10:00Z") });
  assert.equal(Date.parse(old.at), Date.parse("2025-03-01T10:00Z"));
  await memory.correct({ id: old.id, text: "Staging uses port 8300" });

  const { hits, anti_hits } = await memory.recall({ cue: "which port is staging on?" });

  const best: Hit | undefined = hits[0];
  assert.deepEqual([best?.text, best?.project, best?.agent], ["Staging uses port 8300", "café & co", "builder"]);
  assert.equal(anti_hits[0]?.id, old.id);
  assert.match(await memory.pack({ prompt: "Which port does staging use?" }), /8300/);
  assert.deepEqual(await new Memory({ ...server, project: "other" }).recent(), []);
});

test("a branch's facts stay off main", async () => {
  const trial = new Memory({ ...server, branch: "trial" });
  await trial.facts.set({ key: "region", value: "eu-west-1" });
  assert.equal((await trial.facts.get({ key: "region" })).value, "eu-west-1");
  await assert.rejects(new Memory(server).facts.get({ key: "region" }), NotFoundError);
});

test("a write that is sent twice with one key is stored once", async () => {
  const memory = new Memory({ ...server, project: "retries" });
  for (const _ of [1, 2]) await memory.remember({ text: "Once" }, { idempotencyKey: "k1" });
  assert.equal((await memory.recent()).length, 1);
});

test("pages and the export hold everything, however the stream is cut", async () => {
  const memory = new Memory({ ...server, project: "many" });
  const texts = Array.from({ length: 25 }, (_, number) => `Größe ${number}\n🦉`);
  await memory.capture({ turns: texts.map((text) => ({ text })) });

  const pages = await all(memory.pages("recent", {}, { perPage: 10 }));
  assert.deepEqual(pages.map((page) => page.length), [10, 10, 5]);
  assert.deepEqual(pages.flat().map((record) => record.text).reverse(), texts);
  assert.equal((await all(memory.pages("recent", { limit: 12 }, { perPage: 10 }))).flat().length, 12);
  assert.deepEqual(await all(memory.pages("search", { words: "absent" })), []);

  const byteByByte: typeof fetch = async (...request) => {
    const bytes = new Uint8Array(await (await fetch(...request)).arrayBuffer());
    let sent = 0;
    return new Response(
      new ReadableStream({ pull: (to) => (sent < bytes.length ? to.enqueue(bytes.slice(sent, ++sent)) : to.close()) }),
    );
  };
  for (const each of [memory, new Memory({ ...server, fetch: byteByByte })]) {
    assert.deepEqual((await all(each.export({ project: "many" }))).map((line) => line.text), texts);
  }
});

test("a signal ends a call, pages and an export with its reason", async () => {
  const memory = new Memory({ ...server, project: "aborted" });
  await memory.capture({ turns: [{ text: "One" }, { text: "Two" }] });
  await assert.rejects(memory.stats({}, { signal: AbortSignal.abort() }), { name: "AbortError" });

  const controller = new AbortController();
  const { signal } = controller;
  const started = [memory.pages("recent", {}, { perPage: 1, signal }), memory.export({}, { signal })];
  for (const each of started) assert.equal((await each.next()).done, false);
  controller.abort(new RangeError("enough"));
  for (const each of started) await assert.rejects(each.next(), RangeError);
});

test("a refusal has its class, its status and its cure", async () => {
  const memory = new Memory(server);
  const reader = new Memory({ ...server, token: process.env.READ_TOKEN });
  const refusals: [() => Promise<unknown>, typeof EbbingError, number | undefined, RegExp][] = [
    [() => memory.recall({ cue: "port", limit: 0 }), InputError, 400, /at least 1/],
    [() => memory.forget({ since: new Date("never"), until: "2030-01-01" }), InputError, undefined, /`since`/],
    [() => memory.recall({ cue: "port", limit: Number.NaN }), InputError, undefined, /`limit`/],
    [() => new Memory({ ...server, token: "ebb_wrong" }).stats(), AccessError, 401, /token/],
    [() => reader.remember({ text: "No" }), AccessError, 403, /--access write/],
    [() => all(memory.export({ project: "nowhere" })), NotFoundError, 404, /project/],
    [() => memory.remember({ text: "x".repeat(34e6) }), LimitError, 413, /serve_body_mb/],
  ];
  for (const [call, kind, status, message] of refusals) {
    await assert.rejects(call, kind);
    await assert.rejects(call, { name: kind.name, status, message });
  }
  for (const wrong of [{ url: undefined }, { url: "localhost:4477" }, { token: undefined }, { project: "" }]) {
    assert.throws(() => new Memory({ ...server, ...wrong }), InputError);
  }
});

test("what is not Ebbing is a ServerError", async () => {
  const answers: [typeof fetch, RegExp][] = [
    [() => Promise.reject(new TypeError("fetch failed")), /Is `ebbing serve` running/],
    [async () => new Response("<html>", { status: 502 }), /answered 502/],
    [async () => new Response("<html>"), /did not answer as Ebbing/],
  ];
  for (const [answer, message] of answers) {
    const memory = new Memory({ ...server, fetch: answer });
    await assert.rejects(memory.stats(), ServerError);
    await assert.rejects(all(memory.export()), { name: "ServerError", message });
  }
});
