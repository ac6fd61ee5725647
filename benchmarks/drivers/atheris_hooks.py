"""Sets Atheris up to follow a module, with its hooks for regular expressions and strings."""

import importlib
from collections.abc import Callable
from typing import Any

import atheris
from atheris.function_hooks import AtherisPatternProxy


def with_positions(method: str) -> Callable[..., Any]:
    """The RegEx hook's own methods take no `pos`, which breaks most parsers."""

    def call(proxy: Any, *arguments: Any, **options: Any) -> Any:
        atheris._trace_regex_match(proxy.generated, proxy.re_obj)
        return getattr(proxy.re_obj, method)(*arguments, **options)

    return call


def instrument(module: str) -> None:
    """What is loaded afterwards runs at full speed, and gives no false coverage."""
    # The RegEx hook sees only patterns that are compiled after it is on.
    atheris.enabled_hooks.add("RegEx")
    atheris.enabled_hooks.add("str")
    for name in ("search", "match", "fullmatch", "findall", "finditer"):
        setattr(AtherisPatternProxy, name, with_positions(name))
    importlib.import_module(module)
    atheris.instrument_all()
