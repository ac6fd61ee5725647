"""Drives chef-x86 on a case, from NUL characters."""

import json
import math
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.bench import TARGETS, Bench, BenchError
from harness.case import Case

MOST_KEPT_TESTS = 20_000
NOTABLE = re.compile(rb'"(?:new_code|finding)": ?true')

SCRIPT = """\
from chef import SymbolicTest
from goal import goal


class Reached(Exception):
    pass


class Test(SymbolicTest):
    warm_up = {warm_up}

    def runTest(self):
        if goal(self.{request}):
            raise Reached
"""


@dataclass
class Run:
    folder: Path
    summary: dict[str, Any]
    # As the kernel reports it.
    peak_rss_mb: int

    def tests(self) -> list[dict[str, Any]]:
        with open(self.folder / "tests.jsonl", "rb") as lines:
            return [json.loads(line) for line in lines]


def value_of(recorded: Any) -> Any:
    """A number, text or bytes of `tests.jsonl`."""
    match recorded:
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case {"float": text}:
            return float.fromhex(text)
        case {"code_points": points}:
            return "".join(map(chr, points))
        case {"int": digits}:
            return int(digits, 0)
    return recorded


def thin(run: Path) -> None:
    """Cuts a run's tests down to an even sample, with all that reach new code or are findings."""
    file, sample = run / "tests.jsonl", run / "sample.jsonl"
    tests = json.loads((run / "summary.json").read_bytes())["tests"]
    if tests <= MOST_KEPT_TESTS or (run / "thinned").exists():
        return
    stride = math.ceil(tests / MOST_KEPT_TESTS)
    with open(file, "rb") as lines, open(sample, "wb") as kept:
        kept.writelines(
            line for at, line in enumerate(lines) if at % stride == 0 or NOTABLE.search(line)
        )
    sample.replace(file)
    (run / "thinned").write_text(f"tests.jsonl has one test in {stride}, and the notable ones.\n")


def launch(
    bench: Bench, script: Path, folder: Path, *options: str, default_jobs: bool = False
) -> subprocess.Popen[bytes]:
    command: list[str | Path] = [bench.chef, "--interp", bench.interp, "--script", script]
    # Shrinking would take a share of the core that the search is timed on.
    command += ["--out", folder / "run", "--no-shrink", "--no-venv", *options]
    if not default_jobs and "--jobs" not in options:
        command += ["--jobs", "1"]
    if bench.merge != "auto" and not {"--merge", "--concolic", "--profile"} & set(options):
        command += ["--merge", bench.merge]
    return start(command, folder)


def start(command: list[str | Path], folder: Path) -> subprocess.Popen[bytes]:
    with open(folder / "chef-x86.log", "wb") as log:
        return subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)


def finish(process: subprocess.Popen[bytes], folder: Path) -> Run:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    summary_file = folder / "run/summary.json"
    summary = json.loads(summary_file.read_bytes()) if summary_file.exists() else {}
    if summary.get("ended") in (None, "error"):
        log = (folder / "chef-x86.log").read_text()
        raise BenchError(f"chef-x86 ended with status {process.returncode} in {folder}:\n{log}")
    return Run(folder / "run", summary, usage.ru_maxrss >> 10)


def explore(bench: Bench, case: Case, folder: Path, seconds: float, *options: str) -> Run:
    case.write_goal(folder)
    # Paths are counted with warm caches, which the peers keep from one input to the next.
    # A goal is judged in a fresh process.
    warm_up = not (case.wanted_error or case.wants_true)
    script = SCRIPT.format(request=case.domain.request(), warm_up=warm_up)
    return explore_script(bench, script, folder, seconds, *options)


def explore_script(
    bench: Bench, source: str, folder: Path, seconds: float, *options: str, suffix: str = ".py"
) -> Run:
    script = folder / f"explore{suffix}"
    script.write_text(source)
    budget = ("--path", str(TARGETS), "--time", str(seconds))
    run = finish(launch(bench, script, folder, *budget, *options), folder)
    bench.runs.setdefault(folder.parent.name, []).append(run.folder)
    return run


def explore_binary(bench: Bench, binary: Path, folder: Path, seconds: float, *options: str) -> Run:
    command: list[str | Path] = [bench.chef, "--binary", binary, "--out", folder / "run"]
    command += ["--jobs", "1", "--time", str(seconds), "--no-shrink", *options]
    return finish(start(command, folder), folder)
