"""The class that symbolic tests derive from."""

from __future__ import annotations

from chef import _backend, _inputs, _values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Value = TypeVar("Value")


class SymbolicTest:
    """One symbolic test. Override `runTest`, and get its inputs from the `get` methods."""

    expected: tuple[type[BaseException], ...] = ()
    """Documented exceptions. An input that raises one is a test, but no finding."""

    warm_up: bool = False
    """Run `runTest` once on the defaults after `setUp`, to fill caches for all the paths.

    The outcome is ignored, and every path starts from the state that this run leaves.
    """

    def setUp(self) -> None:
        """Runs once, concretely. Import here, or every path repeats the import."""

    def runTest(self) -> None:
        """Runs once for each path."""
        raise NotImplementedError

    def getString(
        self,
        name: str,
        default: str,
        max_size: int | None = None,
        min_size: int | None = None,
        ascii: bool = True,
    ) -> str:
        """Text as long as `default` unless sizes are given: ASCII, or else all of Unicode."""
        return _inputs.text(name, default, max_size, min_size, ascii)

    def getBytes(
        self, name: str, default: bytes, max_size: int | None = None, min_size: int | None = None
    ) -> bytes:
        """Bytes as long as `default` unless sizes are given."""
        return _inputs.data(name, default, max_size, min_size)

    def getInt(
        self, name: str, default: int, max_value: int | None = None, min_value: int | None = None
    ) -> int:
        """An int of 32 signed bits unless bounds are given. Both bounds are inclusive."""
        return _inputs.integer(name, default, max_value, min_value)

    def getFloat(self, name: str, default: float) -> float:
        """Any float: both zeros, the infinities and NaN included."""
        return _inputs.real(name, default)

    def getBool(self, name: str, default: bool) -> bool:
        """`True` on one path and `False` on another."""
        return _inputs.boolean(name, default)

    def assume(self, condition: object) -> None:
        """Leave out the inputs for which `condition` is false."""
        _values.assume(condition)

    def concretize(self, value: Value) -> Value:
        """Fix `value` at one of its possible values, give up the others, and return it."""
        return _values.concretize(value)

    def log(self, message: object) -> None:
        """Keep a message with this path's test."""
        _backend.current.log(message)

    @classmethod
    def _narrower_part(cls) -> dict[str, object]:
        """Attributes that select a part of the inputs, if one deserves half of the search."""
        return {}


# The classes that the script has passed to `light.runFromArgs`, with their arguments.
requested: dict[type[SymbolicTest], dict[str, object]] = {}
