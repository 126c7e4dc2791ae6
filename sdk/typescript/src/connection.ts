import { baseOf, bodyOf, checkOptions, isHeaderValue } from "./checks.js";
import { EbbingError, errorNamed, InputError, ServerError } from "./errors.js";

export interface MemoryOptions {
  /** Where `ebbing serve` listens, such as `http://127.0.0.1:4477`. Undefined is an `InputError`. */
  url: string | URL | undefined;
  /** From `ebbing token create NAME`. It decides the user. Undefined is an `InputError`. */
  token: string | undefined;
  /** Writes go here, and reads see it and the global records. Without one, calls are global. */
  project?: string | undefined;
  /** The name to put on what is written. By default the token's. */
  agent?: string | undefined;
  /** An open branch to read and write, in place of main. */
  branch?: string | undefined;
  /** To use in place of the runtime's own, as for a proxy or a longer timeout. */
  fetch?: typeof fetch | undefined;
}

export interface Abortable {
  /** Stop waiting, and reject with the signal's reason. The server may still finish the call. */
  signal?: AbortSignal | undefined;
}

interface Extras extends Abortable {
  query?: Record<string, string>;
  idempotencyKey?: string | undefined;
}

const PLACE = ["project", "agent", "branch"] as const;

/** Requests to one server, with every failure turned into an `EbbingError`. */
export class Connection {
  readonly #base: string;
  readonly #token: string;
  readonly #place: Record<string, string> = {};
  readonly #fetch: typeof fetch | undefined;

  constructor(options: MemoryOptions) {
    checkOptions(options, ["url", "token", ...PLACE, "fetch"], "The token decides the user.");
    this.#base = baseOf(options.url);
    this.#token = String(options.token ?? "").trim();
    this.#fetch = options.fetch;
    if (!isHeaderValue(this.#token)) {
      throw new InputError("`token` is missing or is not one. `ebbing token create NAME` makes one.");
    }
    for (const name of PLACE) {
      const value = options[name];
      if (value == null) continue;
      if (typeof value !== "string" || !value) throw new InputError(`\`${name}\` must be a name, or left out.`);
      this.#place[name] = value;
    }
  }

  /** Return an operation's result, and whether another page follows it. */
  async json<Value>(name: string, args: unknown, extras: Extras): Promise<{ value: Value; hasNext: boolean }> {
    try {
      const response = await this.#post(name, args, extras);
      const value: Value = JSON.parse(await response.text());
      return { value, hasNext: /rel="next"/.test(response.headers.get("link") ?? "") };
    } catch (error) {
      throw this.#explained(error, extras);
    }
  }

  /** Yield the values of a stream of JSON Lines. Leaving the loop ends the request. */
  async *lines<Value>(name: string, args: unknown, extras: Extras): AsyncGenerator<Value, void> {
    let reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
    try {
      reader = (await this.#post(name, args, extras)).body?.getReader();
      const decoder = new TextDecoder();
      let unfinished = "";
      for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
        const lines = (unfinished + decoder.decode(piece.value, { stream: true })).split("\n");
        unfinished = lines.pop() ?? "";
        for (const line of lines) {
          extras.signal?.throwIfAborted();
          yield JSON.parse(line);
        }
      }
      if (unfinished) yield JSON.parse(unfinished);
    } catch (error) {
      throw this.#explained(error, extras);
    } finally {
      await reader?.cancel().catch(() => {}); // a stream that failed has been reported above
    }
  }

  async #post(name: string, args: unknown, { signal, query, idempotencyKey }: Extras): Promise<Response> {
    if (idempotencyKey !== undefined && !isHeaderValue(idempotencyKey)) {
      throw new InputError("`idempotencyKey` must be ASCII without spaces, such as a UUID.");
    }
    const send = this.#fetch ?? fetch;
    const response = await send(`${this.#base}/v1/${name}?${new URLSearchParams({ ...this.#place, ...query })}`, {
      method: "POST",
      body: bodyOf(args),
      signal: signal ?? null,
      headers: {
        Authorization: `Bearer ${this.#token}`,
        "Content-Type": "application/json",
        ...(idempotencyKey && { "Idempotency-Key": idempotencyKey }),
      },
    });
    if (response.ok) return response;
    const { status } = response;
    const failure = await response.json().catch(() => null);
    throw typeof failure?.error === "string" && typeof failure.message === "string"
      ? errorNamed(failure.error, failure.message, status)
      : new ServerError(`${this.#base} answered ${status}, and not as Ebbing. Check the URL.`, { status });
  }

  #explained(cause: unknown, { signal }: Abortable): unknown {
    if (signal?.aborted) return signal.reason;
    if (cause instanceof EbbingError) return cause;
    return cause instanceof SyntaxError
      ? new ServerError(`${this.#base} did not answer as Ebbing. Check the URL.`)
      : new ServerError(`Can't reach ${this.#base}. Is \`ebbing serve\` running?`, { cause });
  }
}
