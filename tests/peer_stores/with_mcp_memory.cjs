// The reference memory server, called over its standard input.
const { spawnSync } = require("child_process");

const server = `${process.env.NODE_PATH}/@modelcontextprotocol/server-memory/dist/index.js`;
const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "make", version: "1" } };

function call(name, given) {
  const input = [
    { id: 1, method: "initialize", params: hello },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/call", params: { name, arguments: given } },
  ].map((message) => JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n").join("");
  spawnSync("node", [server], { input, env: { ...process.env, MEMORY_FILE_PATH: `${process.cwd()}/memory.jsonl` } });
}

call("create_entities", {
  entities: [
    { name: "Inês", entityType: "person", observations: ["Plays the cello", "Rehearses on Tuesdays"] },
    { name: "Harbour Quartet", entityType: "ensemble", observations: [] },
  ],
});
call("create_relations", { relations: [{ from: "Inês", to: "Harbour Quartet", relationType: "plays_in" }] });
