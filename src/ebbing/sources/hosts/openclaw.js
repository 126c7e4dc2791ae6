const blocks = (message) =>
  Array.isArray(message.content) ? message.content : [{ type: "text", text: message.content }];

const textOf = (message) =>
  blocks(message)
    .filter((block) => block.type === "text" && block.text?.trim())
    .map((block) => block.text)
    .join("\n\n");

// Heartbeats, timed jobs and other agents write prompts too.
const isPersons = (context) =>
  (context.trigger ?? "user") === "user" &&
  (context.inputProvenance?.kind ?? "external_user") === "external_user" &&
  !context.sessionKey?.includes(":subagent:");

function lastExchange(messages) {
  const first = messages.findLastIndex((message) => message.role === "user");
  const turns = [];
  let tools = [];
  for (const [place, message] of messages.entries()) {
    if (first < 0 || place < first || !["user", "assistant"].includes(message.role)) continue;
    const text = textOf(message);
    if (text) {
      const isSame = (other) => other.role === message.role && textOf(other).trim() === text.trim();
      turns.push({ role: message.role, text, tools, earlier: messages.slice(0, place).filter(isSame).length });
      tools = [];
    }
    tools.push(...blocks(message).filter((block) => block.type === "toolCall").map((call) => call.name));
  }
  return turns;
}

export default {
  id: "ebbing",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      if (!isPersons(context)) return;
      const pack = await packFor(context.sessionId, context.workspaceDir, event.prompt, []);
      return pack ? { prependContext: pack } : undefined;
    });
    api.on("agent_end", async (event, context) => {
      if (!isPersons(context)) return;
      await send("Stop", context.sessionId, context.workspaceDir, { turns: lastExchange(event.messages ?? []) });
    });
  },
};
