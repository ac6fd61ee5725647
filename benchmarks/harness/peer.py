"""Drives CrossHair on the goal in a case's folder. Like ours, its budget excludes start-up."""

import ast
import os
import re
import subprocess
from pathlib import Path

from harness.bench import TARGETS, BenchError

CALL = re.compile(r"""\bgoal\((?:s ?= ?)?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)""")
# CrossHair counts its budget in processor time, and looks at it only between paths.
WALL_TIME_FACTOR, WALL_TIME_MARGIN = 4, 60


def solve(python: Path, folder: Path, seconds: float) -> list[str]:
    """The counterexamples that it reports."""
    return _inputs(python, folder, seconds, "check")


def cover(python: Path, folder: Path, seconds: float) -> list[str]:
    """An input for each path that it finds."""
    inputs = _inputs(python, folder, seconds, "cover", "--coverage_type=path")
    if not inputs:
        raise BenchError(f"CrossHair gave no input; see {folder}/crosshair.log")
    return inputs


def _inputs(python: Path, folder: Path, seconds: float, *verb: str) -> list[str]:
    command = [str(python), "-m", "crosshair", *verb, "goal.goal"]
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
    inputs = [ast.literal_eval(text) for text in CALL.findall(log.read_text(errors="replace"))]
    if status != 0 and not inputs:
        raise BenchError(f"CrossHair ended with status {status}; see {log}")
    return inputs
