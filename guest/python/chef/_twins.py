"""`symbolize`: an input of the type and the shape of a given value."""

from __future__ import annotations

from chef import _backend, _inputs
from chef._inputs import INT32_MAX, INT32_MIN, MAX_SIZE, misuse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn, TypeVar

    Value = TypeVar("Value")

MAX_DEPTH = 32  # As in the engine.
MAX_PARTS = 1 << 16

_SCALARS = (bool, int, float, bytearray)
_STRINGS = (str, bytes)


def symbolize(value: Value, name: str | None = None) -> Value:
    """A symbolic twin of an int, float, bool, str or bytes, or of a list, tuple or dict of them.

    `value` is the first input tried. Lengths, keys and each `None` stay as they are.
    """
    if name is None:
        name = "value"
    else:
        _inputs.check_name(name)
    # The engine has to run every call that is made here, so the commonest values take none.
    backend, kind = _backend.current, type(value)
    given: Any = value
    is_ready = backend.on_early_input is None
    twin: Any
    if is_ready and kind is int and INT32_MIN < given <= INT32_MAX:
        twin = backend.integer(name, given, INT32_MIN, INT32_MAX, 4)
    elif is_ready and kind is str and (size := len(given)) <= MAX_SIZE:
        twin = backend.text(name, given, size, size, given.isascii())
    elif is_ready and kind is bytes and (size := len(given)) <= MAX_SIZE:
        twin = backend.data(name, given, size, size)
    else:
        if value is None:
            _refuse(name, "None has no other value")
        if not _is_plain(value):
            _Survey(name).check(value, name)
        _inputs.announce()
        twin = _twin(value, name)
    result: Value = twin
    return result


def _refuse(path: str, cause: str) -> NoReturn:
    misuse(f"cannot make {path} symbolic: {cause}")


def _is_plain(value: object) -> bool:
    """Whether it is a common scalar, which needs no survey."""
    if type(value) is int:
        return INT32_MIN < value <= INT32_MAX
    return type(value) in _STRINGS


def _is_container(value: object) -> bool:
    is_named_tuple = isinstance(value, tuple) and hasattr(type(value), "_make")
    return is_named_tuple or type(value) in (list, tuple, dict)


class _Survey:
    """Finds what is wrong with a value before any of it is an input."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.parts = 0
        self.enclosing: dict[int, str] = {}

    def check(self, value: Any, path: str, is_key: bool = False) -> None:
        self.parts += 1
        if self.parts > MAX_PARTS:
            _refuse(self.name, f"it has more than {MAX_PARTS} parts")
        if isinstance(value, tuple) if is_key else _is_container(value):
            self._check_container(value, path, is_key)
        elif isinstance(value, int) and value.bit_length() >= _inputs.MAX_INTEGER_BITS:
            _refuse(path, f"an int must fit in {_inputs.MAX_INTEGER_BITS} signed bits")
        elif is_key:
            _check_key(value, path)
        elif not (value is None or type(value) in _SCALARS or isinstance(value, _STRINGS)):
            _refuse(path, _wrong_type(type(value)))

    def _check_container(self, value: Any, path: str, is_key: bool) -> None:
        if id(value) in self.enclosing:
            _refuse(path, f"it is {self.enclosing[id(value)]}, which holds it")
        if len(self.enclosing) == MAX_DEPTH:
            _refuse(path, f"it is inside {MAX_DEPTH} containers, which is the limit")
        self.enclosing[id(value)] = path
        if type(value) is dict:
            for key, item in value.items():
                self.check(key, path, is_key=True)
                self.check(item, f"{path}[{key!r}]")
        else:
            for index, item in enumerate(value):
                if self.parts < MAX_PARTS and _is_plain(item) and not is_key:
                    self.parts += 1
                else:
                    self.check(item, path if is_key else f"{path}[{index}]", is_key)
        del self.enclosing[id(value)]


def _check_key(key: object, path: str) -> None:
    if not (key is None or isinstance(key, (int, float, str, bytes))):
        allowed = "None, a number, str, bytes or a tuple of them"
        _refuse(path, f"each key must be {allowed}, not {type(key).__name__}")
    if _backend.current.is_symbolic(key):
        _refuse(path, "one of its keys is symbolic already")


def _wrong_type(kind: type) -> str:
    for base in (int, float, bytearray, list, tuple, dict):
        if issubclass(kind, base):
            plain = base.__name__
            return f"{kind.__name__} is a subclass of {plain}; symbolize a plain {plain} instead"
    return f"it must be an int, float, bool, str, bytes, list, tuple or dict, not {kind.__name__}"


def _twin(value: Any, path: str) -> Any:
    kind, backend = type(value), _backend.current
    if kind is int:
        if INT32_MIN < value <= INT32_MAX:
            return backend.integer(path, value, INT32_MIN, INT32_MAX, 4)
        bits = 32
        while value.bit_length() >= bits:
            bits *= 2
        limit = 1 << bits - 1
        return backend.integer(path, value, -limit, limit - 1, bits // 8)
    if kind is bool:
        return backend.boolean(path, value)
    if kind is float:
        return backend.real(path, value)
    if isinstance(value, str):
        return _inputs.text(path, value, None, None, value.isascii())
    if isinstance(value, bytes):
        return _inputs.data(path, value, None, None)
    if kind is bytearray:
        return bytearray(_inputs.data(path, bytes(value), None, None))
    if value is None:
        backend.constant(None)
        return None
    if kind is dict:
        backend.container(path, dict, 2 * len(value))
        return {_keep(key): _twin(item, f"{path}[{key!r}]") for key, item in value.items()}
    backend.container(path, list if kind is list else tuple, len(value))
    items = [_twin(item, f"{path}[{index}]") for index, item in enumerate(value)]
    return getattr(kind, "_make", kind)(items)


def _keep(key: object) -> object:
    if isinstance(key, tuple):
        _backend.current.container("", tuple, len(key))
        for item in key:
            _keep(item)
    else:
        _backend.current.constant(key)
    return key
