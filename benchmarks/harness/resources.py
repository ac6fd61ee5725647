"""The benchmarks of time and memory."""

import json
import statistics
import time
from pathlib import Path

from harness import explorer
from harness.bench import ROOT, TARGETS, Bench, BenchError, output_of
from harness.search import PARSERS
from harness.table import Table

MOST_START_SECONDS = 5
MOST_SLOWDOWN = 25
LEAST_COMPILED = 0.95
MOST_MEGABYTES = 2 * 10**9 >> 20
WORKLOAD_ROUNDS = 200


def start(bench: Bench) -> Table:
    """from the command to the first test"""
    script = ROOT / "examples/validate_email.py"
    times = []
    for attempt in range(1 if bench.quick else 5):
        folder = bench.folder("start", str(attempt))
        tests = folder / "run/tests.jsonl"
        began = time.monotonic()
        process = explorer.launch(bench, script, folder)
        while not (tests.exists() and tests.stat().st_size):
            if process.poll() is not None and not (tests.exists() and tests.stat().st_size):
                raise BenchError(f"chef-x86 wrote no test; see {folder}/chef-x86.log")
            time.sleep(0.002)
        times.append(time.monotonic() - began)
        process.wait()
    figures = [f"{figure:.2f} s" for figure in (statistics.median(times), max(times))]
    return Table(
        "From the command to the first test",
        ["Script", "Runs", "Median", "Slowest"],
        [[f"`{script.relative_to(ROOT)}`", len(times), *figures]],
        f"under {MOST_START_SECONDS} s",
        bench.judge(max(times) < MOST_START_SECONDS),
    )


def concrete_speed(bench: Bench) -> Table:
    """mixed Python work under `exec`, against the same binary natively"""
    rounds = 5 if bench.quick else WORKLOAD_ROUNDS
    arguments: list[str | Path] = ["-IB", TARGETS / "workload.py", str(rounds)]
    rows: list[list[object]] = []
    met = True
    for interp in dict.fromkeys([bench.interp, "python-vanilla"]):
        stats = bench.folder("exec", Path(interp).name) / "stats.json"
        native = [_timed([bench.executable(interp), *arguments]) for _ in range(3)]
        native_time, expected = min(native)
        engine_time, output = _timed(
            [bench.chef, "exec", "--interp", interp, "--stats", stats, "--", *arguments]
        )
        if output != expected:
            raise BenchError(f"{interp} printed {output!r} under exec, and {expected!r} natively")
        counts = json.loads(stats.read_bytes())["instructions"]
        total = counts["compiled"] + counts["interpreted"]
        ratio, share = engine_time / native_time, counts["compiled"] / total
        met &= ratio <= MOST_SLOWDOWN and share > LEAST_COMPILED
        times = [f"{native_time:.2f} s", f"{engine_time:.2f} s", f"{ratio:.1f}"]
        rows.append([f"`{interp}`", *times, f"{total / 1e9:.1f} G", f"{share:.2%}"])
    return Table(
        f"Concrete speed: {rounds} rounds of `workload.py`",
        ["Build", "Native, best of 3", "`exec`", "Ratio", "Instructions", "Compiled"],
        rows,
        f"within {MOST_SLOWDOWN} times native, with over {LEAST_COMPILED:.0%} compiled",
        bench.judge(met),
    )


def _timed(command: list[str | Path]) -> tuple[float, str]:
    began = time.monotonic()
    output = output_of(command)
    return time.monotonic() - began, output


def memory(bench: Bench) -> Table:
    """peak memory after 5 minutes on html_feed"""
    case, seconds = PARSERS["html_feed"], bench.seconds(300)
    run = explorer.explore(bench, case, bench.folder("memory", case.name), seconds)
    counts = [run.summary[key] for key in ("tests", "ll_paths", "pending")]
    return Table(
        f"Memory over {seconds:g} s",
        ["Parser", "Explored for", "Tests", "Low-level paths", "Pending", "Peak resident"],
        [
            [
                f"`{case.name}`",
                f"{run.summary['explore_s']:.0f} s",
                *counts,
                f"{run.peak_rss_mb} MiB",
            ]
        ],
        "under 2 GB",
        bench.judge(run.peak_rss_mb < MOST_MEGABYTES),
    )
