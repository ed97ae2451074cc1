from ._protocol import Decision, FailureClass, Fault, Outputs, Result, outputs_of


class Failure(Exception):
    """An error with a class, which chooses the node's `recovery`. Any other error that a program raises is Logic."""

    def __init__(self, failure_class: FailureClass, message: str) -> None:
        super().__init__(message)
        self.failure_class: FailureClass = failure_class


class CallFailure(Failure):
    """A call has failed, and its node's own `recovery` is spent."""

    call: int
    """The call's number, from 0."""
    outputs: Outputs
    """What the worker left, as after a verdict that `fails`."""
    decision: Decision | None
    """Set if a person rejected an approval."""

    def __init__(self, fault: Fault, result: Result) -> None:
        super().__init__(fault["class"], fault["message"])
        self.call = result["call"]
        self.outputs = outputs_of(result)
        self.decision = Decision.model_validate(result["decision"]) if "decision" in result else None


def fault_of(error: BaseException) -> Fault:
    if isinstance(error, Failure):
        return {"class": error.failure_class, "message": str(error)}
    return {"class": "Logic", "message": f"{type(error).__name__}: {error}"}
