"""The benchmarks of what a search finds. Every input of either tool is judged natively."""

import dataclasses
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from drivers.domain import Domain, from_source
from harness import driver, explorer, peer
from harness.bench import Bench, BenchError, listing
from harness.case import Case
from harness.table import Table

REQUIRED_FAULTS = ("html_marked_section", "mail_address", "ini_value_missing")
MOST_REPLAY_JOBS = 16
NOT_RUN = "not run"


def _puzzles_of(module: str, witnesses: str) -> dict[str, Case]:
    domains = {name: Domain.of(value) for name, value in listing(witnesses, "WITNESS").items()}
    return {
        name: Case(module, name, domain.size, wants_true=True, kind=domain.kind)
        for name, domain in domains.items()
    }


# Of each witness, a case keeps only the type and the size.
FAULTS = {
    name: Case("stdlib_bugs", name, len(witness), wanted_error=error)
    for name, (witness, error) in listing("stdlib_bugs", "BUG").items()
}
PUZZLES = _puzzles_of("puzzles", "puzzles")
MORE_PUZZLES = _puzzles_of("more_puzzles", "more_witnesses")
PARSERS = {
    name: Case("parsers", name, length) for name, length in listing("parsers", "LENGTH").items()
}
ALL_PARSERS = PARSERS | {
    name: Case("more_parsers", name, length)
    for name, length in listing("more_parsers", "LENGTH").items()
}


def case_names() -> list[str]:
    return [*FAULTS, *PUZZLES, *MORE_PUZZLES, *ALL_PARSERS]


def faults(bench: Bench) -> Table:
    """real faults of the standard library, 60 s each"""
    table, solved = _race(bench, "faults", FAULTS, bench.seconds(60), ["CrossHair"])
    table.target = f"{', '.join(REQUIRED_FAULTS)} are found"
    table.met = bench.judge(solved.issuperset(REQUIRED_FAULTS))
    return table


def puzzles(bench: Bench) -> Table:
    """functions that are true of one rare ASCII text, 30 s each"""
    table, solved = _race(bench, "puzzles", PUZZLES, bench.seconds(30), ["CrossHair"])
    table.target = f"all {len(PUZZLES)}"
    table.met = bench.judge(len(solved) == len(PUZZLES))
    return table


def more_puzzles(bench: Bench) -> Table:
    """the same for integers, floats, bytes and Unicode, beside three peers"""
    peers = ["CrossHair", "Atheris", "Hypothesis"]
    table, solved = _race(bench, "more-puzzles", MORE_PUZZLES, bench.seconds(30), peers)
    table.target = f"all {len(MORE_PUZZLES)}"
    table.met = bench.judge(len(solved) == len(MORE_PUZZLES))
    return table


def _race(
    bench: Bench, benchmark: str, cases: dict[str, Case], seconds: float, peers: list[str]
) -> tuple[Table, set[str]]:
    """The table, with no target yet, and the cases that we solved."""
    solved = set()

    def race(name: str) -> list[object]:
        case, folder = cases[name], bench.folder(benchmark, name)
        run = explorer.explore(bench, case, folder, seconds, "--stop-on-finding")
        finding = next((test for test in run.tests() if test["finding"]), None)
        value = explorer.value_of(finding["inputs"].get("s")) if finding else None
        if finding and value is not None and case.is_solved_by(value, folder):
            solved.add(name)
            result = f"{finding['time_s']:.2f} s: `{value!a}`"
        else:
            result = f"no: {_why_not(run, finding)}"
        theirs = [_peer_result(bench, tool, case, folder, seconds) for tool in peers]
        return [f"`{name}`", result, run.summary["ll_paths"], *theirs]

    rows = bench.on_cores(race, bench.select(cases))
    counts = [[row[3 + at] for row in rows].count("yes") for at in range(len(peers))]
    totals = [count if bench.peer_python else "" for count in counts]
    rows.append([f"Found, of {len(rows)}", len(solved), "", *totals])
    title = f"{benchmark.capitalize().replace('-', ' ')}: {seconds:g} s each, one job, from zeros"
    return Table(title, ["Case", "chef-x86", "Low-level paths", *peers], rows, "", None), solved


def _peer_result(bench: Bench, tool: str, case: Case, folder: Path, seconds: float) -> str:
    if not bench.peer_python:
        return NOT_RUN
    if tool == "CrossHair":
        reports = peer.solve(bench.peer_python, folder, seconds)
    else:
        arguments = (tool.lower(), case.kind, case.length, seconds)
        printed = driver.run(bench, bench.peer_python, "solve", folder, *arguments)
        reports = [from_source(text) for text in re.findall("^found (.*)", printed, re.MULTILINE)]
    if any(case.is_solved_by(report, folder) for report in reports):
        return "yes"
    return "no: a false report" if reports else "no"


def _why_not(run: explorer.Run, finding: dict[str, Any] | None) -> str:
    if finding:
        outcome = finding["outcome"]
        return f"stopped at a finding that is no solution ({outcome.get('type', outcome['kind'])})"
    narrowed = [f"{count} {cause}" for cause, count in run.summary["narrowed"].items() if count]
    return ", ".join([f"{run.summary['pending']} pending", *narrowed]).replace("_", " ")


def run_without_peer(bench: Bench) -> None:
    for benchmark in (faults, puzzles, more_puzzles):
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
