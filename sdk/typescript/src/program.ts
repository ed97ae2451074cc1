import { context, type Context } from "./context.js";
import { CallFailure, Failure, faultOf } from "./failure.js";
import type { Memo } from "./memo.js";
import { toJson, type Json, type Outputs, type Request, type Step } from "./protocol.js";
import { Replay } from "./replay.js";
import { parse, type Schema } from "./schema.js";

export interface Definition<Input, Output> {
  /** The node's `program.name`, or else the node's own name. */
  readonly name: string;
  /** The node's `program.version`. A run keeps the one that it began with. */
  readonly version: string;
  /** Checks the node's `with`. */
  readonly input?: Schema<Input>;
  /** Checks what the program returns. */
  readonly output?: Schema<unknown, Output>;
}

export interface Program {
  readonly name: string;
  readonly version: string;
  /** @internal */
  activate(request: Request, memo: Memo): Promise<Step>;
}

/** One version of a program. `body` returns the node's outputs by name, and its `verdict` if it has one. */
export function program<Input = Outputs, Output extends object | void = object | void>(
  definition: Definition<Input, Output>,
  body: (ctx: Context, input: Input) => Promise<NoInfer<Output>>,
): Program {
  const finish = async (returned: Output): Promise<Step> =>
    resultOf(toJson(await parse("the program's result", returned, definition.output)));
  return {
    name: definition.name,
    version: definition.version,
    async activate(request, memo) {
      try {
        const input = await parse("the program's input", request.input, definition.input);
        const replay = new Replay(request, memo);
        return await replay.drive(body(context(replay, request.files), input), finish);
      } catch (error) {
        if (!(error instanceof Failure)) console.error(error);
        return { failure: { ...faultOf(error), ...(error instanceof CallFailure && { call: error.call }) } };
      }
    },
  };
}

function resultOf(returned: Json): Step {
  if (typeof returned !== "object" || Array.isArray(returned)) {
    throw new Failure("Contract", "the program's result: it must be an object, with each output by name");
  }
  const { verdict, ...outputs } = (returned ?? {}) as Outputs;
  if (verdict == null) return { result: { outputs } };
  if (typeof verdict === "string") return { result: { outputs, verdict } };
  throw new Failure("Contract", "the program's result: verdict: it must be a string");
}
