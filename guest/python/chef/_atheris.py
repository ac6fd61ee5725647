"""Stands in for `atheris`, so that a fuzzing harness runs unchanged. Its one input is `data`."""

from __future__ import annotations

import os
import sys

from chef import _backend, _inputs
from chef._lifecycle import failure_of
from chef._provider import ALL_REMAINING as ALL_REMAINING
from chef._provider import FuzzedDataProvider as FuzzedDataProvider

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn, TypeVar

    Value = TypeVar("Value")

DEFAULT_MAX_SIZE = 64

enabled_hooks: set[str] = set()
_entry: Callable[[bytes], object] | None = None
_max_len = 0


def install() -> None:
    for name in ("atheris", "atheris_no_libfuzzer", "atheris.import_hook"):
        sys.modules[name] = sys.modules[__name__]


class instrument_imports:
    """The engine needs no instrumentation."""

    def __init__(self, *_arguments: object, **_options: object) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *_error: object) -> None: ...


def instrument_func(function: Value) -> Value:
    return function


def instrument_all() -> None:
    """The engine needs no instrumentation."""


def Mutate(data: bytes, max_size: int) -> bytes:
    """For custom mutators, which the engine never calls."""
    return data[:max_size]


def Setup(
    args: list[str], test_one_input: Callable[[bytes], object], **_options: object
) -> list[str]:
    global _entry, _max_len
    _entry = test_one_input
    for word in args:
        if word.startswith("-max_len="):
            _max_len = int(word.partition("=")[2])
    return [*args]


def Fuzz() -> NoReturn:
    if _entry is None:
        _inputs.misuse("atheris.Setup must come before atheris.Fuzz")
    run(_entry)


def run(entry: Callable[[bytes], object]) -> NoReturn:
    driver = _backend.current
    data = _inputs.data("data", b"", _max_size(), 0)
    error = None
    try:
        entry(data)
    except BaseException as raised:
        error = failure_of(raised)
    if isinstance(driver, _backend.Driver):
        driver.finish(error, ())
    raise error or SystemExit


def _max_size() -> int:
    """Only a search has bounds: a recorded input of any length is good."""
    if not _backend.current.searches:
        return _inputs.MAX_SIZE
    return min(int(os.environ.get("CHEF_MAX_SIZE", _max_len or DEFAULT_MAX_SIZE)), _inputs.MAX_SIZE)
