"""Checks a request for an input, fills in its bounds and passes it to the backend."""

from __future__ import annotations

from chef import _backend
from chef._errors import caller_place

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

MAX_SIZE = 1 << 16
MAX_INTEGER_BITS = 8192  # In decimal, that is still within what Python's json reads.
INT32_MIN, INT32_MAX = -(1 << 31), (1 << 31) - 1


def misuse(problem: str) -> NoReturn:
    _backend.current.fail(f"{caller_place()}: {problem}")


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name.isprintable() and name):
        misuse(f"an input's name must be printable text, not {name!r}")


def announce() -> None:
    """Comes before each input, which may be what begins the test."""
    if _backend.current.on_early_input is not None:
        _backend.current.on_early_input()


def _check(name: object, default: object, kind: type, *bounds: object) -> None:
    check_name(name)
    if not isinstance(default, kind):
        misuse(f"the default of {name!r} must be {kind.__name__}, not {type(default).__name__}")
    for bound in bounds:
        if not (bound is None or isinstance(bound, int)):
            misuse(f"a bound of {name!r} must be int or None, not {type(bound).__name__}")
    announce()


def _misfit(name: str, default: str, unit: str, low: int, high: int, unset: str) -> NoReturn:
    """`unset` explains the bound that the caller left out, if there is one."""
    if low > high and not unset:
        misuse(
            f"the bounds of {name!r} are reversed: min_{unit}={low} is above max_{unit}={high}; "
            f"max_{unit} comes before min_{unit}"
        )
    bounds = f"min_{unit}={low} and max_{unit}={high}"
    misuse(f"the default of {name!r} {default}, outside {bounds}{unset}")


def _sizes(name: str, size: int, max_size: int | None, min_size: int | None) -> tuple[int, int]:
    high = size if max_size is None else max_size
    low = min_size if min_size is not None else size if max_size is None else 0
    if low < 0 or high < 0:
        misuse(f"{'min_size' if low < 0 else 'max_size'} of {name!r} is negative")
    if not low <= size <= high:
        unset = "; max_size is the default's length unless it is given" if max_size is None else ""
        _misfit(name, f"has length {size}", "size", low, high, unset)
    if high > MAX_SIZE:
        misuse(f"{name!r} may be {high} long; the limit is {MAX_SIZE}")
    return low, high


def text(
    name: str, default: str, max_size: int | None, min_size: int | None, only_ascii: bool
) -> str:
    _check(name, default, str, max_size, min_size)
    if only_ascii and not default.isascii():
        misuse(f"the default of {name!r} is not ASCII; pass ascii=False for all of Unicode")
    low, high = _sizes(name, len(default), max_size, min_size)
    return _backend.current.text(name, default, low, high, only_ascii)


def data(name: str, default: bytes, max_size: int | None, min_size: int | None) -> bytes:
    _check(name, default, bytes, max_size, min_size)
    low, high = _sizes(name, len(default), max_size, min_size)
    return _backend.current.data(name, default, low, high)


def integer(name: str, default: int, max_value: int | None, min_value: int | None) -> int:
    _check(name, default, int, max_value, min_value)
    high = INT32_MAX if max_value is None else max_value
    low = INT32_MIN if min_value is None else min_value
    # The fewer bytes an input has, the less often the engine needs its solver.
    width = max(high, ~high, low, ~low, default, ~default).bit_length() // 8 + 1
    if 8 * width > MAX_INTEGER_BITS:
        misuse(f"the bounds and the default of {name!r} must fit in {MAX_INTEGER_BITS} signed bits")
    if not low <= default <= high:
        is_unset = (max_value is None and max(default, low) > high) or (
            min_value is None and min(default, high) < low
        )
        unset = "; a bound that is not given is that of 32 signed bits" if is_unset else ""
        _misfit(name, f"is {default}", "value", low, high, unset)
    return _backend.current.integer(name, int(default), low, high, width)


def real(name: str, default: float) -> float:
    _check(name, 0.0 if isinstance(default, int) else default, float)
    try:
        default = float(default)
    except OverflowError:
        misuse(f"the default of {name!r} is too large for a float")
    return _backend.current.real(name, default)


def boolean(name: str, default: bool) -> bool:
    _check(name, default, bool)
    return _backend.current.boolean(name, default)
