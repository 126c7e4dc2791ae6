import { checkCallOptions } from "./checks.js";
import { type Abortable, Connection, type MemoryOptions } from "./connection.js";
import type { operations } from "./generated/schema.js";

type Json<Message> = Message extends { content: { "application/json": infer Body } } ? Body : never;

/** What an operation takes, such as `Arguments<"facts.set">`. */
export type Arguments<Name extends keyof operations> = Json<operations[Name]["requestBody"]>;

/** What an operation returns, such as `Result<"recall">`. */
export type Result<Name extends keyof operations> = Json<operations[Name]["responses"][200]>;

export interface CallOptions extends Abortable {
  /** For `remember`: however often it is sent with this key, it is stored once. */
  idempotencyKey?: string | undefined;
}

/** What the generated methods stand on. */
export class Caller {
  protected readonly connection: Connection;

  constructor(options: MemoryOptions) {
    this.connection = new Connection(options);
  }

  protected async call<Value>(name: string, args: unknown, options: CallOptions = {}): Promise<Value> {
    checkCallOptions(options, "idempotencyKey");
    return (await this.connection.json<Value>(name, args, options)).value;
  }
}
