"""Fuzzes a target with Atheris, on ASCII text of one length, and logs every input that it runs."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

import atheris
from atheris.function_hooks import AtherisPatternProxy

TO_ASCII = bytes(range(128)) * 2


def with_positions(method: str) -> Callable[..., Any]:
    """The RegEx hook's own methods take no `pos`, which breaks most parsers."""

    def call(proxy: Any, *arguments: Any, **options: Any) -> Any:
        atheris._trace_regex_match(proxy.generated, proxy.re_obj)
        return getattr(proxy.re_obj, method)(*arguments, **options)

    return call


# The RegEx hook sees only patterns that are compiled after it is on.
atheris.enabled_hooks.add("RegEx")
atheris.enabled_hooks.add("str")
importlib.import_module(sys.argv[1])
atheris.instrument_all()

# What follows is not instrumented, so it runs at full speed and gives no false coverage.
from drivers.input_log import InputLog  # noqa: E402

for name in ("search", "match", "fullmatch", "findall", "finditer"):
    setattr(AtherisPatternProxy, name, with_positions(name))
log = InputLog()
target = log.target()


def run_one(data: bytes) -> None:
    value = data.translate(TO_ASCII).decode().ljust(log.length, "\0")
    log.add(value)
    try:  # noqa: SIM105 (`suppress` is instrumented)
        target(value)
    except Exception:
        pass


# The value profile is off: with it, these parsers get fewer paths and about as many lines.
flags = [f"-max_len={log.length}", "-len_control=0", "-seed=1", "-verbosity=0"]
atheris.Setup([sys.argv[0], *flags], run_one)
atheris.Fuzz()
