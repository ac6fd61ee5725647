"""CPython's own regression suite, under `exec` and on the patched build, against the native run."""

import json
import subprocess
import tarfile
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from harness.bench import TARGETS, Bench, BenchError, in_parallel, output_of
from harness.table import Table

PLAN = tomllib.loads(Path(__file__).with_name("regression.toml").read_text(encoding="utf-8"))
SECONDS_PER_MODULE = 1800
# Both sides get the environment that the descriptor gives a guest, as far as tests can tell.
ENVIRONMENT = {"LC_ALL": "C", "PATH": "/usr/bin:/bin", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1"}

Results = dict[str, str]


@dataclass
class Side:
    title: str
    # The table of `regression.toml` that explains its differences.
    key: str
    command: list[str | Path]


def regression(bench: Bench) -> Table:
    """CPython's regression suite under exec, and natively on python-symbex"""
    suite = _unpack_suite(bench)
    modules = bench.select(PLAN["quick"] if bench.quick else PLAN["quick"] + PLAN["long"])
    native = Side("`python-vanilla`, natively", "native", [bench.executable("python-vanilla")])
    in_engine: list[str | Path] = [bench.chef, "exec", "--interp", "python-vanilla", "--"]
    others = [
        Side("`python-vanilla` under `exec`", "exec", in_engine),
        Side("`python-symbex`, natively", "symbex", [bench.executable("python-symbex")]),
    ]

    def run_all(side: Side) -> Results:
        parts = in_parallel(lambda module: _run(bench, side, suite, module), modules)
        return {test: result for part in parts for test, result in part.items()}

    expected = run_all(native)
    rows: list[list[object]] = [[native.title, *_counts(expected), "", ""]]
    problems = []
    for side in others:
        results = run_all(side)
        differing = [test for test in expected | results if results.get(test) != expected.get(test)]
        listed = {test for reason in PLAN[side.key] for test in reason["tests"]}
        unlisted = [test for test in differing if test not in listed]
        for test in unlisted:
            problems.append(f"{side.key}: {test} {results.get(test)}, but {expected.get(test)}")
        rows.append([side.title, *_counts(results), len(differing) - len(unlisted), len(unlisted)])
    return Table(
        f"CPython's regression suite: {len(modules)} modules",
        ["Run", "Passed", "Failed", "Skipped", "Listed differences", "Other differences"],
        rows,
        "every difference from the native run is listed with its reason",
        not problems,
        problems,
    )


def _counts(results: Results) -> list[int]:
    counts = Counter(results.values())
    return [counts[result] for result in ("passed", "failed", "skipped")]


def _unpack_suite(bench: Bench) -> Path:
    """The folder that holds the `test` package."""
    folder = bench.folder("regression", "suite")
    archive = output_of([bench.chef, "interp", "source", "python-vanilla"]).removesuffix("\n")
    with tarfile.open(archive) as source:
        for member in source:
            _, found, rest = member.name.partition("/Lib/test/")
            if found and member.isfile():
                member.name = f"test/{rest}"
                source.extract(member, folder)
    return folder


def _run(bench: Bench, side: Side, suite: Path, module: str) -> Results:
    folder = bench.folder(f"regression/{side.key}", module)
    command = [*side.command, "-Bs", TARGETS / "regression.py", suite, module]
    (folder / "scratch").mkdir()
    with open(folder / "results.jsonl", "wb") as output, open(folder / "log", "wb") as log:
        try:
            status = subprocess.run(
                command,
                cwd=folder / "scratch",
                env=None if side.key == "exec" else ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=log,
                timeout=SECONDS_PER_MODULE,
            ).returncode
        except subprocess.TimeoutExpired:
            status = None
    if status != 0 and side.key == "native":
        raise BenchError(f"{module} does not run natively; see {folder}/log")
    results: Results = {module: "ended"} if status == 0 else {}
    for line in (folder / "results.jsonl").read_bytes().splitlines():
        test, result, _ = json.loads(line)
        if results.get(test) != "failed":
            results[test] = result
    return results
