import math
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, overload

from pydantic import BaseModel

from ._failure import Failure
from ._protocol import Decision, Outputs, Reference, Result, outputs_of, to_json
from ._replay import Replay
from ._schema import parse

T = TypeVar("T")
Given = TypeVar("Given")
Pending: TypeAlias = Coroutine[Any, Any, T]
Input: TypeAlias = Mapping[str, object] | BaseModel | None


class Context:
    """All that a program may wait for. `node` names a node that is `inside` the program's own.

    A call is made at once, and not when it is awaited, so the order of calls is that of the code.
    """

    def __init__(self, replay: Replay) -> None:
        self._replay = replay

    @overload
    def agent(self, node: str, input: Input = None) -> Pending[Outputs]: ...
    @overload
    def agent(self, node: str, input: Input, schema: type[T]) -> Pending[T]: ...
    def agent(self, node: str, input: Input = None, schema: type[Any] = dict) -> Pending[Any]:
        """Runs an `agent`, a `prompt` or a `task`. Once it has succeeded, it never runs again."""
        return _then(self._call("agent", node, input), _reader(node, schema))

    @overload
    def effect(self, node: str, input: Input = None) -> Pending[Outputs]: ...
    @overload
    def effect(self, node: str, input: Input, schema: type[T]) -> Pending[T]: ...
    def effect(self, node: str, input: Input = None, schema: type[Any] = dict) -> Pending[Any]:
        """Performs an `effect` at least once, with the same idempotency key each time."""
        return _then(self._call("effect", node, input), _reader(node, schema))

    def approval(self, node: str, subject: Input = None) -> Pending[Decision]:
        """Shows `subject` at an `approval`. A rejection or a timeout raises a `CallFailure`."""
        return _then(self._call("approval", node, subject), lambda it: Decision.model_validate(it["decision"]))

    def sleep(self, duration: str | timedelta) -> Pending[None]:
        """Waits for a duration, such as `1h30m`."""
        if isinstance(duration, timedelta):
            duration = f"{max(1, math.ceil(duration / timedelta(milliseconds=1)))}ms"
        return _then(self._replay.call({"kind": "sleep", "input": {"duration": duration}}), lambda _: None)

    def local(self, name: str, work: Callable[[], Awaitable[T] | T], schema: type[T]) -> Pending[T]:
        """Does `work` in this process and remembers its value, under a name that the program uses only once."""
        return _then(self._replay.local(name, work), lambda value: parse(f'the value of "{name}"', value, schema))

    def path(self, reference: Reference | Mapping[str, Any]) -> Path:
        """Where to read a `file` or `directory`. It differs between replays, so give a call the reference."""
        digest = reference.digest if isinstance(reference, Reference) else reference["digest"]
        if (path := self._replay.request["files"].get(digest)) is None:
            raise Failure("Retrieval", f"the program was given no file with the digest {digest}")
        return Path(path)

    @property
    def now(self) -> datetime:
        """When the latest call ended, or else when the program began. It is the same in each replay."""
        return datetime.fromisoformat(self._replay.now)

    def _call(self, kind: Literal["agent", "effect", "approval"], node: str, input: Input) -> Awaitable[Result]:
        return self._replay.call({"kind": kind, "node": node, "input": {} if input is None else to_json(input)})


def _reader(node: str, schema: type[T]) -> Callable[[Result], T]:
    return lambda result: parse(f"the result of call {result['call']} ({node})", outputs_of(result), schema)


async def _then(given: Awaitable[Given], read: Callable[[Given], T]) -> T:
    return read(await given)
