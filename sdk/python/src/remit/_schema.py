import json
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from ._failure import Failure

T = TypeVar("T")


def parse(what: str, value: object, schema: type[T]) -> T:
    """Raises a Contract failure that names `what`, and each field that is wrong."""
    try:
        # As JSON, so that a strict model also takes a string for a date.
        return TypeAdapter(schema).validate_json(json.dumps(value))
    except ValidationError as error:
        raise Failure("Contract", f"{what}: {'; '.join(map(_describe, error.errors()))}") from None


def _describe(issue: ErrorDetails) -> str:
    field = ".".join(map(str, issue["loc"]))
    return f"{field}: {issue['msg']}" if field else issue["msg"]
