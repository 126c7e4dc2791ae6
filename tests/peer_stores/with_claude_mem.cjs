// claude-mem's own store class, which needs Bun.
require("fs").mkdirSync(".claude-mem", { recursive: true });
const { SessionStore } = require(`${process.env.NODE_PATH}/claude-mem/plugin/sqlite/SessionStore.js`);

const store = new SessionStore(".claude-mem/claude-mem.db");
const prompt = "Why does the tide table show yesterday?";
const session = store.createSDKSession("c1", "tides", prompt);
store.updateMemorySessionId(session, "m1");
store.saveUserPrompt("c1", 1, prompt, session);
const observation = {
  type: "bugfix",
  title: "Tide table was a day behind",
  subtitle: "Dates were cut in UTC",
  narrative: "The harbour's zone is now applied before the date is cut.",
  facts: ["Auckland is 13 hours ahead in summer"],
  concepts: ["gotcha"],
  files_read: ["src/table.py"],
  files_modified: ["src/dates.py"],
};
store.storeObservation("m1", "tides", observation, 1, 0, Date.UTC(2025, 5, 1, 8));
const summary = {
  request: "Fix the tide table",
  investigated: "Date handling",
  learned: "Zones matter",
  completed: "The table is right",
  next_steps: "Add moon phases",
  notes: null,
};
store.storeSummary("m1", "tides", summary, 1, 0, Date.UTC(2025, 5, 1, 9));
store.close();
