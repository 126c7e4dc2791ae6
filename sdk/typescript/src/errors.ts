/** Anything that Ebbing refuses or fails to do. The message is one line, and names the cure. */
export class EbbingError extends Error {
  override name = "EbbingError";
  /** The HTTP status, if the server answered. */
  readonly status: number | undefined;

  constructor(message: string, options: { status?: number; cause?: unknown } = {}) {
    super(message, options);
    this.status = options.status;
  }
}

/** An argument is not usable as given. */
export class InputError extends EbbingError {
  override name = "InputError";
}

/** Nothing within the token's reach has that id or name. */
export class NotFoundError extends EbbingError {
  override name = "NotFoundError";
}

/** The token is unknown, or may not do this. */
export class AccessError extends EbbingError {
  override name = "AccessError";
}

/** The request is too large, or one too many. */
export class LimitError extends EbbingError {
  override name = "LimitError";
}

/** The server's disk, key or database can't be used. */
export class StoreError extends EbbingError {
  override name = "StoreError";
}

/** The server can't be reached, or did not answer as Ebbing does. */
export class ServerError extends EbbingError {
  override name = "ServerError";
}

const KINDS = new Map(
  Object.entries({ InputError, NotFoundError, AccessError, LimitError, StoreError, ServerError }),
);

/** Rebuild an error that a server sent. A kind without a class of its own keeps its `name`. */
export function errorNamed(name: string, message: string, status: number): EbbingError {
  const kind = KINDS.get(name) ?? EbbingError;
  return Object.assign(new kind(message, { status }), { name });
}
