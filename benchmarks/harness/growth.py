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
    instructions: int
    interpreted: int
    solver_seconds: float

    def pace(self) -> float:
        return self.seconds / self.instructions

    def cells(self) -> list[str]:
        return [
            f"{self.seconds / self.paths * 1e6:.0f} µs",
            f"{self.instructions / self.paths:.0f}",
            f"{self.pace() * 1e9:.1f} ns",
            f"{self.interpreted / self.instructions:.1%}",
            f"{self.solver_seconds / self.seconds:.1%}",
        ]


def growth(bench: Bench) -> list[Table]:
    """the time for an instruction with 200 bytes of input, over that with 20"""
    names = bench.select(ALL_PARSERS if bench.only else PARSERS[:1] if bench.quick else PARSERS)
    if not names:
        return []
    cells = [(name, length) for name in names for length in (SHORT, LONG)]
    costs = dict(zip(cells, bench.on_cores(lambda cell: _cost(bench, *cell), cells), strict=True))
    del bench.runs["growth"]
    ratios = [costs[name, LONG].pace() / costs[name, SHORT].pace() for name in names]
    rows: list[list[object]] = []
    for name, ratio in zip(names, ratios, strict=True):
        rows.append([f"`{name}`", SHORT, *costs[name, SHORT].cells(), ""])
        rows.append(["", LONG, *costs[name, LONG].cells(), f"{ratio:.2f}"])
    mean = statistics.geometric_mean(ratios)
    rows.append(["Geometric mean", *[""] * 6, f"{mean:.2f}"])
    header = ["Parser", "Bytes", "Time for a path", "Its instructions", "Time for an instruction"]
    header += ["Interpreted", "Time in the solver", "Ratio"]
    title = f"A low-level path with {LONG} bytes of input against one with {SHORT}, on one core"
    target = "the time for an instruction does not grow, as a geometric mean"
    notes = ["Instructions are those that run, replays included. Start-up is left out."]
    return [Table(title, header, rows, target, bench.judge(mean <= 1), notes)]


def _cost(bench: Bench, name: str, length: int) -> Cost:
    case = dataclasses.replace(ALL_PARSERS[name], length=length)

    def figures(label: str, seconds: float, *options: str) -> list[float]:
        folder = bench.folder("growth", f"{name}-{length}{label}")
        run = explorer.explore(bench, case, folder, seconds, *options)
        (run.folder / "tests.jsonl").unlink()
        counts, layers = run.summary["instructions"], run.summary["solver"].values()
        return [
            run.summary["ll_paths"],
            run.summary["explore_s"],
            counts["compiled"] + counts["interpreted"],
            counts["interpreted"],
            sum(layer["time_s"] for layer in layers),
        ]

    # A summary's instructions include start-up, which a run of one path measures.
    first = figures("-first", SECONDS, "--max-paths", "1")
    whole = figures("", bench.seconds(SECONDS))
    paths, seconds, instructions, interpreted, solving = (
        later - earlier for earlier, later in zip(first, whole, strict=True)
    )
    if paths <= 0:
        raise BenchError(f"{name} with {length} bytes ran no second path")
    return Cost(int(paths), seconds, int(instructions), int(interpreted), solving)
