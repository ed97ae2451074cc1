import asyncio
import inspect
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, get_type_hints

from ._context import Context
from ._failure import CallFailure, Failure, fault_of
from ._protocol import Step, to_json
from ._replay import Replay
from ._schema import parse

Body: TypeAlias = Callable[[Context, Any], Awaitable[object]]


@dataclass(frozen=True)
class Program:
    """One version of a program, as `program` makes it."""

    name: str
    version: str
    _body: Body


def program(*, name: str, version: str) -> Callable[[Body], Program]:
    """Makes a program of `async def body(ctx, input)`, whose annotation of `input` checks the node's `with`.

    `name` is the node's `program.name`, or else the node's own name. `body` returns a model or a dict with the node's
    outputs by name, and its `verdict` if it has one.
    """

    def define(body: Body) -> Program:
        if len(inspect.signature(body).parameters) != 2:
            raise TypeError(f"the program {name}@{version} must take two arguments: the context and the input")
        return Program(name, version, body)

    return define


async def activate(program: Program, replay: Replay) -> Step:
    try:
        return await replay.drive(_run(program._body, replay))
    except (Exception, asyncio.CancelledError) as error:
        cause = _first_of(error)
        if not isinstance(cause, Failure):
            traceback.print_exception(error)
        return {"failure": {**fault_of(cause), **({"call": cause.call} if isinstance(cause, CallFailure) else {})}}


async def _run(body: Body, replay: Replay) -> Step:
    _, parameter = inspect.signature(body).parameters
    schema = get_type_hints(body, include_extras=True).get(parameter, dict)
    returned = to_json(await body(Context(replay), parse("the program's input", replay.request["input"], schema)))

    outputs = {} if returned is None else returned
    if not isinstance(outputs, dict):
        raise Failure("Contract", "the program's result: it must be an object, with each output by name")
    match outputs.pop("verdict", None):
        case None:
            return {"result": {"outputs": outputs}}
        case str(verdict):
            return {"result": {"outputs": outputs, "verdict": verdict}}
        case _:
            raise Failure("Contract", "the program's result: verdict: it must be a string")


def _first_of(error: BaseException) -> BaseException:
    """A TaskGroup wraps the error that `gather` would raise as it is."""
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
