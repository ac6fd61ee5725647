"""Words an exception as the interpreter does, without this package's frames.

It changes the exception and the interpreter, so it is only for a process that is about to end.
"""

import io
import os
import sys
from collections import Counter
from itertools import groupby
from types import TracebackType

from chef._errors import short_name

PACKAGE = os.path.dirname(__file__) + "/"
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
# Taken now, as the code under test may replace it.
_display = sys.__excepthook__

_MOST_REPEATS = 3
_SHORTEST_FOLD = 10
_FOLD = "<folded by chef>"
_INNERMOST_FRAMES = 4
_LONGEST_LINE = 4096
_MOST_LINES = 400


def describe(error: BaseException) -> dict[str, object]:
    """The `traceback` as text, and a line for each of the innermost `frames`."""
    entries = {(it.tb_frame.f_code, it.tb_lineno): it for it in reversed(_entries(error))}
    frames = [*map(_summary, [*entries.values()][:_INNERMOST_FRAMES])]
    return {"traceback": _printable(_text(error)), "frames": [*map(_printable, frames)]}


def _entries(error: BaseException) -> list[TracebackType]:
    entries, entry = [], error.__traceback__
    while entry is not None:
        if not entry.tb_frame.f_code.co_filename.startswith(PACKAGE):
            entries.append(entry)
        entry = entry.tb_next
    return entries


def _summary(entry: TracebackType) -> str:
    code, number = entry.tb_frame.f_code, entry.tb_lineno or 0
    place = f"{short_name(code.co_filename)}:{number} in {code.co_name}"
    try:
        with open(code.co_filename, "rb") as stream:
            source = stream.read().splitlines()[number - 1] if number > 0 else b""
    except (OSError, ValueError, IndexError):
        return place
    return f"{place}: {source.decode(errors='replace').strip()}" if source else place


def _text(error: BaseException) -> str:
    for each in _related(error):
        head = None
        for entry in reversed(_folded(_entries(each))):
            entry.tb_next, head = head, entry
        BaseException.with_traceback(each, head)
    # From 3.13 on, printing imports modules, for which the script's folder may have namesakes.
    sys.path.insert(0, _STANDARD_LIBRARY)
    vars(sys).pop("tracebacklimit", None)
    sys.stderr = printed = io.StringIO()
    _display(type(error), error, error.__traceback__)

    lines = []
    for line in printed.getvalue().split("\n"):
        indent, is_fold, rest = line.partition(f'File "{_FOLD}", line ')
        count = rest.partition(",")[0]
        lines.append(f"{indent}[{count} more frames repeat these lines]" if is_fold else line)
    half = _MOST_LINES // 2
    if len(lines) > _MOST_LINES:
        lines[half:-half] = [f"  [{len(lines) - _MOST_LINES} lines are left out]"]
    return "\n".join(it[:_LONGEST_LINE] for it in lines)


def _related(error: BaseException) -> list[BaseException]:
    """It, and all that is printed with it."""
    found, seen = [error], {id(error)}
    for each in found:
        members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        for other in (each.__cause__, each.__context__, *members):
            if other is not None and id(other) not in seen:
                seen.add(id(other))
                found.append(other)
    return found


def _folded(entries: list[TracebackType]) -> list[TracebackType]:
    """Python folds only a line that calls itself, and reads a file for each other frame."""
    seen: Counter[object] = Counter()

    def is_repeat(entry: TracebackType) -> bool:
        line = (entry.tb_frame.f_code.co_filename, entry.tb_lineno)
        seen[line] += 1
        return seen[line] > _MOST_REPEATS and entry is not entries[-1]

    kept = []
    for are_repeats, group in groupby(entries, is_repeat):
        run = [*group]
        if are_repeats and len(run) >= _SHORTEST_FOLD:
            frame = eval(compile("here()", _FOLD, "eval"), {"here": sys._getframe})
            run = [TracebackType(None, frame, -1, len(run))]
        kept += run
    return kept


def _printable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
