"""Drives CrossHair on the goal in a case's folder. Like ours, its budget excludes start-up."""

import ast
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from drivers.domain import from_source
from harness.bench import TARGETS, BenchError

CALL = re.compile(r"when calling goal\((?:s ?= ?)?(.*?)\)(?: \(which returns .*\))?$", re.MULTILINE)
# CrossHair counts its budget in processor time, and looks at it only between paths.
WALL_TIME_FACTOR, WALL_TIME_MARGIN = 4, 60
# Its command line, with a clock that starts after the imports.
TIMED_MAIN = """\
import time, crosshair.main
start = time.monotonic()
try:
    crosshair.main.main()
finally:
    print(f"searched for {time.monotonic() - start} s")
"""


def solve(python: Path, folder: Path, seconds: float) -> list[Any]:
    """The counterexamples that it reports."""
    status, log = _run(python, folder, seconds, "check")
    inputs = [from_source(text) for text in CALL.findall(log)]
    if status != 0 and not inputs:
        raise BenchError(f"CrossHair ended with status {status}; see {folder}/crosshair.log")
    return inputs


def timed_cover(python: Path, folder: Path, seconds: float) -> tuple[list[Any], float]:
    """The arguments for each path of a goal that takes literals, and the time of the search."""
    status, log = _run(python, folder, seconds, "cover", "--coverage_type=path")
    spent = re.search(r"^searched for (.*) s$", log, re.MULTILINE)
    if status != 0 or not spent:
        raise BenchError(f"CrossHair did not finish; see {folder}/crosshair.log")
    calls = re.findall(r"^goal\((.*)\)$", log, re.MULTILINE)
    return [ast.literal_eval(f"({call},)") for call in calls], float(spent[1])


def _run(python: Path, folder: Path, seconds: float, *verb: str) -> tuple[int, str]:
    """Its status and its output."""
    command = [str(python), "-c", TIMED_MAIN, *verb, "goal.goal"]
    command += ["--per_condition_timeout", str(seconds)]
    command += ["--max_uninteresting_iterations", str(10**9), "--unblock", "EVERYTHING"]
    environment = os.environ | {
        "PYTHONPATH": str(TARGETS),
        "PYTHONPYCACHEPREFIX": str(folder.parents[1] / "pycache"),
        "PYTHONUTF8": "1",
    }
    log = folder / "crosshair.log"
    with open(log, "wb") as stream:
        try:
            status = subprocess.run(
                command,
                cwd=folder,
                env=environment,
                stdout=stream,
                stderr=stream,
                timeout=seconds * WALL_TIME_FACTOR + WALL_TIME_MARGIN,
            ).returncode
        except subprocess.TimeoutExpired:
            status = 0
    return status, log.read_text(errors="replace")
