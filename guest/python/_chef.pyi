"""The built-in module of instrumented interpreters. Its source is in guest/cpython."""

from typing import NoReturn

def in_engine() -> bool: ...
def begin_test(name: str, /) -> bool:
    """Return False to go on declaring tests, and True in a copy that runs this one."""

def start() -> None:
    """End set-up: every path begins here."""

def finish(error: BaseException | None, expected: tuple[type[BaseException], ...], /) -> NoReturn:
    """Report the outcome and end the path."""

def fail(message: str, /) -> NoReturn:
    """End the whole run with a set-up error."""

def log(message: object, /) -> None: ...
def text(name: str, default: str, min_size: int, max_size: int, only_ascii: bool, /) -> str: ...
def data(name: str, default: bytes, min_size: int, max_size: int, /) -> bytes: ...
def integer(name: str, default: int, min_value: int, max_value: int, width: int, /) -> int:
    """Make an input of `width` bytes, which hold both bounds in two's complement."""

def real(name: str, default: float, /) -> float: ...
def boolean(name: str, default: bool, /) -> bool: ...
def container(name: str, kind: type, parts: int, /) -> None:
    """Make the next `parts` inputs, containers and constants one list, tuple or dict."""

def constant(value: object, /) -> None:
    """Add None, or a key that is no tuple, to the open container."""

def assume(condition: object, /) -> None: ...
def concretize(value: object, /) -> None:
    """Fix the content of a str, bytes, bytearray, int or float in place."""

def is_symbolic(value: object, /) -> bool: ...
def upper_bound(number: int, /) -> int: ...
