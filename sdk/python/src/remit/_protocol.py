"""The messages of docs/program-protocol.md."""

import json
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

PROTOCOL = 1

Outputs: TypeAlias = dict[str, Any]
"""Each output by name, and `verdict` if there is one."""

Step: TypeAlias = dict[Literal["calls", "result", "failure", "diverged", "unknown"], object]

FailureClass: TypeAlias = Literal[
    "Environment",
    "Retrieval",
    "Tests",
    "MergeConflict",
    "Timeout",
    "Budget",
    "Permission",
    "Scope",
    "Contract",
    "Logic",
]

Fault = TypedDict("Fault", {"class": FailureClass, "message": str})


class Decision(BaseModel, frozen=True, defer_build=True):
    """What a person said at a gate."""

    action: str
    by: str
    comment: str = ""


class Reference(BaseModel, frozen=True, defer_build=True, extra="allow"):
    """A `file` or `directory` output. Hand it on as it is, or read it at `ctx.path(reference)`."""

    name: str
    kind: str
    digest: str
    size: int


class Call(TypedDict):
    kind: Literal["agent", "effect", "approval", "sleep"]
    node: NotRequired[str]
    input: object


class Result(TypedDict):
    call: int
    at: str
    outputs: Outputs
    verdict: NotRequired[str]
    failure: NotRequired[Fault]
    decision: NotRequired[dict[str, object]]


class Request(TypedDict):
    protocol: int
    program: str
    version: str
    input: Outputs
    startedAt: str
    calls: list[Call]
    results: list[Result]
    files: dict[str, str]
    memo: str | None


def to_json(value: object) -> object:
    """The value as it will come back in a replay."""
    return json.loads(json.dumps(to_jsonable_python(value, by_alias=True), allow_nan=False), parse_int=_exact)


def _exact(digits: str) -> int:
    # Remit would round it to a float, and the replay would then differ.
    if not -(2**63) <= (number := int(digits)) < 2**64:
        raise ValueError("JSON cannot hold an integer of more than 64 bits: give it as a string")
    return number


def is_same_json(one: object, other: object) -> bool:
    """As `==`, which would take True for 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(is_same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same_json, one, other))
    return one == other and isinstance(one, bool) == isinstance(other, bool)


def outputs_of(result: Result) -> Outputs:
    verdict = result.get("verdict")
    return result["outputs"] if verdict is None else {**result["outputs"], "verdict": verdict}
