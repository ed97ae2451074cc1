import asyncio
import traceback
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from ._failure import CallFailure, Failure
from ._loop import Loop
from ._memo import Memo
from ._protocol import Call, Request, Result, Step, is_same_json


class Replay:
    """Runs a program against what has happened so far, handing it one result at a time.

    A call with no result is a future that is never done. Nothing is raised to stop the program, so no `except` or
    `finally` can see that it waits.
    """

    def __init__(self, request: Request, memo: Memo, loop: Loop) -> None:
        self.request = request
        self.now = request["startedAt"]
        self._memo = memo
        self._loop = loop
        self._made: list[Call] = []
        self._open: dict[int, asyncio.Future[Result]] = {}
        self._local_names: set[str] = set()
        self._local_work: deque[tuple[str, Callable[[], object], asyncio.Future[object]]] = deque()
        self._is_in_local_work = False
        self._divergence: Step | None = None
        self._running: asyncio.Task[Step] | None = None

    def call(self, call: Call) -> asyncio.Future[Result]:
        self._refuse_in_local_work()
        number, earlier = len(self._made), self.request["calls"]
        self._made.append(call)
        if not self._divergence and number < len(earlier) and not _is_same(earlier[number], call):
            self._divergence = {"diverged": {"call": number, "made": call}}
        self._open[number] = self._loop.create_future()
        return self._open[number]

    def local(self, name: str, work: Callable[[], object]) -> asyncio.Future[object]:
        self._refuse_in_local_work()
        if name in self._local_names:
            raise Failure("Logic", f'ctx.local was given the name "{name}" twice')
        self._local_names.add(name)
        future: asyncio.Future[object] = self._loop.create_future()
        self._local_work.append((name, work, future))
        return future

    async def drive(self, body: Coroutine[Any, Any, Step]) -> Step:
        """Gives the step, or raises what the program raised."""
        # Collecting a task that waits would run its `finally` blocks, so it is kept.
        running = self._running = self._loop.start_program(body)
        results = iter(self.request["results"])
        while True:
            await self._loop.until_idle()
            if self._divergence:
                return self._divergence
            if running.done():
                break
            if self._local_work:
                await self._work(*self._local_work.popleft())
            elif not self._hand(next(results, None)):
                break

        known = len(self.request["calls"])
        if len(self._made) < known:
            # The error may be why it took another path.
            if running.done() and not running.cancelled() and (error := running.exception()):
                traceback.print_exception(error)
            return {"diverged": {"call": len(self._made)}}
        if running.done():
            return running.result()
        if self._open:
            return {"calls": self._made[known:]}
        raise Failure("Logic", "the program waits for something that is not a call: use ctx.local or ctx.sleep")

    def _hand(self, result: Result | None) -> bool:
        """False if there is no result, or the program has not made its call."""
        if result is None or (future := self._open.pop(result["call"], None)) is None:
            return False
        self.now = result["at"]
        if future.cancelled():
            return True
        if fault := result.get("failure"):
            future.set_exception(CallFailure(fault, result))
        else:
            future.set_result(result)
        return True

    async def _work(self, name: str, work: Callable[[], object], future: asyncio.Future[object]) -> None:
        if future.cancelled():
            return
        self._is_in_local_work = True
        try:
            future.set_result(await self._memo.recall(name, work))
        except Failure as failure:
            future.set_exception(failure)
        self._is_in_local_work = False

    def _refuse_in_local_work(self) -> None:
        if self._is_in_local_work:
            raise Failure("Logic", "the work of ctx.local cannot make calls")


def _is_same(one: Call, other: Call) -> bool:
    return all(is_same_json(one.get(field), other.get(field)) for field in ("kind", "node", "input"))
