"""The ways in which a question can go unanswered. Each message is one sentence, fit to show."""


class RefusalError(Exception):
    """The question cannot be answered as it stands."""


class InputError(RefusalError, ValueError):
    """An input is missing, impossible, or outside its stated range."""


class TooLargeError(RefusalError):
    """The simulation would pass the work budget or the memory limit."""


class CancelledError(Exception):
    """The caller asked for the work to stop."""


class TooCostlyError(TooLargeError):
    """Studies of `n` patients would pass the work budget or the memory limit."""

    def __init__(self, n: int, message: str) -> None:
        super().__init__(message)
        self.n = n

    def __reduce__(self) -> tuple[type, tuple[int, str]]:
        return type(self), (self.n, str(self))
