"""Functions on values, for use anywhere in a test."""

from __future__ import annotations

from chef import _backend, _inputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar

    Value = TypeVar("Value")


def _leaves(value: object) -> Iterator[object]:
    """The value, or all that is inside it if it is a built-in container."""
    pending, seen = [value], set()
    while pending:
        item = pending.pop()
        if not isinstance(item, (list, tuple, set, frozenset, dict)):
            yield item
        elif id(item) not in seen:
            seen.add(id(item))
            pending.extend(item)
            if isinstance(item, dict):
                pending.extend(item.values())


def assume(condition: object) -> None:
    """Leave out the inputs for which `condition` is false."""
    if _backend.current.on_early_input is not None and not condition:
        _inputs.misuse("an assumption fails before there is any input")
    _backend.current.assume(condition)


def concretize(value: Value) -> Value:
    """Fix `value` at one of its possible values, give up the others, and return it."""
    for leaf in _leaves(value):
        _backend.current.concretize(leaf)
    return value


def is_symbolic(value: object) -> bool:
    """Whether `value` still depends on the input. Always false outside the engine."""
    return any(map(_backend.current.is_symbolic, _leaves(value)))


def upper_bound(number: int) -> int:
    """The largest value that `number` can have on this path; `number` outside the engine."""
    if not isinstance(number, int):
        _inputs.misuse(f"upper_bound needs an int, not {type(number).__name__}")
    if not is_symbolic(number):
        return number
    try:
        return _backend.current.upper_bound(number)
    except OverflowError:
        _inputs.misuse("upper_bound needs an int that fits in 64 signed bits")
