"""Runs `crosshair cover` on the `goal.py` of the current folder, and logs each path's input.

Arguments: SECONDS of processor time. `crosshair check` would stop at the first fault.
"""

import sys
from collections.abc import Iterator
from typing import Any

import crosshair.main
import crosshair.path_cover

from drivers import fault_log

explore_paths = crosshair.path_cover.explore_paths


def explore_and_log(*arguments: Any, **options: Any) -> Iterator[Any]:
    for path in explore_paths(*arguments, **options):
        fault_log.append(path.args.arguments["s"])
        yield path


crosshair.path_cover.explore_paths = explore_and_log
command = ["cover", "goal.goal", "--coverage_type=path", "--unblock", "EVERYTHING"]
command += ["--per_condition_timeout", sys.argv[1]]
crosshair.main.main([*command, "--max_uninteresting_iterations", str(10**9)])
