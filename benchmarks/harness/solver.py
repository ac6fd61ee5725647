"""Which layer decides a branch, and what each layer's time is."""

from typing import Any

from harness import explorer
from harness.bench import Bench
from harness.search import ALL_PARSERS, PUZZLES
from harness.table import Table

PARSER_SECONDS, PUZZLE_SECONDS = 6, 4
ON_THE_SPOT = {"simplified": "Simplifier", "value_sets": "Value sets", "intervals": "Intervals"}
LAYERS = {"value_sets": "Value sets", "cache": "Cache", "search": "Search", "z3": "Z3"}

Summary = dict[str, Any]


def solver(bench: Bench) -> list[Table]:
    """the share of branches that each layer decides, on the parsers and the puzzles"""
    cases = ALL_PARSERS | PUZZLES
    names = bench.select(["html_feed", "int10"] if bench.quick and not bench.only else cases)

    def measure(name: str) -> Summary:
        seconds = bench.seconds(PUZZLE_SECONDS if name in PUZZLES else PARSER_SECONDS)
        folder = bench.folder("solver", name)
        run = explorer.explore(bench, cases[name], folder, seconds, "--no-confirm")
        explorer.thin(run.folder)
        return run.summary

    summaries = dict(zip(names, bench.on_cores(measure, names), strict=True))
    groups = {f"`{name}`": [summary] for name, summary in summaries.items()}
    for label, kind in (("All parsers", ALL_PARSERS), ("All puzzles", PUZZLES)):
        if members := [summary for name, summary in summaries.items() if name in kind]:
            groups[label] = members
    shares = Table(
        "The share of decided branches that each layer decides",
        [
            "Case",
            "Decided",
            *(f"{name}, on the spot" for name in ON_THE_SPOT.values()),
            *LAYERS.values(),
            "Forks",
        ],
        [[label, *_shares(group)] for label, group in groups.items()],
        "",
        None,
        [
            "A branch that is not decided on the spot is a fork. It is decided if it is picked.",
            "A branch on a byte that has only one value left is concrete, and is not counted.",
        ],
    )
    times = Table(
        "The share of a run's time in each layer, for the forks that are picked",
        ["Case", "Explored for", *LAYERS.values(), "Slicing", "Queries to Z3"],
        [[label, *_times(group)] for label, group in groups.items()],
        "",
        None,
    )
    return [shares, times]


def _total(group: list[Summary], layer: str, key: str) -> float:
    return float(sum(summary["solver"][layer][key] for summary in group))


def _percent(part: float, whole: float) -> str:
    if not part:
        return "0"
    return f"{part / whole:.2%}" if part / whole >= 0.00005 else "under 0.01%"


def _shares(group: list[Summary]) -> list[object]:
    counts = [sum(summary["branches"][way] for summary in group) for way in ON_THE_SPOT]
    counts += [int(_total(group, layer, "answered")) for layer in LAYERS]
    forks = sum(summary["branches"]["forked"] for summary in group)
    return [sum(counts), *(_percent(count, sum(counts)) for count in counts), forks]


def _times(group: list[Summary]) -> list[object]:
    seconds = sum(summary["explore_s"] for summary in group)
    shares = [_percent(_total(group, layer, "time_s"), seconds) for layer in (*LAYERS, "slicing")]
    return [f"{seconds:.1f} s", *shares, int(_total(group, "z3", "queries"))]
