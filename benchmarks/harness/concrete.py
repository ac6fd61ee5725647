"""Concrete execution, against the same binary natively and under Unicorn."""

import json
import time
from dataclasses import dataclass
from pathlib import Path

from harness import driver
from harness.bench import TARGETS, Bench, BenchError, output_of
from harness.table import Table

MOST_SLOWDOWN, AIM_SLOWDOWN = 10, 4
LEAST_OVER_UNICORN = 2
QUICK_SHARE = 40


@dataclass
class Workload:
    interp: str
    flags: str
    script: str
    rounds: int
    # Unicorn takes most of the benchmark's time, so it runs one build of each language.
    under_unicorn: bool


def concrete_speed(bench: Bench) -> Table:
    """Python and Lua work under `exec`, against the same binary natively and under Unicorn"""
    workloads = [
        Workload(bench.interp, "-IB", "workload.py", 100, True),
        Workload("python-vanilla", "-IB", "workload.py", 100, False),
        Workload("lua-symbex", "-E", "workload.lua", 200, True),
        Workload("lua-vanilla", "-E", "workload.lua", 200, False),
    ]
    rows: list[list[object]] = []
    notes = ["Each prints the same checksum in every column. `exec` includes its start-up."]
    slowdowns, leads = [], []
    for work in workloads:
        folder = bench.folder("exec", Path(work.interp).name)
        rounds = work.rounds // QUICK_SHARE if bench.quick else work.rounds
        arguments: list[str | Path] = [work.flags, TARGETS / work.script, str(rounds)]
        command: list[str | Path] = [bench.executable(work.interp), *arguments]
        native, expected = min(_timed(command) for _ in range(3))

        stats = folder / "stats.json"
        ours, output = _timed(
            [bench.chef, "exec", "--interp", work.interp, "--stats", stats, "--", *arguments]
        )
        _check(work, "exec", output, expected)
        counts = json.loads(stats.read_bytes())["instructions"]
        total = counts["compiled"] + counts["interpreted"]
        slowdowns.append(ours / native)
        row: list[object] = [f"`{work.interp}`", rounds, f"{total / 1e9:.1f} G"]
        row += [f"{counts['compiled'] / total:.2%}", f"{native:.2f} s", f"{ours:.2f} s"]
        rows.append([*row, f"{slowdowns[-1]:.1f}", "not run", ""])

        if bench.peer_python and work.under_unicorn:
            output = driver.run(bench, bench.peer_python, "run_unicorn", folder, stats, *command)
            _check(work, "Unicorn", output, expected)
            times = json.loads(stats.read_bytes())
            theirs = times["seconds"] - times["hook_s"]
            leads.append(theirs / ours)
            rows[-1][-2:] = [f"{theirs:.2f} s", f"{leads[-1]:.1f}"]
            notes.append(
                f"On `{work.interp}`, Unicorn's time leaves out its set-up, and "
                f"{times['hook_s']:.2f} s in the hook that served {times['calls']} system calls."
            )
    met = bench.judge(
        max(slowdowns) <= MOST_SLOWDOWN and all(lead >= LEAST_OVER_UNICORN for lead in leads)
    )
    if met is not None:
        verdict = "met" if max(slowdowns) <= AIM_SLOWDOWN else "not met"
        notes.insert(0, f"The aim of {AIM_SLOWDOWN} times native is {verdict}.")
    header = ["Build", "Rounds", "Instructions", "Compiled", "Native, best of 3", "`exec`"]
    target = f"within {MOST_SLOWDOWN} times native"
    return Table(
        "Concrete speed on `workload.py` and `workload.lua`",
        [*header, "Over native", "Unicorn", "Unicorn over `exec`"],
        rows,
        f"{target}, and {LEAST_OVER_UNICORN} times as fast as Unicorn" if leads else target,
        met,
        notes,
    )


def _timed(command: list[str | Path]) -> tuple[float, str]:
    began = time.monotonic()
    output = output_of(command)
    return time.monotonic() - began, output


def _check(work: Workload, engine: str, output: str, expected: str) -> None:
    if output != expected:
        raise BenchError(f"{work.interp} printed {output!r} under {engine}, not {expected!r}")
