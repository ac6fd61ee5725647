"""A symbolic test that two functions behave alike."""

from typing import Any

from chef._functions import FunctionTest, Subject, refuse
from chef._sameness import is_same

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
        if not all(isinstance(it, type) and issubclass(it, BaseException) for it in self.alike):
            refuse(f"{type(self).__name__}.alike must be a tuple of exception classes")
        sides = [self._subject, self._other]
        self._plan(min(sides, key=lambda side: (not side.is_hinted(), side.parameters is None)))

    def runTest(self) -> None:
        draws = self._begin()
        old_arguments, new_arguments = self._build(draws), self._build(draws)
        old, old_error, old_items = _attempt(self._subject, *old_arguments)
        new, new_error, new_items = _attempt(self._other, *new_arguments)
        sides = [
            (self.function, "raises" if old_error else "returns", old),
            (self.other, "raises" if new_error else "returns", new),
        ]
        # With the error's traceback, differences are grouped by the line that raised.
        if old_error and new_error:
            if not self._are_alike(old, new):
                raise ErrorsDiffer(*sides).with_traceback(old.__traceback__)
            if not _compare(old_items, new_items):
                verb = "raises after yielding"
                raise ResultsDiffer((self.function, verb, old_items), (self.other, verb, new_items))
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


def _attempt(
    subject: Subject, args: list[Any], kwargs: dict[str, Any]
) -> tuple[Any, bool, list[object]]:
    """The result or the exception, which it is, and what has been yielded."""
    items: list[object] = []
    try:
        return subject.call(args, kwargs, items), False, items
    except Exception as error:
        return error, True, items
