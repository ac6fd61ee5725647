"""Runs `crosshair cover` on the `goal.py` of the current folder, and logs each path's input."""

from collections.abc import Iterator
from typing import Any

import crosshair.main
import crosshair.path_cover

from drivers.input_log import InputLog

log = InputLog()
explore_paths = crosshair.path_cover.explore_paths


def explore_and_log(*arguments: Any, **options: Any) -> Iterator[Any]:
    """`cover` prints its inputs only as it ends, which would lose their times."""
    log.start()
    for path in explore_paths(*arguments, **options):
        log.add(path.args.arguments["s"])
        yield path
    log.finish()


crosshair.path_cover.explore_paths = explore_and_log
command = ["cover", "goal.goal", "--coverage_type=path", "--unblock", "EVERYTHING"]
command += ["--per_condition_timeout", str(log.seconds)]
crosshair.main.main([*command, "--max_uninteresting_iterations", str(10**9)])
