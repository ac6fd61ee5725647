"""Turns a type hint into a maker of inputs. Hints are read in set-up; makers run on each path."""

import collections.abc as abc
import dataclasses
import enum
import inspect
import types
import typing
from typing import Any, NamedTuple

from chef import _backend
from chef._inputs import MAX_INTEGER_BITS, MAX_SIZE


class Bounds(NamedTuple):
    max_size: int
    max_items: int
    max_depth: int
    int_bits: int
    ascii: bool


class HintError(Exception):
    """Its text names the hint."""


class Draws:
    """Asks for inputs, and can give the same ones again, to build a second copy of a value."""

    def __init__(self) -> None:
        self.values: dict[str, Any] = {}

    def text(self, name: str, low: int, high: int, only_ascii: bool) -> Any:
        if name not in self.values:
            self.values[name] = _backend.current.text(name, "\0" * low, low, high, only_ascii)
        return self.values[name]

    def data(self, name: str, low: int, high: int) -> Any:
        if name not in self.values:
            self.values[name] = _backend.current.data(name, bytes(low), low, high)
        return self.values[name]

    def integer(self, name: str, low: int, high: int) -> Any:
        if name not in self.values:
            width = max(high, ~high, low, ~low).bit_length() // 8 + 1
            first = min(max(0, low), high)
            self.values[name] = _backend.current.integer(name, first, low, high, width)
        return self.values[name]

    def real(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = _backend.current.real(name, 0.0)
        return self.values[name]

    def boolean(self, name: str) -> Any:
        if name not in self.values:
            self.values[name] = _backend.current.boolean(name, False)
        return self.values[name]

    def count(self, name: str, low: int, high: int) -> int:
        """A concrete number. Each branches off the path of the one before, so small ones lead."""
        if low == high:
            return low
        number = self.integer(name, low, high)
        while low < high and number != low:
            low += 1
        return low


Maker = abc.Callable[[Draws, str], Any]

_SEQUENCES: dict[object, abc.Callable[[list[Any]], object]] = {
    list: list,
    set: set,
    frozenset: frozenset,
    abc.Set: frozenset,
    abc.MutableSet: set,
    abc.Sequence: list,
    abc.MutableSequence: list,
    abc.Collection: list,
    abc.Iterable: list,
}
_MAPPINGS = (dict, abc.Mapping, abc.MutableMapping)
_WRAPPERS = (typing.Required, typing.NotRequired, typing.Final)
# From a constructor these are faults, and no way to refuse a value.
_SLIPS = (ArithmeticError, AttributeError, LookupError, NameError, RecursionError)


class _Endless(HintError):
    """The hint has no value within `max_depth`, so what holds it must do without."""


def describe(hint: object) -> str:
    if isinstance(hint, type):
        return hint.__qualname__
    return repr(hint).replace("typing.", "").replace("collections.abc.", "")


def hints_of(owner: object) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, include_extras=True)
    except Exception as error:
        name = getattr(owner, "__qualname__", owner)
        raise HintError(f"the hints of {name} cannot be evaluated ({error})") from None


class Makers:
    def __init__(self, bounds: Bounds) -> None:
        self.bounds = bounds
        self.has_text = False
        self.enclosing: list[object] = []
        # Why some parameters and fields keep their defaults: each reason once, in order.
        self.left_out: dict[str, None] = {}

    def of(self, hint: Any, limits: dict[str, Any] | None = None) -> Maker:
        """`limits` come from `Annotated`."""
        origin, parts, limits = typing.get_origin(hint), typing.get_args(hint), limits or {}
        if origin is typing.Annotated:
            return self.of(parts[0], limits | _limits_of(parts[1:]))
        if origin in _WRAPPERS:
            return self.of(parts[0], limits)
        if hint is None or hint is types.NoneType:
            return _constant(None)
        if isinstance(hint, typing.NewType):
            return self.of(hint.__supertype__, limits)
        if type(hint).__name__ == "TypeAliasType":
            return self._nested(hint, lambda: self.of(hint.__value__, limits))
        if isinstance(hint, typing.ForwardRef):  # All are resolved but where an alias holds itself.
            raise _Endless(f"every `{hint.__forward_arg__}` holds another")
        if origin is typing.Literal:
            return _one_of([*map(_constant, parts)])
        if origin in (typing.Union, types.UnionType):
            return self._union(parts, limits)
        if origin is tuple and parts[1:] != (...,) and hint is not typing.Tuple:  # noqa: UP006
            return _fixed_tuple([*map(self.of, parts)])
        if parts and (origin is tuple or origin in _SEQUENCES):
            return self._sequence(_SEQUENCES.get(origin, tuple), parts[0], limits)
        if len(parts) == 2 and origin in _MAPPINGS:
            return self._mapping(parts[0], parts[1], limits)
        if isinstance(hint, type) and (maker := self._scalar(hint, limits) or self._class(hint)):
            return maker
        if (origin or hint) in (tuple, *_SEQUENCES, *_MAPPINGS):
            raise HintError(f"the hint `{describe(hint)}` does not say what it holds")
        raise HintError(f"the hint `{describe(hint)}` is not supported")

    def _scalar(self, hint: type, limits: dict[str, Any]) -> Maker | None:
        if hint is bool:
            return Draws.boolean
        if hint is float:
            return lambda draws, name: _within(draws.real(name), limits)
        if hint is int:
            low, high = self._range(limits)
            return lambda draws, name: draws.integer(name, low, high)
        if hint not in (str, bytes, bytearray):
            return None
        low, high = _lengths(limits, self.bounds.max_size)
        if hint is str:
            self.has_text = True
            return lambda draws, name: draws.text(name, low, high, self.bounds.ascii)
        return lambda draws, name: hint(draws.data(name, low, high))

    def _range(self, limits: dict[str, Any]) -> tuple[int, int]:
        lows = [-int(-limits["ge"] // 1)] if "ge" in limits else []
        lows += [int(limits["gt"] // 1) + 1] if "gt" in limits else []
        highs = [int(limits["le"] // 1)] if "le" in limits else []
        highs += [-int(-limits["lt"] // 1) - 1] if "lt" in limits else []
        half = 1 << self.bounds.int_bits - 1
        low = max(lows, default=min([0, *highs]) - half)
        high = min(
            highs, default=max([half - 1, *(each + half - 1 for each in lows if each >= half)])
        )
        if low > high or max(high, ~low).bit_length() >= MAX_INTEGER_BITS:
            raise HintError(f"no supported int meets the limits {limits}")
        return low, high

    def _class(self, hint: Any) -> Maker | None:
        if issubclass(hint, enum.Enum):
            if not len(hint):
                raise HintError(f"the enum `{hint.__qualname__}` has no member")
            return _one_of([*map(_constant, hint)])
        if dataclasses.is_dataclass(hint) or (issubclass(hint, tuple) and hasattr(hint, "_fields")):
            return self._nested(hint, lambda: self._record(hint))
        if typing.is_typeddict(hint):
            return self._nested(hint, lambda: self._typed_dict(hint))
        return None

    def _nested(self, hint: Any, make: abc.Callable[[], Maker]) -> Maker:
        if self.enclosing.count(hint) >= self.bounds.max_depth:
            raise _Endless(f"every `{hint.__name__}` holds another")
        self.enclosing.append(hint)
        try:
            return make()
        finally:
            self.enclosing.pop()

    def _field(self, owner: Any, name: str, hints: dict[str, Any]) -> Maker:
        try:
            if name not in hints:
                raise HintError("it has no type hint")
            hint = hints[name]
            return self.of(hint.type if isinstance(hint, dataclasses.InitVar) else hint)
        except HintError as error:
            raise type(error)(f"field `{name}` of {owner.__qualname__}: {error}") from None

    def _record(self, hint: Any) -> Maker:
        hints = hints_of(hint)
        if dataclasses.is_dataclass(hint):
            names = [field.name for field in dataclasses.fields(hint) if field.init]
            names += [name for name in hints if isinstance(hints[name], dataclasses.InitVar)]
        else:
            names = hint._fields
        parameters, fields = inspect.signature(hint).parameters, []
        for name in names:
            try:
                fields.append((name, self._field(hint, name, hints)))
            except HintError as error:
                parameter = parameters.get(name)
                is_needed = parameter is None or parameter.default is parameter.empty
                if is_needed or isinstance(error, _Endless):
                    raise
                self.left_out[str(error)] = None
        build: Any = hint

        def make(draws: Draws, name: str) -> object:
            values = {field: maker(draws, f"{name}.{field}") for field, maker in fields}
            try:
                return build(**values)
            except _SLIPS:
                raise
            except Exception:
                _backend.current.assume(False)  # The class refuses these values.
                raise

        return make

    def _typed_dict(self, hint: Any) -> Maker:
        hints = hints_of(hint)
        fields = [(key, self._field(hint, key, hints)) for key in hints]
        optional = {key for key in hints if _is_optional(hint, key, hints[key])}
        return lambda draws, name: {
            key: maker(draws, f"{name}[{key!r}]")
            for key, maker in fields
            if key not in optional or draws.boolean(f"{key!r} in {name}")
        }

    def _unless_endless(self, hint: object, limits: dict[str, Any] | None = None) -> Maker | None:
        try:
            return self.of(hint, limits)
        except _Endless:
            return None

    def _union(self, members: tuple[object, ...], limits: dict[str, Any]) -> Maker:
        simplest_first = sorted(members, key=lambda member: member is not types.NoneType)
        makers = [maker for it in simplest_first if (maker := self._unless_endless(it, limits))]
        return _one_of(makers or [self.of(members[0])])

    def _sequence(
        self, build: abc.Callable[[list[Any]], object], item: object, limits: dict[str, Any]
    ) -> Maker:
        low, high = _lengths(limits, self.bounds.max_items)
        maker = self.of(item) if low else self._unless_endless(item)
        if maker is None:
            return lambda _draws, _name: build([])
        if build in (set, frozenset):
            _check_hashable(item)

        def make(draws: Draws, name: str) -> object:
            length = draws.count(f"{name}.length", low, high)
            value: Any = build([maker(draws, f"{name}[{index}]") for index in range(length)])
            _backend.current.assume(len(value) == length)
            return value

        return make

    def _mapping(self, key: object, item: object, limits: dict[str, Any]) -> Maker:
        _check_hashable(key)
        low, high = _lengths(limits, self.bounds.max_items)
        make_key, make_item = self.of(key), self.of(item) if low else self._unless_endless(item)
        if make_item is None:
            return lambda _draws, _name: {}

        def make(draws: Draws, name: str) -> object:
            value: dict[object, object] = {}
            for index in range(draws.count(f"{name}.length", low, high)):
                new = make_key(draws, f"{name}.keys[{index}]")
                value[new] = make_item(draws, f"{name}.values[{index}]")
                _backend.current.assume(len(value) > index)
            return value

        return make


def _constant(value: object) -> Maker:
    return lambda _draws, _name: value


def _one_of(makers: list[Maker]) -> Maker:
    last = len(makers) - 1
    return lambda draws, name: makers[draws.count(f"{name}.kind", 0, last)](draws, name)


def _fixed_tuple(makers: list[Maker]) -> Maker:
    return lambda draws, name: (*(make(draws, f"{name}[{at}]") for at, make in enumerate(makers)),)


def _is_optional(owner: Any, key: str, hint: object) -> bool:
    """With postponed annotations, the class itself does not see `Required` and `NotRequired`."""
    origin = typing.get_origin(hint)
    is_unmarked = origin is not typing.Required
    return origin is typing.NotRequired or (is_unmarked and key in owner.__optional_keys__)


def _check_hashable(hint: object) -> None:
    origin = typing.get_origin(hint) or hint
    if isinstance(origin, type) and origin.__hash__ is None:
        raise HintError(f"`{describe(hint)}` cannot be a key or in a set")


def _limits_of(notes: abc.Iterable[object]) -> dict[str, Any]:
    """Those of `annotated_types` and of pydantic's `Field`, which are known by their attributes."""
    limits: dict[str, Any] = {}
    for note in notes:
        limits |= _limits_of(getattr(note, "metadata", None) or ())
        for name in ("ge", "gt", "le", "lt", "min_length", "max_length"):
            if isinstance(value := getattr(note, name, None), int | float):
                limits[name] = value
    return limits


def _lengths(limits: dict[str, Any], most: int) -> tuple[int, int]:
    low = limits.get("min_length", 0)
    high = min(limits.get("max_length", MAX_SIZE), max(most, low), MAX_SIZE)
    if low > high:
        raise HintError(f"no supported length meets the limits {limits}")
    return low, high


def _within(number: float, limits: dict[str, Any]) -> float:
    for name, limit in limits.items():
        if name in ("ge", "gt", "le", "lt"):
            _backend.current.assume(getattr(number, f"__{name}__")(limit))
    return number
