"""Whether the time for a path grows faster than its instructions, as the input gets longer."""

import dataclasses
import statistics

from harness import explorer
from harness.bench import Bench, BenchError
from harness.search import ALL_PARSERS
from harness.table import Table

PARSERS = ("html_feed", "ini_read", "toml_loads", "shell_split", "regex_parse", "url_query")
SHORT, LONG = 20, 200
SECONDS = 8


@dataclasses.dataclass
class Cost:
    """What a run took after its first path."""

    paths: int
    seconds: float
    # Of the paths from their start, and those of them that ran.
    length: int
    executed: int
    interpreted: int

    def cells(self) -> list[str]:
        return [
            f"{self.seconds / self.paths * 1e6:.0f} µs",
            f"{self.length / self.paths / 1000:.0f} k",
            f"{self.executed / self.length:.0%}",
            f"{self.interpreted / self.executed:.1%}",
        ]


def growth(bench: Bench) -> list[Table]:
    """a path's time and its instructions with 200 bytes of input, over those with 20"""
    names = bench.select(ALL_PARSERS if bench.only else PARSERS[:1] if bench.quick else PARSERS)
    if not names:
        return []
    cells = [(name, length) for name in names for length in (SHORT, LONG)]
    costs = dict(zip(cells, bench.on_cores(lambda cell: _cost(bench, *cell), cells), strict=True))
    del bench.runs["growth"]
    rows: list[list[object]] = []
    ratios = []
    for name in names:
        short, long = costs[name, SHORT], costs[name, LONG]
        growths = (long.length / short.length, long.executed / short.executed)
        ratios.append([long.seconds / short.seconds / growth for growth in growths])
        rows.append([f"`{name}`", SHORT, *short.cells(), "", ""])
        rows.append(["", LONG, *long.cells(), *(f"{ratio:.2f}" for ratio in ratios[-1])])
    means = [statistics.geometric_mean(column) for column in zip(*ratios, strict=True)]
    rows.append(["Geometric mean", *[""] * 5, *(f"{mean:.2f}" for mean in means)])
    header = ["Parser", "Bytes", "Time for a path", "Its instructions", "Executed", "Interpreted"]
    header += ["Growth of time over that of instructions", "Over that of executed ones"]
    title = f"A low-level path with {LONG} bytes of input against one with {SHORT}, on one core"
    target = "a path's time grows no faster than its instructions, for each parser"
    notes = ["A path executes only what follows its checkpoint. Start-up is left out."]
    is_met = all(of_whole_path <= 1 for of_whole_path, _ in ratios)
    return [Table(title, header, rows, target, bench.judge(is_met), notes)]


def _cost(bench: Bench, name: str, length: int) -> Cost:
    case = dataclasses.replace(ALL_PARSERS[name], length=length)

    def figures(label: str, seconds: float, *options: str) -> list[float]:
        folder = bench.folder("growth", f"{name}-{length}{label}")
        run = explorer.explore(bench, case, folder, seconds, *options)
        (run.folder / "tests.jsonl").unlink()
        counts = run.summary["instructions"]
        return [
            run.summary["ll_paths"],
            run.summary["explore_s"],
            run.summary["path_lengths"],
            counts["compiled"] + counts["interpreted"],
            counts["interpreted"],
        ]

    # A summary's instructions include start-up, which a run of one path measures.
    first = figures("-first", SECONDS, "--max-paths", "1")
    whole = figures("", bench.seconds(SECONDS))
    paths, seconds, *counts = (later - earlier for earlier, later in zip(first, whole, strict=True))
    if paths <= 0:
        raise BenchError(f"{name} with {length} bytes ran no second path")
    return Cost(int(paths), seconds, *map(int, counts))
