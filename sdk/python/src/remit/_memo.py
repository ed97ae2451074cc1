import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._failure import Failure, fault_of
from ._protocol import to_json

VERSION = 1


class Memo:
    """How each piece of a program's local work ended, by name."""

    def __init__(self, path: str | None) -> None:
        stored: dict[str, Any] = json.loads(Path(path).read_bytes()) if path else {"version": VERSION, "entries": {}}
        if stored["version"] != VERSION:
            raise SystemExit(f"the memo has version {stored['version']}, and this SDK reads version {VERSION}")
        self._entries: dict[str, dict[str, Any]] = stored["entries"]
        self._has_grown = False

    async def recall(self, name: str, work: Callable[[], object]) -> object:
        """The first time also gives what was stored, and not what `work` gave, so that a replay sees no difference."""
        if name not in self._entries:
            self._entries[name] = await _attempt(work)
            self._has_grown = True
        entry = self._entries[name]
        if failure := entry.get("failure"):
            raise Failure(failure["class"], failure["message"])
        return entry["value"]

    def save(self, path: Path) -> None:
        if self._has_grown:
            path.write_text(json.dumps({"version": VERSION, "entries": self._entries}))


async def _attempt(work: Callable[[], object]) -> dict[str, object]:
    try:
        value = work()
        return {"value": to_json(await value if inspect.isawaitable(value) else value)}
    except Exception as error:
        return {"failure": fault_of(error)}
