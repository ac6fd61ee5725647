"""The package's own exceptions, and how it words the place of anyone else's."""

from __future__ import annotations

import os
import sys

# Importing typing would double the interpreter's start-up, which the engine has to run.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType, TracebackType

_PACKAGE = os.path.dirname(__file__) + "/"


class UsageError(Exception):
    """A test calls this package wrongly. Under chef-x86 it is a set-up error instead."""


class AssumptionError(Exception):
    """The defaults fail an assumption. Under chef-x86 the input is left out instead."""


def short_name(file: str) -> str:
    """Strip the longest `sys.path` entry that holds `file`, as guest/cpython/code.c does."""
    folders = [entry.rstrip("/") + "/" for entry in sys.path if isinstance(entry, str) and entry]
    return file[max((len(f) for f in folders if file.startswith(f)), default=0) :]


def _is_ours(code: CodeType) -> bool:
    return code.co_filename.startswith(_PACKAGE)


def places(error: BaseException) -> list[str]:
    """The `file:line` of each frame outside this package, the innermost last."""
    found = []
    entry = error.__traceback__
    while entry is not None:
        code = entry.tb_frame.f_code
        if not _is_ours(code):
            found.append(f"{short_name(code.co_filename)}:{max(entry.tb_lineno or 0, 0)}")
        entry = entry.tb_next
    return found


def _caller() -> FrameType:
    frame = sys._getframe()
    while _is_ours(frame.f_code) and frame.f_back is not None:
        frame = frame.f_back
    return frame


def caller_place() -> str:
    """The `file:line` that called into this package."""
    frame = _caller()
    return f"{short_name(frame.f_code.co_filename)}:{frame.f_lineno}"


def caller_traceback() -> TracebackType:
    """That of an exception which the caller has raised on this line."""
    frame = _caller()
    try:
        raise UsageError
    except UsageError as error:
        assert error.__traceback__ is not None
        return type(error.__traceback__)(None, frame, frame.f_lasti, frame.f_lineno)


def message_of(error: BaseException) -> str:
    try:
        return str(error).encode("utf-8", "backslashreplace").decode()
    except BaseException:
        return "<unprintable>"


def explain(doing: str, error: BaseException) -> str:
    """Word an exception during set-up: the user's line, the cause, and where that arose."""
    trail = [place for place in places(error) if not place.startswith("<frozen importlib")]
    message = message_of(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        trail.append(f"{short_name(error.filename)}:{error.lineno}")
        message = error.msg
    text = f"{doing} failed with {type(error).__name__}" + (f": {message}" if message else "")
    if trail:
        text = f"{trail[0]}: {text}"
    if len(trail) > 1:
        text += f" (raised at {trail[-1]})"
    if isinstance(error, ModuleNotFoundError):
        text += "; add the folder that holds the module with --path, or its environment with --venv"
    return text
