"""A symbolic test that two functions behave alike."""

import enum
import math
from typing import Any

from chef._functions import FunctionTest, Subject, refuse

_MOST_SHOWN = 200


class Difference(AssertionError):
    """It is worded only when it is shown, since formatting a symbolic value forks."""

    def __str__(self) -> str:
        return "; ".join(f"{name} {verb} {_shown(value)}" for name, verb, value in self.args)


class ResultsDiffer(Difference):
    pass


class ArgumentsDiffer(Difference):
    """The functions have changed their arguments in different ways."""


class ErrorsDiffer(Difference):
    pass


class OnlyOldRaises(Difference):
    pass


class OnlyNewRaises(Difference):
    pass


def _shown(value: object) -> str:
    text = f"{type(value).__name__}: {value}" if isinstance(value, Exception) else ascii(value)
    return text if len(text) <= _MOST_SHOWN else f"{text[:_MOST_SHOWN]}..."


def _state_of(value: object) -> object:
    """What pickling would keep of an object with no equality of its own."""
    reduced: Any = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return reduced
    arguments, (state, items, pairs) = reduced[1], (*reduced[2:], None, None, None)[:3]
    given = [each for each in arguments if each is not type(value)]
    return given, state, [*(items or ())], [*(pairs or ())]


def is_same(old: Any, new: Any, open_pairs: frozenset[tuple[int, int]] = frozenset()) -> bool:
    """Equal, and of one type at each level. NaN is itself, and the two zeros differ.

    Classes count as one if they have one name, as in two versions of a module.
    """
    kind = type(old)
    if kind is not type(new) and kind.__name__ != type(new).__name__:
        return False
    if isinstance(old, float):
        if old != old:
            return bool(new != new)
        return bool(old == new) and (old != 0 or math.copysign(1, old) == math.copysign(1, new))
    if old is None or isinstance(old, str | bytes | int):
        return bool(old == new)
    if old is new or (id(old), id(new)) in open_pairs:
        return True
    inner = open_pairs | {(id(old), id(new))}
    if isinstance(old, list | tuple):
        pairs = zip(old, new, strict=False)
        return len(old) == len(new) and all(is_same(a, b, inner) for a, b in pairs)
    if isinstance(old, dict):
        # Most are in one order, which spares each symbolic key a search.
        return is_same([*old.items()], [*new.items()], inner) or (
            len(old) == len(new)
            and all(key in new and is_same(item, new[key], inner) for key, item in old.items())
        )
    if isinstance(old, enum.Enum):
        return is_same(old.value, new.value, inner)
    if kind is type(new) and _has_own_equality(kind):
        return bool(old == new)
    return is_same(_state_of(old), _state_of(new), inner)


def _has_own_equality(kind: Any) -> bool:
    """That of a dataclass would take 1 for 1.0."""
    return kind.__eq__ is not object.__eq__ and not hasattr(kind, "__dataclass_fields__")


class DifferenceTest(FunctionTest):
    """Calls `function` and `other` on equal inputs, and fails where they behave differently.

    Two exceptions are alike if their classes have one name, or if one class of `alike` has both.
    """

    other: str
    """As `MODULE:FUNC`."""

    alike: tuple[type[Exception], ...] = ()

    def setUp(self) -> None:
        self._subject = Subject(self._reference("function"))
        self._other = Subject(self._reference("other"))
        sides = [self._subject, self._other]
        self._plan(min(sides, key=lambda side: (not side.is_hinted(), side.parameters is None)))

    def runTest(self) -> None:
        draws = self._begin()
        old_arguments, new_arguments = self._build(draws), self._build(draws)
        old, old_error = _attempt(self._subject, *old_arguments)
        new, new_error = _attempt(self._other, *new_arguments)
        sides = [
            (self.function, "raises" if old_error else "returns", old),
            (self.other, "raises" if new_error else "returns", new),
        ]
        # With the error's traceback, differences are grouped by the line that raised.
        if old_error and new_error:
            if not self._are_alike(old, new):
                raise ErrorsDiffer(*sides).with_traceback(old.__traceback__)
        elif old_error:
            raise OnlyOldRaises(*sides).with_traceback(old.__traceback__)
        elif new_error:
            raise OnlyNewRaises(*sides).with_traceback(new.__traceback__)
        elif not _compare(old, new):
            raise ResultsDiffer(*sides)
        elif not _compare(old_arguments, new_arguments):
            verb = "leaves its arguments as"
            raise ArgumentsDiffer(
                (self.function, verb, [*old_arguments[0], *old_arguments[1].values()]),
                (self.other, verb, [*new_arguments[0], *new_arguments[1].values()]),
            )

    def source_of_call(self, args: list[Any], kwargs: dict[str, Any], imports: set[str]) -> None:
        """No one call shows a difference."""

    def _are_alike(self, old: Exception, new: Exception) -> bool:
        return type(old).__name__ == type(new).__name__ or any(
            isinstance(old, base) and isinstance(new, base) for base in self.alike
        )


def _compare(old: object, new: object) -> bool:
    try:
        return is_same(old, new)
    except Exception as error:
        refuse(
            f"the results cannot be compared ({type(error).__name__}: {error}); "
            "wrap the functions so that they return plain data"
        )


def _attempt(subject: Subject, args: list[Any], kwargs: dict[str, Any]) -> tuple[Any, bool]:
    """The result or the exception, and which it is."""
    try:
        return subject.call(args, kwargs), False
    except Exception as error:
        return error, True
