"""Paths and line coverage of GNU Coreutils in a fixed time, merged against unmerged."""

import json
import shutil
import statistics
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import explorer
from harness.bench import ROOT, Bench, output_of
from harness.table import Table

MODES = ("off", "static", "dynamic")
SECONDS = 5
NATIVE_SECONDS = 1
# Dynamic merging keeps a program's coverage if it has this share of the lines of `off`.
KEPT_SHARE = 0.98

# The longest length of each argument, and the length of standard input. None of these programs
# writes a file, so their tests are safe to run natively.
FILTER = ((2,), 16)
WORDS = ((2, 16), 0)
PROGRAMS = {
    "base64": FILTER,
    "basename": WORDS,
    "cat": FILTER,
    "cksum": FILTER,
    "cut": ((4,), 16),
    "dirname": WORDS,
    "echo": WORDS,
    "expand": FILTER,
    "fold": FILTER,
    "nl": FILTER,
    "paste": FILTER,
    "printf": ((6, 6), 0),
    "sum": FILTER,
    "tr": ((3, 3), 16),
    "unexpand": FILTER,
    "wc": FILTER,
}


@dataclass
class Result:
    paths: float
    is_exhausted: bool
    covered: int
    lines: int

    def paths_cell(self) -> str:
        return f"{self.paths:.3g}" + "*" * self.is_exhausted


def _run_natively(program: Path, test: dict[str, Any], folder: Path) -> None:
    inputs = {name: explorer.value_of(value) for name, value in test["inputs"].items()}
    # An argument that the path did not read is not in its test.
    count = len(PROGRAMS[program.name][0])
    arguments = [inputs.get(f"argv[{number}]", b"") for number in range(1, count + 1)]
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [program, *arguments],
            input=inputs.get("stdin", b""),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=folder,
            env={"GCOV_PREFIX": str(folder), "GCOV_PREFIX_STRIP": "99"},
            timeout=NATIVE_SECONDS,
        )


def _coverage(build: Path, name: str, run: explorer.Run) -> tuple[int, int]:
    """The covered lines of the program's own source files, and all of them."""
    folder = run.folder.parent / "counters"
    folder.mkdir()
    explorer.thin(run.folder)
    for test in run.tests():
        _run_natively(build / "covered" / name, test, folder)
    counts: dict[tuple[str, int], int] = {}
    for counters in folder.glob("*.gcda"):
        shutil.copy(build / "covered" / f"{counters.stem}.gcno", folder)
        report = json.loads(output_of(["gcov", "--json-format", "--stdout", counters], cwd=folder))
        for file in report["files"]:
            for line in file["lines"] if file["file"].endswith(".c") else []:
                place = file["file"], line["line_number"]
                counts[place] = counts.get(place, 0) + line["count"]
    return sum(count > 0 for count in counts.values()), len(counts)


def _measure(bench: Bench, build: Path, name: str, mode: str) -> Result:
    lengths, stdin = PROGRAMS[name]
    options = [f"--merge={mode}", *(f"--sym-arg={length}" for length in lengths)]
    options += [f"--sym-stdin={stdin}"] if stdin else []
    folder = bench.folder("merge-coreutils", f"{name}-{mode}")
    program = build / "bin" / name
    run = explorer.explore_binary(bench, program, folder, bench.seconds(SECONDS), *options)
    summary = run.summary
    paths = max(summary["hl_paths"], summary["merged"]["multiplicity"] * (mode != "off"))
    return Result(paths, summary["ended"] == "nothing_pending", *_coverage(build, name, run))


def merge_coreutils(bench: Bench) -> list[Table]:
    """paths and line coverage of 16 GNU Coreutils programs, merged against unmerged"""
    names = bench.select(PROGRAMS)[: 2 if bench.quick else None]
    if not names:
        return []
    build = Path(bench.executable(str(ROOT / "benchmarks/coreutils.toml"))).parents[1]
    cells = [(name, mode) for name in names for mode in MODES]
    measured = bench.on_cores(lambda cell: _measure(bench, build, *cell), cells)
    results = dict(zip(cells, measured, strict=True))

    rows: list[list[object]] = []
    for name in names:
        own = [results[name, mode] for mode in MODES]
        paths, lines = [each.paths_cell() for each in own], [each.covered for each in own]
        rows.append([f"`{name}`", *paths, max(each.lines for each in own), *lines])

    def over_off(mode: str, figure: str) -> list[float]:
        return [
            getattr(results[n, mode], figure) / getattr(results[n, "off"], figure) for n in names
        ]

    paths = [f"{statistics.median(over_off(mode, 'paths')):.3g}" for mode in MODES]
    # A run can end before its first test, so the mean is not a geometric one.
    means = {mode: statistics.mean(over_off(mode, "covered")) for mode in MODES}
    rows.append(["Over `off`", *paths, "", *(f"{mean:.3f}" for mean in means.values())])
    modes = [f"`{mode}`" for mode in MODES]
    table = Table(
        f"GNU Coreutils in {bench.seconds(SECONDS):g} s each",
        ["Program", "Paths: `off`", *modes[1:], "Lines", "Covered: `off`", *modes[1:]],
        rows,
        f"`dynamic` covers {KEPT_SHARE:.0%} of what `off` does",
        bench.judge(means["dynamic"] >= KEPT_SHARE),
        [
            "Merged paths are multiplicities, which are upper bounds. `*` had nothing pending.",
            "The last row has the median for paths, and the mean for lines.",
        ],
    )
    return [table]
