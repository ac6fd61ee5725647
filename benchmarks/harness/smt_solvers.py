"""Bitwuzla beside Z3, on the queries that the search leaves for Z3."""

import json
import statistics
from dataclasses import dataclass, replace
from pathlib import Path

from harness import driver, explorer
from harness.bench import Bench, BenchError
from harness.search import ALL_PARSERS, PUZZLES
from harness.table import Table

# Few queries reach Z3 in a short run, so longer inputs and the way without shortcuts add to them.
SOURCES = {
    "html_feed": ALL_PARSERS["html_feed"],
    "url_query": replace(ALL_PARSERS["url_query"], length=200),
    "json_c": PUZZLES["json_c"],
    "floating": replace(PUZZLES["floating"], length=9),
    "decimal_rounding": replace(PUZZLES["decimal_rounding"], length=12),
}
WITHOUT = "float-ranges,inversion,solution-lists"
RECORDING_SECONDS, LIMIT_SECONDS = 8, 2
MOST_QUERIES = 8
SOLVERS = ("z3", "bitwuzla")


@dataclass
class Attempt:
    answer: str
    seconds: float


def bitwuzla(bench: Bench) -> list[Table]:
    """Bitwuzla beside Z3 on the queries that are left for Z3"""
    names = bench.select(["html_feed"] if bench.quick and not bench.only else SOURCES)
    python = bench.peer_python
    if not python or not names:
        return []

    def measure(name: str) -> list[list[Attempt]]:
        folder = bench.folder("bitwuzla", name)
        options = ("--record-queries", str(folder / "queries"), "--without", WITHOUT)
        seconds = bench.seconds(RECORDING_SECONDS)
        run = explorer.explore(bench, SOURCES[name], folder, seconds, "--no-confirm", *options)
        (run.folder / "tests.jsonl").unlink()
        # Their names are hashes, so the first few are a sample.
        queries = sorted(folder.glob("queries/*.smt2"))[:MOST_QUERIES]
        return [_compare(bench, python, query, folder) for query in queries]

    results = dict(zip((f"`{n}`" for n in names), bench.on_cores(measure, names), strict=True))
    del bench.runs["bitwuzla"]
    results["All"] = [pair for pairs in results.values() for pair in pairs]
    header = ["Source", "Queries"]
    for solver in ("Z3", "Bitwuzla"):
        header += [f"{solver} answers", "In all", "Median"]
    return [
        Table(
            f"Z3 and Bitwuzla on recorded queries, {LIMIT_SECONDS} s each",
            header,
            [[label, len(pairs), *_cells(pairs)] for label, pairs in results.items()],
            "",
            None,
            [
                "Where both answer, they agree. A query with no answer counts as the limit.",
                f"The queries are recorded with `--without {WITHOUT}`.",
            ],
        )
    ]


def _compare(bench: Bench, python: Path, query: Path, folder: Path) -> list[Attempt]:
    attempts = [
        Attempt(**json.loads(driver.run(bench, python, "smt", folder, name, query, LIMIT_SECONDS)))
        for name in SOLVERS
    ]
    if {attempt.answer for attempt in attempts} == {"sat", "unsat"}:
        raise BenchError(f"Z3 and Bitwuzla disagree on {query}")
    return attempts


def _cells(pairs: list[list[Attempt]]) -> list[object]:
    if not pairs:
        return ["" for _ in range(3 * len(SOLVERS))]
    cells: list[object] = []
    for attempts in zip(*pairs, strict=True):
        times = [attempt.seconds for attempt in attempts]
        answered = sum(attempt.answer != "unknown" for attempt in attempts)
        cells += [answered, f"{sum(times):.2f} s", f"{statistics.median(times) * 1000:.0f} ms"]
    return cells
