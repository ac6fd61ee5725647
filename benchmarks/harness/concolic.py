"""The cost of one concolic path over the native call, on the modules of the Conpy paper."""

import statistics
import warnings
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from harness import explorer
from harness.bench import TARGETS, Bench, BenchError, listing, output_of
from harness.table import Table

MOST_TIMES = 46
RUNS = 5
# The warm figure is the median of the later half of this many paths or calls.
REPEATS = 100
# A long path has this part of the paper's rounds. All of them would pass a path's limit on
# expressions, after which it runs concretely.
LOOP_SHARE = 10

SCRIPT = """\
import chef
import conpy_modules

conpy_modules.prepare()
work = conpy_modules.MODULES[{module!r}][0]


class _Path(chef.SymbolicTest):
    warm_up = {repeats} > 1

    def runTest(self):
        work(chef.symbolize, {rounds})


for number in range({repeats}):
    globals()[f"Path{{number}}"] = type(f"Path{{number}}", (_Path,), {{}})
"""

NATIVE = """\
import sys, time
sys.path.append({targets!r})
import conpy_modules
conpy_modules.prepare()
work = conpy_modules.MODULES[{module!r}][0]
for _ in range({repeats}):
    began = time.perf_counter()
    work(lambda value: value, {rounds})
    print(time.perf_counter() - began)
"""


@dataclass
class Timing:
    path: float
    native: float
    start: float
    conditions: int

    @property
    def times(self) -> float:
        return self.path / self.native

    def cell(self) -> str:
        return f"{self.times:,.0f} ({self.path * 1e6:,.0f} / {self.native * 1e6:,.1f} µs)"


def _modules() -> dict[str, tuple[object, int, float, int]]:
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return dict(listing("conpy_modules", "MODULES"))


def case_names() -> list[str]:
    return list(_modules())


def concolic(bench: Bench) -> Table:
    """one concolic path over the native call, on the ten modules of the Conpy paper"""
    rows: list[list[object]] = []
    timings: list[Timing] = []
    modules = _modules()
    for module in bench.select(modules):
        _, paper_rounds, overhead, few = modules[module]
        rounds = max(few, paper_rounds // (LOOP_SHARE * (20 if bench.quick else 1)))
        folder = bench.folder("concolic", module)
        cold = _best(bench, folder / "cold", module, few, 1)
        warm = _best(bench, folder / "warm", module, few, 4 if bench.quick else REPEATS)
        loop = _best(bench, folder / "loop", module, rounds, 1)
        timings += [cold, warm, loop]
        cells = [cold.cell(), warm.cell(), loop.cell(), rounds, loop.conditions]
        rows.append([f"`{module}`", f"{cold.start:.2f} s", *cells, overhead])
    header = ["Module", "Start", "First path", "Warm path", "Long path", "Rounds", "Conditions"]
    return Table(
        "One `--concolic` path over the native call on `python-vanilla`",
        [*header, "Conpy"],
        rows,
        f"under {MOST_TIMES} times in each column",
        bench.judge(all(timing.times < MOST_TIMES for timing in timings)),
        [
            "Start: the interpreter and the imports in the engine, which no other column counts.",
            "First path: one round, in a fresh engine and a fresh native process. It lifts the "
            "machine code that start-up has not run. `heapq` and `bisect` take ten numbers.",
            "Warm path: the same, repeated, with the program's caches filled on both sides. Its "
            "code is lifted and compiled, and its expressions are in the pool already.",
            f"Long path: a first path of a {LOOP_SHARE}th of the paper's rounds, each on new "
            "inputs. It is the closest to what the paper times. Conditions are its forks.",
            "A path includes `chef.symbolize`, the path condition and the test, but not `explain`.",
            "Conpy: the paper's overhead, which is its ratio less one, on CPython 3.3.",
        ],
    )


def _best(bench: Bench, folder: Path, module: str, rounds: int, repeats: int) -> Timing:
    runs = [
        _time(bench, folder / str(number), module, rounds, repeats)
        for number in range(1 if bench.quick else RUNS)
    ]
    return Timing(
        path=min(run.path for run in runs),
        native=min(run.native for run in runs),
        start=min(run.start for run in runs),
        conditions=runs[0].conditions,
    )


def _time(bench: Bench, folder: Path, module: str, rounds: int, repeats: int) -> Timing:
    folder.mkdir(parents=True)
    sizes = {"module": module, "rounds": rounds, "repeats": repeats}
    options = ("--concolic", "--no-explain", "--path-instructions", str(10**10))
    run = explorer.explore_script(bench, SCRIPT.format(**sizes), folder, 600, *options)
    tests = run.tests()
    forks = run.summary["branches"]["forked"]
    if len(tests) != repeats or run.summary["findings"] or run.summary["narrowed_at"] or not forks:
        raise BenchError(f"a path did not stay symbolic to a good end; see {run.folder}")
    ends = [0, *(test["time_s"] for test in tests)]
    paths = [end - start for start, end in pairwise(ends)]
    source = NATIVE.format(targets=str(TARGETS), **sizes)
    python = bench.executable("python-vanilla")
    calls = output_of([python, "-IBW", "ignore", "-c", source], cwd=folder).split()
    return Timing(
        path=statistics.median(paths[repeats // 2 :]),
        native=statistics.median(map(float, calls[repeats // 2 :])),
        start=run.summary["boot_s"],
        conditions=forks // repeats,
    )
