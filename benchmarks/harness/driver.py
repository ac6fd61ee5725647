"""Runs the programs of `drivers/`."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from drivers.count import STEPS_A_SECOND
from harness.bench import ROOT, TARGETS, Bench, BenchError, output_of
from harness.case import Case


def run(bench: Bench, python: Path, name: str, folder: Path, *arguments: object) -> str:
    """Its standard output. Its errors go to a log in `folder`."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, [ROOT / "benchmarks", TARGETS, folder])),
        "PYTHONPYCACHEPREFIX": str(bench.work / "pycache"),
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        "MPLCONFIGDIR": str(bench.work / "matplotlib"),
    }
    command = [str(python), "-W", "ignore", "-m", f"drivers.{name}", *map(str, arguments)]
    log = folder / f"{name}.log"
    with open(log, "wb") as errors:
        done = subprocess.run(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True
        )
    if done.returncode != 0:
        last = log.read_text(errors="replace").strip().rpartition("\n")[2]
        raise BenchError(f"{name} ended with status {done.returncode}: {last}; see {log}")
    return done.stdout


@dataclass
class Count:
    inputs: int
    # Distinct paths by each step of time.
    paths: list[int]
    # Those of its ASCII inputs, and of all.
    lines: dict[str, list[int]]
    all_lines: dict[str, list[int]]

    def paths_by(self, seconds: float) -> int:
        return self.paths[round(seconds * STEPS_A_SECOND)]

    def covered(self) -> set[tuple[str, int]]:
        return {(file, line) for file, lines in self.lines.items() for line in lines}


class Counter:
    """Counts paths and lines natively, on the harness's own unpatched interpreter."""

    def __init__(self, bench: Bench) -> None:
        self.bench, self.library = bench, bench.work / "tracer.so"
        bench.work.mkdir(parents=True, exist_ok=True)
        source = ROOT / "benchmarks/drivers/tracer.c"
        output_of(["cc", "-O2", "-shared", "-fPIC", source, "-o", self.library])

    def count(self, case: Case, seconds: float, inputs: Path, folder: Path) -> Count:
        arguments = (self.library, case.module, case.name, case.length, seconds, inputs)
        answer = run(self.bench, Path(sys.executable), "count", folder, *arguments)
        return Count(**json.loads(answer))
