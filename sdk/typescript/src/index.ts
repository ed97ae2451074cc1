export type { Context } from "./context.js";
export { CallFailure, Failure } from "./failure.js";
export { listen, type ListenOptions } from "./listen.js";
export { program, type Definition, type Program } from "./program.js";
export type { Decision, FailureClass, Json, Outputs, Reference } from "./protocol.js";
