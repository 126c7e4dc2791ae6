export type { Arguments, CallOptions, Result } from "./caller.js";
export type { Abortable, MemoryOptions } from "./connection.js";
export {
  AccessError,
  EbbingError,
  InputError,
  LimitError,
  NotFoundError,
  ServerError,
  StoreError,
} from "./errors.js";
export type { PagedName } from "./generated/operations.js";
export type * from "./generated/types.js";
export { type ExportLine, Memory, type PageOptions } from "./memory.js";
