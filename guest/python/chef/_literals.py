"""Python source for a value, as a report or an exported test shows it."""

import dataclasses
import enum
import math
import sys
from collections.abc import Iterable
from typing import Any

# Python refuses longer decimal literals.
_MOST_DECIMAL_BITS = 14_000
_MAX_DEPTH = 50


def name_of(named: Any, imports: set[str]) -> str:
    """The dotted name of a class."""
    module, name = named.__module__, named.__qualname__
    found: object = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    if found is not named:
        raise ValueError(f"{name} cannot be imported")
    if module == "builtins":
        return str(name)
    imports.add(module)
    return f"{module}.{name}"


def source_of(value: Any, imports: set[str], depth: int = 0) -> str:
    """An ASCII expression that gives an equal value. Raises ValueError if there is none."""

    def listed(items: Iterable[object]) -> list[str]:
        return [source_of(item, imports, depth + 1) for item in items]

    def called(names: Iterable[str]) -> str:
        pairs = (f"{name}={listed([getattr(value, name)])[0]}" for name in names)
        return f"{name_of(kind, imports)}({', '.join(pairs)})"

    kind = type(value)
    if depth > _MAX_DEPTH:
        raise ValueError("the value is nested too deeply")
    if kind is int and value.bit_length() > _MOST_DECIMAL_BITS:
        return hex(value)
    if value is None or kind in (bool, int, str, bytes, bytearray):
        return ascii(value)
    if kind is float:
        sign = "-" if math.copysign(1, value) < 0 else ""
        return repr(value) if math.isfinite(value) else f"float('{sign}{abs(value)}')"
    if kind is list:
        return f"[{', '.join(listed(value))}]"
    if kind is tuple:
        return f"({', '.join(listed(value))}{',' * (len(value) == 1)})"
    if kind in (set, frozenset):
        items = f"{{{', '.join(sorted(listed(value)))}}}" if value else ""
        return items if items and kind is set else f"{kind.__name__}({items})"
    if kind is dict:
        pairs = zip(listed(value), listed(value.values()), strict=True)
        return f"{{{', '.join(f'{key}: {item}' for key, item in pairs)}}}"
    if isinstance(value, enum.Enum):
        if value.name in kind.__members__ and value.name.isidentifier():
            return f"{name_of(kind, imports)}.{value.name}"
        return f"{name_of(kind, imports)}({listed([value.value])[0]})"
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        return called(kind._fields)
    if dataclasses.is_dataclass(kind):
        fields = dataclasses.fields(kind)
        names = [field.name for field in fields if field.init]
        _check_rebuilds(value, names)
        return called(names)
    raise ValueError(f"a {kind.__qualname__} has no literal")


def _check_rebuilds(value: Any, names: list[str]) -> None:
    """`__post_init__` or an `InitVar` can make it differ from what its fields would build."""
    given = {name: getattr(value, name) for name in names}
    try:
        rebuilt = type(value)(**given)
        is_same = all(repr(getattr(rebuilt, name)) == repr(item) for name, item in given.items())
    except Exception:
        is_same = False
    if not is_same:
        raise ValueError(f"a {type(value).__qualname__} cannot be built from its fields")
