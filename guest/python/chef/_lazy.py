"""Runs what a function has put off: a coroutine, an iterator, or a generator's context.

Every path comes through here, so it asks no abstract base class, whose first answer is slow.
"""

import contextlib
import inspect
import io
from importlib import import_module
from itertools import islice
from typing import Any

# An iterator may be endless by design.
MOST_YIELDS = 1000

_CONTEXT = contextlib._GeneratorContextManager
_ASYNC_CONTEXT = contextlib._AsyncGeneratorContextManager


def is_iterator(value: object) -> bool:
    """A file is one too, but its content is more than its remaining lines."""
    return hasattr(type(value), "__next__") and not isinstance(value, io.IOBase)


def _is_coroutine(value: object) -> bool:
    return hasattr(type(value), "__await__") and hasattr(type(value), "send")


def _is_async(value: object) -> bool:
    kind = type(value)
    return _is_coroutine(value) or hasattr(kind, "__anext__") or kind is _ASYNC_CONTEXT


def is_lazy(value: object) -> bool:
    return is_iterator(value) or _is_async(value) or type(value) is _CONTEXT


def prepare(function: Any) -> None:
    """An import on a path would be repeated on each."""
    inner = inspect.unwrap(function)
    if inspect.iscoroutinefunction(inner) or inspect.isasyncgenfunction(inner):
        import_module("asyncio")


def outcome_of(value: Any, items: list[object]) -> object:
    """An iterator gives `items`, which after an exception has those that came before it."""
    if _is_async(value):
        value = import_module("asyncio").run(_awaited(value, items))
    if type(value) is _CONTEXT:
        with value as entered:
            items.append(entered)
        return entered
    if is_iterator(value):
        items.extend(islice(value, MOST_YIELDS))
        return items
    return value


async def _awaited(value: Any, items: list[object]) -> object:
    while _is_coroutine(value):
        value = await value
    if type(value) is _ASYNC_CONTEXT:
        async with value as entered:
            items.append(entered)
        return entered
    if not hasattr(type(value), "__anext__"):
        return value
    async for item in value:
        items.append(item)
        if len(items) == MOST_YIELDS:
            break
    return items
