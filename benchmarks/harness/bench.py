"""What all benchmarks share: the programs, the scale and the working folder."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGETS = ROOT / "benchmarks/targets"
QUICK_SCALE = 1 / 30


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
    # The run folders so far, by benchmark.
    runs: dict[str, list[Path]] = field(default_factory=dict)

    def seconds(self, full: float) -> float:
        return max(1, full * QUICK_SCALE) if self.quick else full

    def select(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.only or not self.only]

    def judge(self, met: bool) -> bool | None:
        return None if self.quick or self.only else met

    def folder(self, benchmark: str, case: str) -> Path:
        """An empty folder, which stays for a closer look."""
        print(f"{benchmark}: {case}", file=sys.stderr, flush=True)
        folder = self.work / benchmark / case
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        return folder

    def executable(self, interp: str) -> str:
        return output_of([self.chef, "interp", "path", interp]).removesuffix("\n")


def output_of(command: list[str | Path], stdin: str = "", cwd: Path | None = None) -> str:
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, cwd=cwd)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} ended with status {done.returncode}")
    return done.stdout
