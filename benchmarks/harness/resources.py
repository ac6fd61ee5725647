"""The benchmark of memory."""

from harness import explorer
from harness.bench import Bench
from harness.search import PARSERS
from harness.table import Table

MOST_MEGABYTES = 2 * 10**9 >> 20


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
