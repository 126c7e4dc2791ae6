// Talking to the server, and knowing what this tab's token may do there.

const LEVELS = ["read", "write", "destroy", "owner"];

/** `terms` are the token's. A `project` of "" stands for all. */
export const session = { terms: null, project: sessionStorage.getItem("project") ?? "" };

export function chooseProject(name) {
  session.project = name;
  sessionStorage.setItem("project", name);
}

/** The argument that widens a call to all projects, unless one is chosen. */
export const reach = () => ({ all_projects: !session.project });

export async function request(path, body, token = sessionStorage.getItem("token")) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("Ebbing does not answer. If it was stopped, run `ebbing dashboard` again.");
  });
  const reply = await response.json().catch(() => {
    throw new Error(`Something other than Ebbing answered, with status ${response.status}. Check the proxy.`);
  });
  if (response.status === 401 && session.terms) {
    signOut("This tab's token was revoked, or the dashboard was restarted.");
  }
  if (!response.ok) throw Object.assign(new Error(reply.message), { name: reply.error });
  return { reply, hasMore: response.headers.has("Link") };
}

function address(operation, query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `/v1/${operation}?${new URLSearchParams(given)}`;
}

/** Run an operation: in the chosen project, or in `project`, where null is global. */
export async function call(operation, args = {}, project = session.project) {
  return (await request(address(operation, { project }), args)).reply;
}

export function callPage(operation, args, page, size, project = session.project) {
  return request(address(operation, { project, page, per_page: size }), args);
}

export async function signIn(token) {
  session.terms = (await request("/session", undefined, token)).reply;
  sessionStorage.setItem("token", token);
  const own = session.terms.projects;
  if (own && !own.includes(session.project)) chooseProject("");
}

export function signOut(reason = "") {
  sessionStorage.removeItem("token");
  session.terms = null;
  dispatchEvent(new CustomEvent("signedout", { detail: reason }));
}

/** Say why the token may not do something, or return "". */
export function refusal({ needs = "read", spans = false } = {}) {
  const { access, projects } = session.terms;
  if (LEVELS.indexOf(access) < LEVELS.indexOf(needs)) {
    return needs === "owner"
      ? "Only the owner may do this. Run `ebbing dashboard` on the machine that holds the memory."
      : `This needs ${needs} access, and your token has ${access}. ` +
          `Make one with \`ebbing token create NAME --access ${needs}\`.`;
  }
  if (!(spans && projects)) return "";
  return `This spans all projects, and your token is for ${projects.join(", ")} alone.`;
}
