const packs = new Map(); // by session, for its current turn
const subagents = new Set();
const times = new Map();

function turn(session, role, text) {
  const key = JSON.stringify([session, role, text.trim()]);
  times.set(key, (times.get(key) ?? -1) + 1);
  return { role, text, earlier: times.get(key) };
}

async function prompted(session, folder, text) {
  if (text && !subagents.has(session)) {
    packs.set(session, await packFor(session, folder, text, [turn(session, "user", text)]));
  }
}

async function replied(session, folder, text) {
  if (text && !subagents.has(session)) {
    await send("Stop", session, folder, { turns: [turn(session, "assistant", text)] });
  }
}

// The first plugin API.
const server = async ({ directory }) => ({
  event: async ({ event }) => {
    if (event.type === "session.created" && event.properties.info?.parentID) subagents.add(event.properties.info.id);
  },
  "chat.message": async ({ sessionID }, { parts }) => {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    await prompted(sessionID, directory, typed.map((part) => part.text).join("\n\n"));
  },
  "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
    if (packs.get(sessionID)) system.push(packs.get(sessionID));
  },
  "experimental.text.complete": ({ sessionID }, { text }) => replied(sessionID, directory, text),
});

// The second.
async function setup({ location, session, event }) {
  await session?.hook("prompt", (own) => prompted(own.sessionID, location.directory, own.prompt.text));
  await session?.hook("context", (own) => {
    if (packs.get(own.sessionID)) own.system.push({ type: "text", text: packs.get(own.sessionID) });
  });
  (async () => {
    for await (const { type, data } of event?.subscribe({}) ?? []) {
      if (type === "session.created" && data.parentID) subagents.add(data.sessionID);
      if (type === "session.text.ended") await replied(data.sessionID, location.directory, data.text);
    }
  })().catch(() => {});
}

export default { id: "ebbing", server, setup };
