"""Counts the paths and the lines of a tool's inputs natively, the same way for every tool.

usage: count.py TRACER MODULE FUNCTION LENGTH SECONDS INPUTS   (a peer's log, or a tests.jsonl)

It prints JSON: `inputs`, the distinct `paths` by each tenth of a second, the `lines` that ASCII
inputs cover, and `all_lines` with those of other inputs. Only CrossHair is free to try those.
"""

import bisect
import contextlib
import gc
import importlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from drivers import input_log
from drivers.tracer import Tracer, hash_of

STEPS_A_SECOND = 10
CHECKED_INPUTS = 200
INPUTS_BETWEEN_COLLECTIONS = 200


def read(file: Path) -> Iterator[tuple[float, str]]:
    if file.suffix != ".jsonl":
        yield from input_log.read(file)
        return
    with open(file, encoding="utf-8", newline="\n") as lines:
        for test in map(json.loads, lines):
            yield test["time_s"], test["inputs"]["s"]


def check(target: Callable[[str], object], paths: dict[str, int]) -> None:
    """On an even sample, `count_paths.py` must see the very steps that the fast tracer hashed."""
    steps_of = importlib.import_module("count_paths").steps_of
    for value in list(paths)[:: max(1, len(paths) // CHECKED_INPUTS)]:
        with contextlib.suppress(Exception):
            target(value)
        if hash_of(steps_of(target, value)) != paths[value]:
            sys.exit(f"tracer.c and count_paths.py disagree on {value!r}")


def main() -> None:
    library, module, function, length, seconds, file = sys.argv[1:]
    target = getattr(importlib.import_module(module), function)
    tracer = Tracer(Path(library))
    paths: dict[str, int] = {}
    first_times: dict[int, float] = {}
    inputs, size, budget = 0, int(length), float(seconds)
    # A finalizer that the collector ran during a call would become part of its path.
    gc.disable()
    lines = []
    for is_ascii in (True, False):
        for time, value in read(Path(file)):
            if value.isascii() != is_ascii or len(value) != size or time > budget:
                continue
            inputs += 1
            if value not in paths:
                paths[value] = path = tracer.path_of(target, value)
                first_times[path] = min(time, first_times.get(path, time))
                if len(paths) % INPUTS_BETWEEN_COLLECTIONS == 0:
                    gc.collect(0)
        lines.append(tracer.covered_lines())
    check(target, paths)
    times = sorted(first_times.values())
    steps = range(round(budget * STEPS_A_SECOND) + 1)
    curve = [bisect.bisect_right(times, step / STEPS_A_SECOND) for step in steps]
    print(json.dumps({"inputs": inputs, "paths": curve, "lines": lines[0], "all_lines": lines[1]}))


if __name__ == "__main__":
    main()
