import asyncio
import contextvars
import itertools
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

from ._failure import Failure

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_is_replayed = contextvars.ContextVar("is_replayed", default=False)

_task_numbers = itertools.count()


class _Task(asyncio.Task[T]):
    """Hashed by its place among the program's tasks, and not by its address, so a set of them keeps its order."""

    def __init__(self, body: Any, **options: Any) -> None:
        # Those of local work are not there in a replay.
        self._number = next(_task_numbers) if _is_replayed.get() else id(self)
        super().__init__(body, **options)

    def __hash__(self) -> int:
        return self._number


class Loop(asyncio.SelectorEventLoop):
    """An event loop that can tell when its tasks can go no further, and keeps a program from the real clock."""

    _scheduled_count = 0

    def __init__(self) -> None:
        super().__init__()
        self.set_task_factory(lambda loop, body, **options: _Task(body, loop=loop, **options))

    def start_program(self, body: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        context = contextvars.copy_context()
        context.run(_is_replayed.set, True)
        return self.create_task(body, context=context)

    async def until_idle(self) -> None:
        while True:
            before = self._scheduled_count
            await asyncio.sleep(0)
            # The one is this task's own turn.
            if self._scheduled_count == before + 1:
                return

    def call_soon(
        self, callback: Callable[[*Arguments], object], *args: *Arguments, context: contextvars.Context | None = None
    ) -> asyncio.Handle:
        self._scheduled_count += 1
        return super().call_soon(callback, *args, context=context)

    def call_at(
        self,
        when: float,
        callback: Callable[[*Arguments], object],
        *args: *Arguments,
        context: contextvars.Context | None = None,
    ) -> asyncio.TimerHandle:
        # Otherwise `wait_for` would seem to work, and never time out.
        if _is_replayed.get():
            raise Failure("Logic", "the program waits for something that is not a call: use ctx.local or ctx.sleep")
        return super().call_at(when, callback, *args, context=context)
