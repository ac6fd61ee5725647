"""Properties of whole runs: determinism, replay, and how cost grows."""

import dataclasses
from typing import Any

from harness import explorer, search
from harness.bench import Bench, in_parallel
from harness.case import Case
from harness.table import Table

NO_LIMIT = 3600
MEMORY_LIMIT_MB, MEMORY_TOLERANCE = 300, 1.2
# A figure for each unit of work may grow this much, for caches, when the work grows tenfold.
MOST_GROWTH = 3


def determinism(bench: Bench) -> Table:
    """one seed gives the same tests twice, and again with --no-jit"""
    cases = search.PARSERS | {name: search.PUZZLES[name] for name in ("int10", "json_c", "isodate")}
    names = bench.select(["toml_loads", "int10"] if bench.quick else cases)
    paths = 300 if bench.quick else 3000

    def compare(name: str) -> list[object]:
        def tests(*options: str) -> list[dict[str, Any]]:
            # One folder for all three, since the guest sees its script's path.
            folder = bench.folder("determinism", name)
            limits = ("--seed", "7", "--max-paths", str(paths), *options)
            run = explorer.explore(bench, cases[name], folder, NO_LIMIT, *limits)
            return [test | {"time_s": None} for test in run.tests()]

        first = tests()
        return [f"`{name}`", len(first), tests() == first, tests("--no-jit") == first]

    rows = in_parallel(compare, names)
    bench.runs["determinism"] = sorted(set(bench.runs.get("determinism", [])))
    return Table(
        f"Determinism over {paths} paths",
        ["Case", "Tests", "Same again", "Same with `--no-jit`"],
        rows,
        "the same tests in the same order",
        all(all(row[1:]) for row in rows),
    )


def soundness(bench: Bench) -> Table:
    """native replay of the tests of the oracles above, and of the search benchmarks"""
    if not bench.quick:
        search.run_without_peer(bench)
    return search.soundness(bench)


def memory_limit(bench: Bench) -> Table:
    """--max-memory holds within 20%"""
    rows: list[list[object]] = []
    peaks = []
    for name in bench.select(search.PARSERS):
        limit = ("--max-memory", f"{MEMORY_LIMIT_MB}M")
        case = dataclasses.replace(search.PARSERS[name], length=40)
        run = explorer.explore(bench, case, bench.folder("memory-limit", name), 30, *limit)
        peaks.append(run.peak_rss_mb)
        rows.append(
            [
                f"`{name}`",
                f"{run.peak_rss_mb} MiB",
                run.summary["pending"],
                f"{run.summary['explore_s']:.0f} s",
            ]
        )
    bench.runs.pop("memory-limit", None)
    return Table(
        f"`--max-memory {MEMORY_LIMIT_MB}M` on 40 characters for 30 s",
        ["Parser", "Peak resident", "Pending", "Ran for"],
        rows,
        "within 20%",
        max(peaks) <= MEMORY_LIMIT_MB * MEMORY_TOLERANCE,
    )


def growth(bench: Bench) -> Table:
    """time and memory at ten times the input length, and at ten times the run time"""
    rows: list[list[object]] = []
    met = True
    for name in bench.select(search.PARSERS):
        case = search.PARSERS[name]
        usual = _cost(bench, case, 10)
        longer_input = _cost(bench, dataclasses.replace(case, length=case.length * 10), 10)
        longer_run = _cost(bench, case, 100)
        ratios = [
            new / old
            for cost in (longer_input, longer_run)
            for new, old in zip(cost, usual, strict=True)
        ]
        met &= max(ratios) <= MOST_GROWTH
        rows.append([f"`{name}`", *(f"{ratio:.2f}" for ratio in ratios)])
    bench.runs.pop("growth", None)
    return Table(
        "Cost for each unit of work, over that of 8 characters for 10 s",
        ["Parser", "80 characters: time", "memory", "100 s: time", "memory"],
        rows,
        f"no ratio is over {MOST_GROWTH}",
        met,
    )


def _cost(bench: Bench, case: Case, seconds: int) -> tuple[float, float]:
    """Seconds for each instruction, and memory for each branch that was met."""
    folder = bench.folder("growth", f"{case.name}-{case.length}-{seconds}")
    run = explorer.explore(bench, case, folder, seconds)
    instructions = sum(run.summary["instructions"].values())
    branches = run.summary["ll_paths"] + run.summary["pending"]
    return (
        run.summary["boot_s"] + run.summary["explore_s"]
    ) / instructions, run.peak_rss_mb / branches
