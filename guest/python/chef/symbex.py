"""The original Chef's low-level functions."""

from __future__ import annotations

from chef import _backend, _inputs
from chef._errors import caller_traceback
from chef._twins import symbolize
from chef._values import assume
from chef._values import concretize as concrete

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    Value = TypeVar("Value")

__all__ = ["assume", "assumeascii", "concrete", "killstate", "log", "symint", "symsequence"]


class KilledState(Exception):
    """The outcome of `killstate` with a status other than 0."""

    def __str__(self) -> str:
        # It is worded only once the path is over, so that a symbolic message adds no paths.
        return "{1} (status {0})".format(*self.args).lstrip()


def symint(
    value: int, name: str = "value", max_value: int | None = None, min_value: int | None = None
) -> int:
    """As `SymbolicTest.getInt`, with the default first."""
    return _inputs.integer(name, value, max_value, min_value)


def symsequence(
    obj: Value, name: str = "value", max_size: int | None = None, min_size: int | None = None
) -> Value:
    """As `symbolize`, but a str or bytes may have other lengths too."""
    if max_size is None and min_size is None:
        return symbolize(obj, name)
    twin: Any
    if isinstance(obj, str):
        twin = _inputs.text(name, obj, max_size, min_size, obj.isascii())
    elif isinstance(obj, (bytes, bytearray)):
        twin = _inputs.data(name, bytes(obj), max_size, min_size)
    else:
        _inputs.misuse(f"sizes are for a str or bytes, and {name!r} is a {type(obj).__name__}")
    if isinstance(obj, bytearray):
        twin = bytearray(twin)
    result: Value = twin
    return result


def assumeascii(value: str | bytes) -> None:
    """Leave out the inputs for which `value` is not ASCII."""
    assume(value.isascii())


def log(message: object) -> None:
    """Keep a message with this path's test."""
    _backend.current.log(message)


def killstate(status: int = 0, message: object = "") -> NoReturn:
    """End this path at once. With a status other than 0 it is a finding."""
    _inputs.announce()
    driver = _backend.current
    if not isinstance(driver, _backend.Driver):
        raise SystemExit(str(KilledState(status, message)) if status else 0)
    if status:
        driver.finish(KilledState(status, message).with_traceback(caller_traceback()), ())
    driver.log(message)
    driver.finish(None, ())
