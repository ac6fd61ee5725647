"""The benchmarks of what a search finds. Every input of either tool is judged natively."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from harness import explorer, peer
from harness.bench import Bench, BenchError, listing
from harness.case import Case
from harness.table import Table

REQUIRED_FAULTS = ("html_marked_section", "mail_address", "ini_value_missing")
REQUIRED_PUZZLES = 12
MOST_REPLAY_JOBS = 16
NOT_RUN = "not run"


# Of each witness, a case keeps only the length.
FAULTS = {
    name: Case("stdlib_bugs", name, len(witness), wanted_error=error)
    for name, (witness, error) in listing("stdlib_bugs", "BUG").items()
}
PUZZLES = {
    name: Case("puzzles", name, len(witness), wants_true=True)
    for name, witness in listing("puzzles", "WITNESS").items()
}
PARSERS = {
    name: Case("parsers", name, length) for name, length in listing("parsers", "LENGTH").items()
}
ALL_PARSERS = PARSERS | {
    name: Case("more_parsers", name, length)
    for name, length in listing("more_parsers", "LENGTH").items()
}


def case_names() -> list[str]:
    return [*FAULTS, *PUZZLES, *ALL_PARSERS]


def faults(bench: Bench) -> Table:
    """real faults of the standard library, 60 s each"""
    table, solved = _race(bench, "faults", FAULTS, bench.seconds(60))
    table.target = f"{', '.join(REQUIRED_FAULTS)} are found"
    table.met = bench.judge(solved.issuperset(REQUIRED_FAULTS))
    return table


def puzzles(bench: Bench) -> Table:
    """functions that are true of one rare input, 30 s each"""
    table, solved = _race(bench, "puzzles", PUZZLES, bench.seconds(30))
    table.target = f"at least {REQUIRED_PUZZLES} of {len(PUZZLES)}"
    table.met = bench.judge(len(solved) >= REQUIRED_PUZZLES)
    return table


def _race(
    bench: Bench, benchmark: str, cases: dict[str, Case], seconds: float
) -> tuple[Table, set[str]]:
    """The table, with no target yet, and the cases that we solved."""
    rows: list[list[object]] = []
    ours, theirs = set(), set()
    for name in bench.select(cases):
        case, folder = cases[name], bench.folder(benchmark, name)
        run = explorer.explore(bench, case, folder, seconds, "--stop-on-finding")
        finding = next((test for test in run.tests() if test["finding"]), None)
        value = finding["inputs"].get("s") if finding else None
        if finding and value is not None and case.is_solved_by(value, folder):
            ours.add(name)
            result = f"{finding['time_s']:.2f} s: `{value!r}`"
        else:
            result = f"no: {_why_not(run, finding)}"

        peer_result = NOT_RUN
        if bench.peer_python:
            reports = peer.solve(bench.peer_python, folder, seconds)
            peer_result = "no: a false report" if reports else "no"
            if any(case.is_solved_by(report, folder) for report in reports):
                theirs.add(name)
                peer_result = "yes"
        rows.append([f"`{name}`", result, run.summary["ll_paths"], peer_result])
    rows.append([f"Found, of {len(rows)}", len(ours), "", len(theirs) if bench.peer_python else ""])
    title = f"{benchmark.title()}: {seconds:g} s each, one job, from NUL characters"
    return Table(title, ["Case", "chef-x86", "Low-level paths", "CrossHair"], rows, "", None), ours


def _why_not(run: explorer.Run, finding: dict[str, Any] | None) -> str:
    if finding:
        outcome = finding["outcome"]
        return f"stopped at a finding that is no solution ({outcome.get('type', outcome['kind'])})"
    narrowed = [f"{count} {cause}" for cause, count in run.summary["narrowed"].items() if count]
    return ", ".join([f"{run.summary['pending']} pending", *narrowed]).replace("_", " ")


def run_without_peer(bench: Bench) -> None:
    for benchmark in (faults, puzzles):
        benchmark(dataclasses.replace(bench, peer_python=None))
    for name in bench.select(ALL_PARSERS):
        run = explorer.explore(
            bench, ALL_PARSERS[name], bench.folder("parsers", name), bench.seconds(10)
        )
        explorer.thin(run.folder)


def soundness(bench: Bench) -> Table:
    """native replay of the other benchmarks' tests; on its own, of faults, puzzles and parsers"""
    if not bench.runs:
        run_without_peer(bench)
    rows: list[list[object]] = []
    total = 0
    for name, folders in bench.runs.items():
        for folder in folders:
            explorer.thin(folder)
        tests = sum(json.loads((run / "summary.json").read_bytes())["tests"] for run in folders)
        replayed = sum((run / "tests.jsonl").read_bytes().count(b"\n") for run in folders)
        divergences = sum(_divergences(bench, folder) for folder in folders)
        rows.append([name, len(folders), tests, replayed, divergences])
        total += divergences
    header = ["Benchmark", "Runs", "Tests", "Replayed", "Divergences"]
    met = bench.judge(True) if total == 0 else False
    note = (
        f"Of a run with over {explorer.MOST_KEPT_TESTS} tests, an even sample of at most that many "
        "is replayed, with every finding and `new_code` test."
    )
    return Table("Replay on the vanilla builds", header, rows, "every test matches", met, [note])


def _divergences(bench: Bench, run: Path) -> int:
    sys.stderr.write(f"soundness: {run.parent.name}\n")
    jobs = str(min(len(os.sched_getaffinity(0)), MOST_REPLAY_JOBS))
    command = [str(bench.chef), "replay", str(run), "--jobs", jobs]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    (run.parent / "replay.log").write_text(done.stdout)
    count = sum(line.startswith("  recorded: ") for line in done.stdout.splitlines())
    if done.returncode != min(count, 1):
        raise BenchError(f"replay of {run} ended with status {done.returncode}")
    return count
