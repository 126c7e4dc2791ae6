// The screens, in the sidebar's order. Each takes the address's options, and resolves to its content.

import { beliefs } from "./views/beliefs.js";
import { browse } from "./views/browse.js";
import { graph } from "./views/graph.js";
import { health } from "./views/health.js";
import { knowledge } from "./views/knowledge.js";
import { log } from "./views/log.js";
import { review } from "./views/review.js";
import { search } from "./views/search.js";
import { settings } from "./views/settings.js";

export const SCREENS = { search, browse, graph, beliefs, knowledge, review, log, health, settings };
