"""The time from the command to the first test."""

import statistics
import time
from pathlib import Path

from harness import explorer
from harness.bench import ROOT, Bench, BenchError
from harness.table import Table

MOST_SECONDS, AIM_SECONDS = 1, 0.3
RUNS = 7


def start(bench: Bench) -> Table:
    """from the command to the first test, warm, in Python and in Lua"""
    examples = {
        "examples/validate_email.py": bench.interp,
        "examples/parse_version.lua": "lua-symbex",
    }
    rows: list[list[object]] = []
    worst = 0.0
    for script, interp in examples.items():
        bench.executable(interp)
        # The first run fills the caches.
        _, *times = (
            _first_test(bench.on(interp), ROOT / script)
            for _ in range(1 + (1 if bench.quick else RUNS))
        )
        worst = max(worst, statistics.median(times))
        figures = (f"{figure:.2f} s" for figure in (statistics.median(times), max(times)))
        rows.append([f"`{script}`", len(times), *figures])
    met = bench.judge(worst <= MOST_SECONDS)
    aim = f"The aim of {AIM_SECONDS} s is {'met' if worst <= AIM_SECONDS else 'not met'}."
    return Table(
        "From the command to the first test, warm, with the default number of jobs",
        ["Script", "Runs", "Median", "Slowest"],
        rows,
        f"a median within {MOST_SECONDS} s",
        met,
        [] if met is None else [aim],
    )


def _first_test(bench: Bench, script: Path) -> float:
    folder = bench.folder("start", script.name)
    tests = folder / "run/tests.jsonl"
    began = time.monotonic()
    process = explorer.launch(bench, script, folder, default_jobs=True)
    while True:
        ended = process.poll() is not None
        if tests.exists() and tests.stat().st_size:
            break
        if ended:
            raise BenchError(f"chef-x86 wrote no test; see {folder}/chef-x86.log")
        time.sleep(0.002)
    seconds = time.monotonic() - began
    process.wait()
    return seconds
