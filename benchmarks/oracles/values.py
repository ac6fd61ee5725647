"""Exhausted runs against brute force, for inputs other than text of one length."""

import json
import sys
from pathlib import Path

from harness import explorer
from harness.bench import TARGETS, Bench, in_parallel, listing, output_of
from harness.table import Table
from oracles import missed
from oracles.completeness import BLINDLY_MERGED, BUILDS, MERGED, SECONDS
from oracles.missed import Case

QUICK = ("two_ints", "sixth_digit_negative", "booleans", "utf8", "two_lengths", "nested")

SCRIPT = """\
import encodings.utf_16_le

from chef import SymbolicTest
from small_values import CASES

for name, count in {cases!r}:

    def run(self, function=CASES[name][0], inputs=CASES[name][1]):
        function(*inputs(self))

    members = dict(runTest=run, expected=(Exception,), __module__=__name__)
    globals()[f"{{name}}_{{count}}"] = type(f"{{name}}_{{count}}", (SymbolicTest,), members)
"""


def completeness(bench: Bench) -> Table:
    """exhausted runs against all small ints, booleans, bytes, lengths and a nested container"""
    known = listing("small_values", "CASES")
    names = bench.select(QUICK if bench.quick and not bench.only else known)
    cases = [(name, len(known[name][2])) for name in names]
    builds = [bench.interp] if bench.quick or bench.interp not in BUILDS else list(BUILDS)
    builds += (*MERGED, BLINDLY_MERGED) if bench.interp in BUILDS else ()
    # Paths differ between versions of Python, so brute force runs on the same one.
    python = sys.executable if bench.interp in BUILDS else bench.executable(bench.interp)

    def explore(build: str) -> explorer.Run:
        folder = bench.folder("value-completeness", Path(build).name)
        return explorer.explore_script(bench.on(build), SCRIPT.format(cases=cases), folder, SECONDS)

    runs = dict(zip(builds, in_parallel(explore, builds), strict=True))
    tests = {build: run.tests() for build, run in runs.items()}

    def compare(case: Case) -> tuple[int, dict[str, list[str]]]:
        name = "{}_{}".format(*case)
        lists = {
            build: [test["inputs"] for test in own if test["test"] == name]
            for build, own in tests.items()
        }
        command: list[str | Path] = [python, "-B", TARGETS / "brute_force_values.py", case[0]]
        found = json.loads(output_of(command, json.dumps(lists)))
        return found["behaviours"], found["missing"]

    answers = dict(zip(cases, in_parallel(compare, cases), strict=True))

    def answer(build: str, case: Case) -> tuple[int, list[str]]:
        behaviours, missing = answers[case]
        return behaviours, missing[build]

    plans = dict.fromkeys(builds, cases)
    return missed.table("Completeness for other values, against brute force", runs, plans, answer)
