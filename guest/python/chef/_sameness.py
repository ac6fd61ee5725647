"""Whether two results are the same, which is stricter than equal."""

import enum
import math
from collections import Counter, OrderedDict, UserList, deque
from collections.abc import Collection, Mapping
from types import SimpleNamespace
from typing import Any

_Pairs = frozenset[tuple[int, int]]
_SEQUENCES = {list, tuple, deque, UserList}
_SETS = {set, frozenset}
_MAPPINGS = {dict, Mapping, OrderedDict, Counter}
# These would take 1 for 1.0 in what they hold.
_LAX_EQUALITIES = [
    kind.__eq__ for kind in (*_SEQUENCES, *_SETS, *_MAPPINGS, SimpleNamespace, object)
]


def _state_of(value: object) -> object:
    """What pickling would keep of an object with no equality of its own."""
    reduced: Any = value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return reduced
    arguments, (state, items, pairs) = reduced[1], (*reduced[2:], None, None, None)[:3]
    given = [each for each in arguments if each is not type(value)]
    return given, state, [*(items or ())], [*(pairs or ())]


def is_same(old: Any, new: Any, open_pairs: _Pairs = frozenset()) -> bool:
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
    if isinstance(old, enum.Enum):
        return is_same(old.value, new.value, inner)
    if kind is type(new) and _has_own_equality(kind):
        return bool(old == new or (old != old and new != new))
    # On a path, `isinstance` is slow for a class with an abstract base.
    bases = {*kind.__mro__}
    if bases & _SEQUENCES:
        pairs = zip(old, new, strict=False)
        return len(old) == len(new) and all(is_same(a, b, inner) for a, b in pairs)
    if bases & _SETS:
        return _have_same_members(old, new, inner)
    if bases & _MAPPINGS:
        # Most are in one order, which spares each symbolic key a search.
        return is_same([*old.items()], [*new.items()], inner) or (
            not isinstance(old, OrderedDict)
            and _have_same_members(old, new, inner)
            and all(key in new and is_same(item, new[key], inner) for key, item in old.items())
        )
    return is_same(_state_of(old), _state_of(new), inner)


def _have_same_members(old: Collection[object], new: Collection[object], inner: _Pairs) -> bool:
    equals = {member: member for member in new}

    def has_twin(member: object) -> bool:
        # No look-up finds a NaN, or an object of the other version's class.
        candidates = [equals[member]] if member in equals else new
        return any(is_same(member, other, inner) for other in candidates)

    return len(old) == len(new) and all(map(has_twin, old))


def _has_own_equality(kind: Any) -> bool:
    return kind.__eq__ not in _LAX_EQUALITIES and not hasattr(kind, "__dataclass_fields__")
