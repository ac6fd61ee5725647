"""The time for each path of a MAC-learning controller, and our run as CrossHair's reference."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import explorer, peer
from harness.bench import Bench, BenchError, listing
from harness.table import Table

SECONDS = 3
MOST_FRAMES = 10
COMPARED_FRAMES = 2
FORMS = ("bytes", "integers")
FIELD_BITS = {"destination": 48, "source": 48, "type": 16}

SCRIPT = """\
from chef import SymbolicTest
from mac_learning import switch_{form} as switch


class Test(SymbolicTest):
    def runTest(self):
        switch({inputs})
"""

# `&` makes the bounds one branch, where `and` would give CrossHair a path for each.
GOAL = """\
from mac_learning import switch_{form} as switch


def goal({parameters}) -> None:
    if {bounds}:
        switch({names})
"""

Arguments = tuple[int | bytes, ...]


@dataclass
class Input:
    name: str
    kind: str
    request: str
    # As source, for CrossHair's goal, and as the limit on a value or a length.
    bound: str
    limit: int

    def admits(self, value: int | bytes) -> bool:
        return len(value) == self.limit if isinstance(value, bytes) else 0 <= value <= self.limit


def inputs_of(form: str, frames: int) -> list[Input]:
    if form == "bytes":
        size = frames * listing("mac_learning", "HEADER_BYTES")
        request = f"getBytes('headers', bytes({size}))"
        return [Input("headers", "bytes", request, f"(len(headers) == {size})", size)]
    limits = {
        f"{field}{i}": 2**bits - 1 for i in range(frames) for field, bits in FIELD_BITS.items()
    }
    return [
        Input(
            name, "int", f"getInt('{name}', 0, {top}, 0)", f"({name} >= 0) & ({name} <= {top})", top
        )
        for name, top in limits.items()
    ]


def case_names() -> list[str]:
    return [f"{form}-{frames}" for form in FORMS for frames in range(1, MOST_FRAMES + 1)]


def mac_learning(bench: Bench) -> Table:
    """time for each path of a switch controller, with 1 to 10 frames, 3 s each"""
    seconds, met = bench.seconds(SECONDS), None
    rows: list[list[object]] = []
    notes = ["An asterisk marks an exhausted run. Paths are counted natively, for both tools."]
    for name in bench.select(case_names()):
        form, frames = name.split("-")[0], int(name.split("-")[1])
        if bench.quick and frames > COMPARED_FRAMES:
            continue
        folder, inputs = bench.folder("mac-learning", name), inputs_of(form, frames)
        run, found = _ours(bench, form, inputs, folder, seconds)
        paths = _count_paths(form, found)
        ours = run.summary["explore_s"] / paths
        star = "*" if run.summary["exhausted"] else ""
        rows.append([form, frames, f"{paths}{star}", f"{ours * 1000:.2f}", "not run", "", ""])
        if not bench.peer_python:
            continue
        found, spent = _theirs(bench.peer_python, form, inputs, folder, seconds)
        rows[-1][-3] = paths = _count_paths(form, found)
        if paths:
            rows[-1][-2:] = [f"{spent / paths * 1000:.2f}", f"{spent / paths / ours:.1f}"]
        if found and frames == COMPARED_FRAMES:
            note, agrees = _compare(bench, run, inputs, found)
            notes.append(f"`compare`, on {frames} frames as {form}: {note}.")
            met = agrees and met is not False
    return Table(
        f"MAC learning: milliseconds for each path, in at most {seconds:g} s, one job",
        ["Form", "Frames", "chef-x86: paths", "ms", "CrossHair: paths", "ms", "Ratio"],
        rows,
        "`compare` accepts CrossHair's inputs, and no exhausted run lacks the path of one",
        met,
        notes,
    )


def _ours(
    bench: Bench, form: str, inputs: list[Input], folder: Path, seconds: float
) -> tuple[explorer.Run, list[Arguments]]:
    def decode(value: Any) -> Any:
        return bytes.fromhex(value["bytes"]) if isinstance(value, dict) else value

    script = SCRIPT.format(form=form, inputs=", ".join(f"self.{each.request}" for each in inputs))
    run = explorer.explore_script(bench, script, folder, seconds)
    if not (tests := run.tests()):
        raise BenchError(f"chef-x86 gave no test; see {folder}")
    return run, [tuple(decode(test["inputs"][each.name]) for each in inputs) for test in tests]


def _theirs(
    python: Path, form: str, inputs: list[Input], folder: Path, seconds: float
) -> tuple[list[Arguments], float]:
    """CrossHair's inputs that are within the bounds, and its time."""
    goal = GOAL.format(
        form=form,
        parameters=", ".join(f"{each.name}: {each.kind}" for each in inputs),
        bounds=" & ".join(each.bound for each in inputs),
        names=", ".join(each.name for each in inputs),
    )
    (folder / "goal.py").write_text(goal)
    calls, spent = peer.timed_cover(python, folder, seconds)
    return [call for call in calls if all(map(Input.admits, inputs, call))], spent


def _count_paths(form: str, found: list[Arguments]) -> int:
    switch = listing("mac_learning", f"switch_{form}")
    return len(listing("count_paths", "distinct_paths")(lambda call: switch(*call), found))


def _compare(
    bench: Bench, run: explorer.Run, inputs: list[Input], found: list[Arguments]
) -> tuple[str, bool]:
    """What `compare` says of CrossHair's inputs, and whether our run stands as a reference."""

    def encode(value: int | bytes) -> object:
        return {"bytes": value.hex()} if isinstance(value, bytes) else value

    file = run.folder.parent / "crosshair.jsonl"
    objects = ({i.name: encode(v) for i, v in zip(inputs, call, strict=True)} for call in found)
    file.write_text("".join(json.dumps(each) + "\n" for each in objects))
    command: list[str | Path] = [bench.chef, "compare", run.folder, "--inputs", file, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    # Status 1 says that the inputs miss a path.
    if done.returncode not in (0, 1):
        raise BenchError(f"compare of {run.folder} ended with status {done.returncode}")
    answer = json.loads(done.stdout)
    missed, redundant, beyond, rejected = (
        len(answer[key]) for key in ("missed", "redundant", "beyond", "rejected")
    )
    note = (
        f"CrossHair's {len(found)} inputs miss {missed} of our {answer['paths']} paths; "
        f"{redundant} are redundant, {beyond} take a path that we lack, {rejected} are rejected"
    )
    return note, not rejected and not (beyond and answer["exhausted"])
