"""An exhausted run against brute force over every short input."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from harness import explorer
from harness.bench import TARGETS, Bench, blindly_merged, in_parallel, listing, merged, output_of
from harness.table import Table
from oracles import missed
from oracles.missed import Case

BUILDS = ("python-base", "python-ptr", "python-hash", "python-symbex")
# This build leaves merging the most to do in the least time.
MERGED, BLINDLY_MERGED = merged("python-hash"), blindly_merged("python-hash")
SECONDS = 3600
# The builds that fork on each character take seconds for each function, so the quick form gives
# them one function in so many.
QUICK_STRIDE = 11

SCRIPT = """\
from chef import SymbolicTest
from short_inputs import FUNCTIONS

for name, length in {cases!r}:

    def run(self, function=FUNCTIONS[name], default="\\0" * length):
        function(self.getString("s", default))

    members = dict(runTest=run, expected=(Exception,), __module__=__name__)
    globals()[f"{{name}}_{{length}}"] = type(f"{{name}}_{{length}}", (SymbolicTest,), members)
"""


def completeness(bench: Bench) -> Table:
    """exhausted runs against all inputs of two or three characters"""
    functions = bench.select(listing("short_inputs", "FUNCTIONS"))
    cases = [(name, 2) for name in functions]
    if not bench.quick:
        cases += [(name, 3) for name in bench.select(listing("short_inputs", "LONGER"))]
    builds: tuple[str, ...] = (*BUILDS, *MERGED, BLINDLY_MERGED)
    python = sys.executable
    if bench.interp not in BUILDS:
        # Paths differ between versions of Python, so brute force runs on that build, natively.
        builds, python = (bench.interp,), bench.executable(bench.interp)
    shortest = [(name, 1) for name in functions]
    plans = {build: shortest if build == BLINDLY_MERGED else cases for build in builds}
    if bench.quick:
        slow = [build for build in builds if build not in ("python-symbex", bench.interp)]
        for at, build in enumerate(slow):
            plans[build] = plans[build][at::QUICK_STRIDE] or plans[build]

    def explore(build: str) -> explorer.Run:
        folder = bench.folder("completeness", Path(build).name)
        script = SCRIPT.format(cases=plans[build])
        return explorer.explore_script(bench.on(build), script, folder, SECONDS)

    runs = dict(zip(builds, in_parallel(explore, builds), strict=True))
    inputs: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for build, run in runs.items():
        tests = run.tests()
        for name in (f"{function}_{length}" for function, length in plans[build]):
            inputs[name][build] = [test["inputs"]["s"] for test in tests if test["test"] == name]

    def compare(case: Case) -> tuple[int, dict[str, list[str]]]:
        function, length = case
        # The hash seed is that of the descriptors.
        command: list[str | Path] = ["env", "PYTHONHASHSEED=0", python, "-B"]
        command.append(TARGETS / "brute_force.py")
        lists = json.dumps(inputs[f"{function}_{length}"])
        found = json.loads(output_of([*command, function, str(length)], lists))
        return found["behaviours"], found["missing"]

    planned = sorted({case for plan in plans.values() for case in plan})
    answers = dict(zip(planned, in_parallel(compare, planned), strict=True))

    def answer(build: str, case: Case) -> tuple[int, list[str]]:
        behaviours, missing = answers[case]
        return behaviours, missing[build]

    return missed.table("Completeness against brute force", runs, plans, answer)
