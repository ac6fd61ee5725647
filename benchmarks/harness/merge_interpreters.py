"""What merging does within an interpreter: on single operations, and on whole packages."""

import csv
import statistics
import subprocess
from collections import defaultdict

from harness import explorer
from harness.bench import ROOT, Bench, BenchError
from harness.table import Table

# `python-hash` lacks the patches that take the forks out of these operations by hand.
BUILDS = ("python-hash", "python-symbex")
MODES = ("off", "auto", "static")
LENGTHS = (8, 16)
SECONDS = 2
OPERATIONS = {
    "upper": "s.upper()",
    "swapcase": "s.swapcase()",
    "title": "s.title()",
    "isalpha": "s.isalpha()",
    "isalnum": "s.isalnum()",
    "strip": "s.strip()",
    "comparison": "s < 'm' * len(s)",
    "regex class": "HEX.fullmatch(s)",
}
SCRIPT = """\
import re
from chef import SymbolicTest

HEX = re.compile("[a-fA-F0-9_]*")


class Test(SymbolicTest):
    def runTest(self):
        s = self.getString("s", "\\0" * {length})
        {operation}
"""

MOST_LOSS = 0.1
LEAST_THINNING = 2


def merge_operations(bench: Bench) -> Table:
    """the low-level paths of one string operation, merged and unmerged"""

    def paths(build: str, name: str, mode: str, length: int) -> str:
        folder = bench.folder("merge-operations", f"{build}-{name}-{mode}-{length}")
        script = SCRIPT.format(length=length, operation=OPERATIONS[name])
        run = explorer.explore_script(bench.on(build), script, folder, SECONDS, "--merge", mode)
        return f"{run.summary['ll_paths']:,}" if run.summary["exhausted"] else "more"

    def row(name: str) -> list[object]:
        def cell(build: str, mode: str) -> str:
            return " / ".join(paths(build, name, mode, length) for length in LENGTHS)

        return [name, *(cell(build, mode) for build in BUILDS for mode in MODES)]

    rows = bench.on_cores(row, list(OPERATIONS)[: 1 if bench.quick else None])
    header = [f"`{build}`: `{mode}`" for build in BUILDS for mode in MODES]
    title = f"Low-level paths on {LENGTHS[0]} / {LENGTHS[1]} characters"
    note = f"*More* is a run that was not exhausted in {SECONDS} s."
    return Table(title, ["Operation", *header], rows, "", None, [note])


def merge_targets(bench: Bench) -> list[Table]:
    """`--merge auto` against `off` on the targets of the Chef evaluation"""
    if bench.quick or bench.only:
        return []
    folder = bench.folder("merge-targets", "cells")
    command = [bench.chef, "bench", ROOT / "benchmarks/evaluation/merging.toml", "--out", folder]
    with open(folder.parent / "bench.log", "wb") as log:
        if subprocess.run(list(map(str, command)), stdout=log, stderr=log).returncode:
            raise BenchError(f"a cell failed; see {log.name}")
    cells: dict[str, dict[str, list[dict[str, str]]]] = defaultdict(lambda: defaultdict(list))
    with open(folder / "cells.csv", newline="") as file:
        for cell in csv.DictReader(file):
            cells[cell["target"]][cell["merge"]].append(cell)

    def quotient(runs: list[dict[str, str]], above: str, below: str) -> float:
        return sum(float(run[above]) for run in runs) / sum(float(run[below]) for run in runs)

    rows: list[list[object]] = []
    thinnings, paces = [], []
    for target, modes in cells.items():
        both = [modes["off"], modes["auto"]]
        repeats = [quotient(runs, "ll_paths", "hl_paths") for runs in both]
        speeds = [quotient(runs, "hl_paths", "explore_s") for runs in both]
        thinnings.append(repeats[0] / repeats[1])
        paces.append(speeds[1] / speeds[0])
        rows.append([target, *(f"{each:.2f}" for each in (*repeats, thinnings[-1]))])
        rows[-1] += [*(f"{each:,.0f}" for each in speeds), f"{paces[-1]:.2f}"]
    thinning, pace = (f"{statistics.geometric_mean(each):.2f}" for each in (thinnings, paces))
    rows.append(["Geometric mean", "", "", thinning, "", "", pace])
    halved = sum(each >= LEAST_THINNING for each in thinnings)
    divergences = sum(int(run["divergences"]) for modes in cells.values() for run in modes["auto"])
    header = ["Target", "Low-level for each high-level path: `off`", "`auto`", "Times fewer"]
    table = Table(
        "`--merge auto` on the evaluation's targets",
        [*header, "High-level paths a second: `off`", "`auto`", "Ratio"],
        rows,
        f"half the low-level paths on half of the targets, and none {MOST_LOSS:.0%} slower",
        2 * halved >= len(cells) and min(paces) >= 1 - MOST_LOSS and not divergences,
        [f"Of the tests that were replayed from `auto`, {divergences} diverged."],
    )
    return [table]
