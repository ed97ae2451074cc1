"""Write a Remit workflow as ordinary Python."""

from ._context import Context
from ._failure import CallFailure, Failure
from ._listen import listen
from ._program import Program, program
from ._protocol import Decision, FailureClass, Outputs, Reference

__all__ = [
    "CallFailure",
    "Context",
    "Decision",
    "Failure",
    "FailureClass",
    "Outputs",
    "Program",
    "Reference",
    "listen",
    "program",
]
