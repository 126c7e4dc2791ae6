// Getting a token: for the code in a link from `ebbing dashboard`, or from whoever is at the page.

import { chooseProject, request, signIn } from "./api.js";
import { fill, h } from "./dom.js";
import { brand } from "./frame.js";
import { notice, prose } from "./widgets.js";

/** Sign in with the address's code, or with the token that this tab has. Resolves to whether. */
export async function enter() {
  const given = new URLSearchParams(location.hash.slice(1));
  let token = sessionStorage.getItem("token");
  if (given.has("code")) {
    history.replaceState(null, "", "/");
    try {
      token = (await request("/session/open", { code: given.get("code") })).reply.token;
      chooseProject(given.get("project") ?? "");
    } catch (error) {
      if (!token) throw error;
    }
  }
  if (token) await signIn(token);
  return Boolean(token);
}

export function entrance(reason, then) {
  const problem = h("div", { role: "alert" }, reason && notice(reason));
  const input = h("input", { type: "password", required: true, autocomplete: "off" });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      const token = input.value.trim();
      if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token. Paste it once more.");
      await signIn(token);
      then();
    } catch (error) {
      fill(problem, notice(error.message, "bad"));
    }
  }

  const form = h(
    "form",
    { onsubmit },
    brand(),
    h("h1", "Open your memory"),
    h("p.quiet", prose("On its own machine, `ebbing dashboard` lets you straight in.")),
    problem,
    h("label.field", h("span", "Token"), input),
    h("p.quiet", prose("`ebbing token create NAME` makes one. It is kept until this tab closes.")),
    h("button.primary", "Open"),
  );
  return h("main.entrance", form);
}
