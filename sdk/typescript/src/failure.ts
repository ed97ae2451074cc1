import { outputsOf, type Decision, type FailureClass, type Fault, type Outputs, type Result } from "./protocol.js";

/** An error with a class, which chooses the node's `recovery`. Any other error that a program throws is Logic. */
export class Failure extends Error {
  override readonly name: string = "Failure";
  readonly class: FailureClass;

  constructor(failureClass: FailureClass, message: string) {
    super(message);
    this.class = failureClass;
  }
}

/** A call has failed, and its node's own `recovery` is spent. */
export class CallFailure extends Failure {
  override readonly name: string = "CallFailure";
  /** The call's number, from 0. */
  readonly call: number;
  /** What the worker left, as after a verdict that `fails`. */
  readonly outputs: Outputs;
  /** Set if a person rejected an approval. */
  readonly decision: Decision | undefined;

  /** @internal */
  constructor(fault: Fault, result: Result) {
    super(fault.class, fault.message);
    this.call = result.call;
    this.outputs = outputsOf(result);
    this.decision = result.decision;
  }
}

export function faultOf(error: unknown): Fault {
  return error instanceof Failure
    ? { class: error.class, message: error.message }
    : { class: "Logic", message: String(error) };
}
