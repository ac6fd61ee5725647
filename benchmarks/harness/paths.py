"""Distinct paths and line coverage on ten parsers, beside CrossHair, Atheris and Hypothesis."""

import dataclasses
import json
import statistics
import sysconfig
from collections import defaultdict
from collections.abc import Iterable

from harness import driver, explorer
from harness.bench import Bench
from harness.driver import Count
from harness.search import ALL_PARSERS
from harness.table import Table

OURS = "chef-x86"
# Those whose inputs take longest to count come first, so that the cores finish together.
PEERS = ("Atheris", "Hypothesis", "CrossHair")
REQUIRED_RATIOS = {"CrossHair": 50, "Atheris": 1}
AIM_OVER_ATHERIS = 10
EARLY_SECONDS, SECONDS = 10, 60

# By parser, and then by tool.
Counts = dict[str, dict[str, Count]]


def paths(bench: Bench) -> list[Table]:
    """distinct paths and line coverage on ten parsers in 60 s, beside three other tools"""
    seconds, names = bench.seconds(SECONDS), bench.select(ALL_PARSERS)
    if bench.quick and not bench.only:
        names = [names[0], names[-1]]
    if not names:
        return []
    tools = [OURS, *PEERS] if bench.peer_python else [OURS]
    counter, exhausted = driver.Counter(bench), {}

    def measure(cell: tuple[str, str]) -> Count:
        tool, name = cell
        case, folder = ALL_PARSERS[name], bench.folder("paths", f"{name}-{tool.lower()}")
        if tool == OURS:
            run = explorer.explore(bench, case, folder, seconds)
            if run.summary["exhausted"]:
                exhausted[name] = run.summary["explore_s"]
            count = counter.count(case, seconds, run.folder / "tests.jsonl", folder)
            explorer.thin(run.folder)
        else:
            assert bench.peer_python
            case.write_goal(folder)
            log = folder / "inputs.pickle"
            arguments = (case.module, name, case.length, seconds, log)
            driver.run(bench, bench.peer_python, f"run_{tool.lower()}", folder, *arguments)
            count = counter.count(case, seconds, log, folder)
            log.unlink()
        return count

    cells = [(tool, name) for tool in tools for name in names]
    counts: Counts = defaultdict(dict)
    for (tool, name), count in zip(cells, bench.on_cores(measure, cells), strict=True):
        counts[name][tool] = count

    tables = [_paths(bench, counts, tools, at) for at in (bench.seconds(EARLY_SECONDS), seconds)]
    tables[-1].notes += [
        f"chef-x86 exhausts `{name}` in {exhausted[name]:.1f} s."
        for name in names
        if name in exhausted
    ]
    tables[-1].notes.append(_save(bench, counts, seconds))
    return [*tables, _coverage(bench, counts, tools, seconds), _inputs(counts, tools, seconds)]


def _paths(bench: Bench, counts: Counts, tools: list[str], seconds: float) -> Table:
    peers = tools[1:]
    rows: list[list[object]] = []
    ratios: dict[str, list[float]] = defaultdict(list)
    notes = []
    for name, by_tool in counts.items():
        found = {tool: by_tool[tool].paths_by(seconds) for tool in tools}
        for peer in peers:
            ratios[peer].append(found[OURS] / max(found[peer], 1))
            if not found[peer]:
                notes.append(f"{peer} has no path on `{name}`; the ratio takes it to have one.")
            if found[peer] > found[OURS]:
                notes.append(f"{peer} wins on `{name}`: {found[peer]} paths to {found[OURS]}.")
        rows.append([f"`{name}`", *found.values(), *(_ratio(ratios[peer][-1]) for peer in peers)])
    met = None
    if peers:
        means = {peer: geometric_mean(ratios[peer]) for peer in peers}
        rows.append(["Geometric mean", *[""] * len(tools), *map(_ratio, means.values())])
        met = bench.judge(all(means[peer] >= least for peer, least in REQUIRED_RATIOS.items()))
        if met is not None:
            verdict = "met" if means["Atheris"] >= AIM_OVER_ATHERIS else "not met"
            notes.insert(0, f"The aim of {AIM_OVER_ATHERIS} times Atheris is {verdict}.")
    return Table(
        f"Distinct paths in {seconds:g} s, on one core, counted natively",
        ["Parser", *tools, *(f"Over {peer}" for peer in peers)],
        rows,
        f"{REQUIRED_RATIOS['CrossHair']} times CrossHair and level with Atheris, in the mean",
        met,
        notes,
    )


def geometric_mean(ratios: list[float]) -> float:
    return statistics.geometric_mean(ratios) if all(ratios) else 0


def _ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"


def _coverage(bench: Bench, counts: Counts, tools: list[str], seconds: float) -> Table:
    rows: list[list[object]] = []
    notes, met = [], True
    for name, by_tool in counts.items():
        covered = {tool: by_tool[tool].covered() for tool in tools}
        ours, best = covered[OURS], max(tools, key=lambda tool: len(covered[tool]))
        if best != OURS:
            met = False
            notes.append(f"{best} wins on `{name}`: {len(covered[best])} lines to {len(ours)}.")
        notes += [
            f"On `{name}`, {tool} has and chef-x86 lacks {_places(lacking)}."
            for tool in tools
            if (lacking := covered[tool] - ours)
        ]
        notes += [
            f"With its inputs beyond ASCII, {tool} has {whole} lines of `{name}`."
            for tool, count in by_tool.items()
            if (whole := sum(map(len, count.all_lines.values()))) > len(ours)
            and whole > len(covered[tool])
        ]
        rows.append([f"`{name}`", *map(len, covered.values()), len(set().union(*covered.values()))])
    return Table(
        f"Lines that ASCII inputs cover in {seconds:g} s, measured natively",
        ["Parser", *tools, "Together"],
        rows,
        "no lower than the best peer on any parser",
        bench.judge(met) if bench.peer_python else None,
        notes,
    )


def _places(lines: Iterable[tuple[str, int]]) -> str:
    """Such as "`shlex.py` 7-9, 12"."""
    spans: dict[str, list[list[int]]] = defaultdict(list)
    for file, line in sorted(lines):
        of_file = spans[file.removeprefix(sysconfig.get_path("stdlib") + "/")]
        if of_file and of_file[-1][1] == line - 1:
            of_file[-1][1] = line
        else:
            of_file.append([line, line])
    return "; ".join(
        f"`{file}` " + ", ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in of_file)
        for file, of_file in spans.items()
    )


def _inputs(counts: Counts, tools: list[str], seconds: float) -> Table:
    rows: list[list[object]] = [
        [f"`{name}`", *(by_tool[tool].inputs for tool in tools)] for name, by_tool in counts.items()
    ]
    note = "Those of chef-x86 are its tests. Every one is traced, so no count is an estimate."
    return Table(f"Inputs in {seconds:g} s", ["Parser", *tools], rows, "", None, [note])


def _save(bench: Bench, counts: Counts, seconds: float) -> str:
    folder = bench.work / "paths"
    data, plot = folder / "counts.json", folder / "paths.svg"
    record = {"format": 1, "seconds": seconds, "parsers": counts}
    data.write_text(json.dumps(record, default=dataclasses.asdict))
    if not bench.peer_python:
        return f"The counts over time are in {data}."
    driver.run(bench, bench.peer_python, "plot", folder, data, plot)
    return f"The counts over time are in {data}, and their plot is {plot}."
