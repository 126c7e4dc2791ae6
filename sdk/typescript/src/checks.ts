// What the server never sees, it can't refuse. These catch it for programs that no compiler checked.

import { InputError } from "./errors.js";

/** Refuse an option that would have no effect, such as a misspelled `project`. */
export function checkOptions(options: unknown, known: readonly string[], hint: string): void {
  if (typeof options !== "object" || options === null) {
    throw new InputError(`The options must be one object, with any of: ${known.join(", ")}.`);
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new InputError(`There is no option \`${unknown}\`. The options are: ${known.join(", ")}. ${hint}`);
  }
}

/** Check the options of a call, which are `signal` and one more at most. */
export function checkCallOptions(options: { signal?: unknown }, ...more: string[]): void {
  checkOptions(options, ["signal", ...more], "An operation's arguments all go in the object before.");
  if (options.signal != null && typeof (options.signal as AbortSignal).aborted !== "boolean") {
    throw new InputError("`signal` must be an AbortSignal, such as `controller.signal`.");
  }
}

export function isHeaderValue(text: string): boolean {
  return /^[!-~]+$/.test(text);
}

/** Return a server's URL without its last slash. */
export function baseOf(url: string | URL | undefined): string {
  const problem = new InputError("`url` must be like http://127.0.0.1:4477.");
  let parsed: URL;
  try {
    parsed = new URL(url ?? "");
  } catch {
    throw problem;
  }
  const hasMore = parsed.username || parsed.password || parsed.search || /\/v1\/*$/.test(parsed.pathname);
  if (!/^https?:$/.test(parsed.protocol) || hasMore) throw problem;
  return parsed.origin + parsed.pathname.replace(/\/+$/, "");
}

/** Return arguments as JSON, which by itself would empty a Map or a Set. */
export function bodyOf(args: unknown): string {
  if (args != null && (typeof args !== "object" || Array.isArray(args))) {
    throw new InputError('The arguments go by name in one object, as in `remember({ text: "…" })`.');
  }
  function checked(this: Record<string, unknown>, key: string, value: unknown): unknown {
    const given = this[key];
    // JSON has `null` for NaN and for an invalid Date, which would drop a condition, even of `forget`.
    if ((given instanceof Date || typeof given === "number") && !Number.isFinite(Number(given))) {
      throw new InputError(`\`${key}\` is not usable. Give a finite number or a valid Date.`);
    }
    if (value instanceof Map) return Object.fromEntries(value);
    return value instanceof Set ? [...value] : value;
  }
  try {
    return JSON.stringify(args ?? {}, checked);
  } catch (cause) {
    if (cause instanceof InputError) throw cause;
    throw new InputError("The arguments can't be sent as JSON. Give plain values.", { cause });
  }
}
