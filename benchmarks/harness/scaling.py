"""The benchmarks of scale: more jobs, more pending branches, more time."""

import json
import os
import signal
import statistics
import time
from collections.abc import Callable
from typing import Any

from harness import explorer
from harness.bench import TARGETS, Bench, BenchError
from harness.search import ALL_PARSERS
from harness.table import Table

Summary = dict[str, Any]

# No run exhausts these, so time alone limits their paths.
JOBS_PARSERS = ("regex_parse", "address_list", "url_query")
JOBS_SECONDS = 20
LEAST_SPEED_UP = 1.8
MANY_CORES = 64

PENDING_PARSER = "url_query"
PENDING = 1_000_000
MOST_PENDING_MEGABYTES = 10**9 >> 20

LONG_PARSER = "regex_parse"
LONG_SECONDS = 1800
MINUTES = 30
MOST_LONG_MEGABYTES = 2 * 10**9 >> 20
MOST_SLOWDOWN = 2

POLL_SECONDS = 0.2


def jobs(bench: Bench) -> Table:
    """distinct paths with two jobs against one, and what that predicts for 64"""
    seconds = bench.seconds(JOBS_SECONDS)
    names = bench.select(ALL_PARSERS if bench.only else JOBS_PARSERS)
    rows: list[list[object]] = []
    ratios = []
    is_fair = len(os.sched_getaffinity(0)) >= 2
    for name in names[:1] if bench.quick else names:
        one, two = (_explore_with(bench, name, count, seconds) for count in (1, 2))
        is_fair &= one["ended"] == two["ended"] == "time"
        ratios.append(two["hl_paths"] / one["hl_paths"])
        workers = two["workers"]
        shares = [workers["moving_s"] / workers["working_s"], workers["shared_share"]]
        rows.append(
            [
                f"`{name}`",
                one["hl_paths"],
                two["hl_paths"],
                f"{ratios[-1]:.2f}",
                f"{two['ll_paths'] / one['ll_paths']:.2f}",
                *(f"{share:.2%}" for share in shares),
                "{:.0f} to {:.0f}".format(*predict(workers, MANY_CORES)),
            ]
        )
    mean = statistics.geometric_mean(ratios) if ratios else 0
    rows.append(["Geometric mean", "", "", f"{mean:.2f}", "", "", "", ""])
    notes = [
        "Paths are the engine's high-level ones. The second worker starts up within the budget.",
        "Moving is the workers' time spent on reaching branches that came as plain data. Shared is "
        "their time in the tree, the queues and the outboxes, and the time to write the tests.",
        f"The lower speed-up on {MANY_CORES} cores takes all shared time as serial. The upper "
        "takes only writing and the queues so. Neither counts caches or memory bandwidth.",
    ]
    if not is_fair:
        notes.append("It takes two cores, and runs that last their whole time.")
    counts = ["One job", "Two jobs", "Ratio", "Low-level ratio"]
    return Table(
        f"Two jobs against one: distinct paths in {seconds:g} s",
        ["Parser", *counts, "Moving", "Shared", f"Predicted on {MANY_CORES} cores"],
        rows,
        f"{LEAST_SPEED_UP} times the paths",
        bench.judge(mean >= LEAST_SPEED_UP) if is_fair else None,
        notes,
    )


def predict(workers: Summary, cores: int) -> tuple[float, float]:
    """The least and the most speed-up over one job, by Amdahl's law."""
    working, shared = workers["working_s"], workers["shared_s"]
    useful = 1 - workers["moving_s"] / working

    def speed_up(serial_seconds: float) -> float:
        return float(useful * cores / (1 + (cores - 1) * serial_seconds / working))

    return speed_up(sum(shared.values())), speed_up(shared["writing"] + shared["queues"])


def _explore_with(bench: Bench, name: str, count: int, seconds: float) -> Summary:
    folder = bench.folder("jobs", f"{name}-{count}")
    run = explorer.explore(bench, ALL_PARSERS[name], folder, seconds, "--jobs", str(count))
    explorer.thin(run.folder)
    return run.summary


def pending(bench: Bench) -> Table:
    """peak memory at a million pending branches"""
    goal = PENDING // 30 if bench.quick else PENDING
    rows: list[list[object]] = []
    met = True
    for label, options in (("Default", []), ("All in memory", ["--without", "folding"])):
        run, _ = _watch(
            bench,
            ("pending", label.split()[0].lower()),
            PENDING_PARSER,
            ["--time", str(LONG_SECONDS), *options],
            lambda summary: summary["pending"] >= goal,
        )
        if run.summary["pending"] < goal:
            raise BenchError(f"{run.folder} ended with under {goal} pending branches")
        met &= run.peak_rss_mb < MOST_PENDING_MEGABYTES
        counts = [run.summary[key] for key in ("pending", "ll_paths")]
        rows.append([label, *counts, f"{run.peak_rss_mb} MiB"])
    return Table(
        f"Memory at {goal:,} pending branches of `{PENDING_PARSER}`",
        ["Frontier", "Pending", "Low-level paths", "Peak resident"],
        rows,
        "under 1 GB",
        bench.judge(met),
        ["It is the whole process: the guest, compiled code and checkpoints too."],
    )


def long_run(bench: Bench) -> Table:
    """30 minutes on one job: peak memory, and the time for a path at the start and the end"""
    seconds = bench.seconds(LONG_SECONDS / 4 if bench.quick else LONG_SECONDS)
    window = max(2, seconds / MINUTES)
    run, samples = _watch(bench, ("long-run", LONG_PARSER), LONG_PARSER, ["--time", str(seconds)])
    end = run.summary
    if end["ended"] != "time":
        raise BenchError(f"{run.folder} ended early: {end['ended']}")

    def nearest(moment: float) -> Summary:
        return min(samples, key=lambda sample: abs(sample["explore_s"] - moment))

    def time_for_a_path(since: Summary, until: Summary) -> float:
        paths = until["ll_paths"] - since["ll_paths"]
        return float((until["explore_s"] - since["explore_s"]) / max(1, paths))

    first = time_for_a_path({"explore_s": 0, "ll_paths": 0}, nearest(window))
    last = time_for_a_path(nearest(end["explore_s"] - window), end)
    counts = [end[key] for key in ("tests", "ll_paths", "pending")]
    times = [f"{first * 1e6:.0f} µs", f"{last * 1e6:.0f} µs", f"{last / first:.2f}"]
    periods = [f"A path, first {window:g} s", f"Last {window:g} s", "Ratio"]
    return Table(
        f"{seconds:g} s of `{LONG_PARSER}` on one job",
        ["Tests", "Low-level paths", "Pending", "Fresh pools", "Peak resident", *periods],
        [[*counts, end["workers"]["renewals"], f"{run.peak_rss_mb} MiB", *times]],
        f"under 2 GB, and a path at the end within {MOST_SLOWDOWN} times one at the start",
        bench.judge(run.peak_rss_mb < MOST_LONG_MEGABYTES and last <= MOST_SLOWDOWN * first),
    )


def _watch(
    bench: Bench,
    place: tuple[str, str],
    name: str,
    options: list[str],
    is_enough: Callable[[Summary], bool] = lambda _: False,
) -> tuple[explorer.Run, list[Summary]]:
    """Explores a parser on one job, and samples its summary. Only a few of its tests are kept."""
    case, folder = ALL_PARSERS[name], bench.folder(*place)
    case.write_goal(folder)
    script, file = folder / "explore.py", folder / "run/summary.json"
    script.write_text(explorer.SCRIPT.format(request=case.domain.request(), warm_up=True))
    process = explorer.launch(bench, script, folder, "--path", str(TARGETS), *options)
    samples: list[Summary] = []
    try:
        # The process is left unreaped, so that `finish` gets its peak memory from the kernel.
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            time.sleep(POLL_SECONDS)
            if file.exists():
                summary = json.loads(file.read_bytes())
                samples.append({key: summary[key] for key in ("explore_s", "ll_paths")})
                if is_enough(summary):
                    os.kill(process.pid, signal.SIGINT)
                    break
        run = explorer.finish(process, folder)
    except BaseException:
        process.kill()
        (folder / "run/tests.jsonl").unlink(missing_ok=True)
        raise
    explorer.thin(run.folder)
    bench.runs.setdefault(place[0], []).append(run.folder)
    return run, samples
