"""Where inputs come from: their defaults here, the engine or a recorded test in subclasses."""

from __future__ import annotations

from chef._errors import AssumptionError, UsageError, caller_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


class Backend:
    """Gives every input its default."""

    # Whether it is the engine, which tries every input.
    searches = False

    # Called ahead of an input that is asked for before a test has started.
    on_early_input: Callable[[], None] | None = None

    def text(self, name: str, default: str, low: int, high: int, only_ascii: bool, /) -> str:
        return default

    def data(self, name: str, default: bytes, low: int, high: int, /) -> bytes:
        return default

    def integer(self, name: str, default: int, low: int, high: int, width: int, /) -> int:
        return default

    def real(self, name: str, default: float, /) -> float:
        return default

    def boolean(self, name: str, default: bool, /) -> bool:
        return default

    def container(self, name: str, kind: type, parts: int, /) -> None:
        """The next `parts` inputs, containers and constants make one list, tuple or dict."""

    def constant(self, value: object, /) -> None:
        """The next part of the open container is this on every path."""

    def assume(self, condition: object, /) -> None:
        if not condition:
            raise AssumptionError(f"{caller_place()}: the default inputs fail an assumption")

    def concretize(self, value: object, /) -> None:
        """A concrete value needs nothing."""

    def is_symbolic(self, value: object, /) -> bool:
        return False

    def upper_bound(self, number: int, /) -> int:
        return number

    def log(self, message: object, /) -> None:
        """Only the engine keeps messages."""

    def fail(self, message: str, /) -> NoReturn:
        raise UsageError(message)


class Driver(Backend):
    """A backend that also runs tests, by copying the process: once a test, then once an input."""

    # The test that this copy has set up, if it is a class's.
    test: object = None

    def begin_script(self) -> None:
        """Comes before the first line of the script runs."""

    def begin_test(self, name: str, /) -> bool:
        """Return False to go on declaring tests, and True in a copy that sets this one up."""
        raise NotImplementedError

    def start(self) -> None:
        """Return once for each input, each time in a copy of its own."""
        raise NotImplementedError

    def finish(
        self, error: BaseException | None, expected: tuple[type[BaseException], ...], /
    ) -> NoReturn:
        """Report the outcome and end this copy."""
        raise NotImplementedError

    def close(self) -> NoReturn:
        """End the process that declared the tests."""
        raise NotImplementedError


current = Backend()
