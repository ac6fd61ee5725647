"""Decides which of a run's tests join the stored ones.

A stored test stays for as long as its class takes its inputs. A new one joins only if it adds
something, so a run that has found nothing new leaves the file as it is.
"""

import contextlib
import sys
from types import FrameType
from typing import Any

from chef import SymbolicTest

from . import given
from .isolation import Crashed, Exited, Hung, isolated
from .store import Stored

# A file, the first line of some code in it, and the offsets of two instructions in a row.
Step = tuple[str, int, int, int]


def merge(
    test_class: type[SymbolicTest], stored: list[Stored], found: list[Stored], timeout: float
) -> list[Stored]:
    with contextlib.suppress(Exception), given.Given({}).serving():
        given.set_up(test_class)  # Or each child would repeat its imports.

    def probe(test: Stored) -> tuple[str, set[Step]]:
        try:
            verdict: tuple[str, set[Step]] = isolated(lambda: _trace(test_class, test), timeout)
        except Exited as exited:
            return "passes", {("exit", 0, 0, exited.args[0])}
        except (Crashed, Hung):
            return "fails", set()
        return verdict

    kept = {test.key: test for test in stored if test.finding}
    for test in found:
        if test.finding and test.key not in kept:
            alike = [old for old in kept.values() if old.finding == test.finding]
            if not any(probe(old)[0] == "fails" for old in alike):
                kept[test.key] = test

    covered: set[Step] = set()
    for is_stored, tests in ((True, stored), (False, found)):
        for test in tests:
            if test.finding or test.key in kept:
                continue
            verdict, steps = probe(test)
            if verdict != "stale" if is_stored else verdict == "passes" and steps - covered:
                kept[test.key] = test
                covered |= steps
    return list(kept.values())


def _trace(test_class: type[SymbolicTest], test: Stored) -> tuple[str, set[Step]]:
    """Whether the test passes, fails or is stale, and the steps that `runTest` took."""
    steps: set[Step] = set()
    has_begun = False

    def enter(frame: FrameType, _event: str, _argument: object) -> Any:
        nonlocal has_begun
        has_begun = has_begun or frame.f_code.co_name == "runTest"
        if not has_begun:
            return None
        code, last = frame.f_code, -1

        def step(frame: FrameType, _event: str, _argument: object) -> Any:
            nonlocal last
            steps.add((code.co_filename, code.co_firstlineno, last, last := frame.f_lasti))
            return step

        frame.f_trace = step
        frame.f_trace_opcodes = True
        return step

    inputs = test.values()
    sys.settrace(enter)
    try:
        given.run(test_class, inputs, allow_expected=True)
    except given.StaleInputs:
        return "stale", set()
    except BaseException:
        return "fails", steps
    finally:
        sys.settrace(None)
    return "passes", steps
