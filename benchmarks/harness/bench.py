"""What all benchmarks share: the programs, the scale and the working folder."""

import importlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]
TARGETS = ROOT / "benchmarks/targets"
QUICK_SCALE = 1 / 30

Item = TypeVar("Item")
Result = TypeVar("Result")


class BenchError(Exception):
    """A tool failed, so there is no figure."""


@dataclass
class Bench:
    chef: Path
    interp: str
    peer_python: Path | None
    work: Path
    quick: bool
    only: list[str]
    # Those on which timed runs go side by side.
    cores: list[int]
    # For every run that names no other.
    merge: str = "auto"
    # The run folders so far, by benchmark.
    runs: dict[str, list[Path]] = field(default_factory=dict)

    def on(self, build: str) -> "Bench":
        """`build` is an interpreter, or one of its `merged` forms."""
        interp, _, merge = build.partition(" --merge ")
        return replace(self, interp=interp, merge=merge or self.merge)

    def seconds(self, full: float) -> float:
        return max(1, full * QUICK_SCALE) if self.quick else full

    def select(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.only or not self.only]

    def judge(self, met: bool) -> bool | None:
        return None if self.quick or self.only else met

    def folder(self, benchmark: str, case: str) -> Path:
        """An empty folder, which stays for a closer look."""
        sys.stderr.write(f"{benchmark}: {case}\n")
        folder = self.work / benchmark / case
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def executable(self, interp: str) -> str:
        return output_of([self.chef, "interp", "path", interp]).removesuffix("\n")

    def on_cores(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Each item, with the processes that it starts, has one core to itself."""
        free = list(self.cores)
        with ThreadPoolExecutor(
            len(free), initializer=lambda: os.sched_setaffinity(0, [free.pop()])
        ) as pool:
            return list(pool.map(work, items))


def merged(interp: str) -> tuple[str, ...]:
    """The interpreter under each mode that merges wherever its estimates allow."""
    return tuple(f"{interp} --merge {mode}" for mode in ("static", "dynamic"))


def blindly_merged(interp: str) -> str:
    """This joins pointers too, so each value of the input can become a path. Keep that short."""
    return f"{interp} --merge everything"


def output_of(command: list[str | Path], stdin: str = "", cwd: Path | None = None) -> str:
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, cwd=cwd)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} ended with status {done.returncode}")
    return done.stdout


def listing(module: str, table: str) -> Any:
    """A table of cases in one of the target modules."""
    if str(TARGETS) not in sys.path:
        sys.path.append(str(TARGETS))
    return getattr(importlib.import_module(module), table)


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """One at a time on each core: for checks, never for timings."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))
