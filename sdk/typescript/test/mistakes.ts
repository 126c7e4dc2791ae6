// Compiled, never run. A marked line that compiles is an error.

import { type Hit, Memory } from "ebbing";

// @ts-expect-error: no token
const memory = new Memory({ url: "http://127.0.0.1:4477" });

// @ts-expect-error: no arguments
await memory.recall();
// @ts-expect-error: the argument is `cue`
await memory.recall({ query: "port" });
// @ts-expect-error: a limit is a number
await memory.recall({ cue: "port", limit: "3" });
// @ts-expect-error: not one of the choices
await memory.recall({ cue: "port", order: "worst" });
// @ts-expect-error: no value
await memory.facts.set({ key: "port" });
// @ts-expect-error: no such operation
await memory.facts.guess({ key: "port" });
// @ts-expect-error: it takes no arguments
await memory.stats({ project: "api" });
// @ts-expect-error: a turn needs text
await memory.capture({ turns: [{ role: "user" }] });
// @ts-expect-error: it has no pages
memory.pages("recall", { cue: "port" });
// @ts-expect-error: no words
memory.pages("search", {});
// @ts-expect-error: a pack is a string
const hits: Hit[] = await memory.pack({ prompt: "port" });
// @ts-expect-error: a result's time is a string
const when: Date = (await memory.get({ id: "a1" })).at;
