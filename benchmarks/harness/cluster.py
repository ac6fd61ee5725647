"""A Ray cluster of two one-core nodes against one machine, and what its driver spends."""

import csv
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from harness import explorer
from harness.bench import ROOT, Bench, BenchError, output_of
from harness.search import ALL_PARSERS
from harness.table import Table

PINS = ROOT / "tests/cluster/ray.txt"
PARSER = "regex_parse"
SECONDS = 300
LEAST_SHARE = 0.8
WORKERS = 2
WORKER_GIGABYTES = 4

PORTFOLIO = f"""\
format = 1
include = [{json.dumps(str(ROOT / "benchmarks/evaluation/targets.toml"))}]
time = {{seconds}}
seeds = 1
builds = ["symbex"]
strategies = ["auto"]
only = [{{{{ targets = ["simplejson", "xlrd", "cosmo", "dkjson"] }}}}]
"""
CELL_SECONDS = 10


def python_with_ray(bench: Bench) -> Path:
    venv = bench.work / "ray"
    stamp = venv / PINS.name
    if not (stamp.exists() and stamp.read_text() == PINS.read_text()):
        output_of(["python3", "-m", "venv", "--clear", venv])
        output_of([venv / "bin/pip", "install", "--quiet", "--requirement", PINS])
        shutil.copy(PINS, stamp)
    return venv / "bin/python"


@contextmanager
def two_nodes(bench: Bench) -> Iterator[str]:
    """Gives the address of a private cluster with empty caches, for the commands that follow."""
    command: list[str | Path] = [python_with_ray(bench), "-B", ROOT / "tests/cluster/nodes.py"]
    command += [bench.folder("cluster", "nodes"), "one", "two"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as nodes:
        if not (nodes.stdout and (line := nodes.stdout.readline())):
            raise BenchError("the cluster has not started")
        ready = json.loads(line)
        with mock.patch.dict(os.environ, ready["environment"]):
            yield ready["address"]


def explore(bench: Bench, name: str, place: str, *options: str) -> dict[str, Any]:
    folder, seconds = bench.folder("cluster", f"{name}-{place}"), bench.seconds(SECONDS)
    run = explorer.explore(bench, ALL_PARSERS[name], folder, seconds, *options)
    explorer.thin(run.folder)
    return run.summary


def costs(summary: dict[str, Any]) -> list[object]:
    usage, nodes = summary["cluster"], summary["cluster"]["nodes"].values()
    calls, tests = sum(node["calls"] for node in nodes), summary["tests"]
    worker_seconds = WORKERS * summary["explore_s"]
    return [
        f"{tests / worker_seconds:,.0f}",
        f"{usage['sent_bytes'] / calls / 1e3:.0f} kB",
        f"{(usage['received_bytes'] - usage['holding_bytes']) / calls / 1e3:.0f} kB",
        f"{usage['holding_bytes'] / worker_seconds / 1e3:.0f} kB/s",
        f"{usage['bridge_s'] / calls * 1e3:.2f} ms",
        f"{usage['driver_s'] / tests * 1e6:.1f} µs",
        f"{summary['workers']['shared_s']['writing'] / tests * 1e6:.2f} µs",
        f"{max(node['fetched_bytes'] for node in nodes) / 1e6:.0f} MB",
    ]


def search(bench: Bench) -> list[Table]:
    rows: list[list[object]] = []
    spent: list[list[object]] = []
    met = True
    for name in bench.select(ALL_PARSERS if bench.only else [PARSER]):
        jobs, memory = f"--jobs {WORKERS}".split(), "--max-memory"
        here = explore(bench, name, "local", *jobs, memory, f"{WORKERS * WORKER_GIGABYTES}G")
        with two_nodes(bench) as address:
            options = [*jobs, memory, f"{WORKER_GIGABYTES}G", "--ray", address]
            there = explore(bench, name, "sharded", *options)
        shares = [there[key] / here[key] for key in ("hl_paths", "ll_paths")]
        met &= shares[0] >= LEAST_SHARE
        rows.append([f"`{name}`", here["hl_paths"], there["hl_paths"]])
        rows[-1] += [f"{share:.2f}" for share in shares]
        spent.append([f"`{name}`", *costs(there)])
    return [
        Table(
            f"Two one-core nodes against two jobs: distinct paths in {bench.seconds(SECONDS):g} s",
            ["Parser", "Two jobs", "Two nodes", "Ratio", "Low-level ratio"],
            rows,
            f"{LEAST_SHARE:.0%} of the paths",
            bench.judge(met),
            ["The driver and Ray's own processes run on the same cores as the nodes."],
        ),
        Table(
            "What a sharded search costs its driver",
            [
                *("Parser", "Tests a worker-second", "Request", "Reply", "Copies of pending work"),
                *("Bridge, a call", "Driver, a test", "Writing, a test", "Files for a node"),
            ],
            spent,
            "",
            None,
        ),
    ]


def run_portfolio(bench: Bench, place: str, *options: str) -> tuple[Path, list[object]]:
    folder, seconds = bench.folder("cluster", f"portfolio-{place}"), bench.seconds(CELL_SECONDS)
    (folder / "cells.toml").write_text(PORTFOLIO.format(seconds=seconds))
    began = time.monotonic()
    command: list[str | Path] = [bench.chef, "bench", "cells.toml", "--out", "out"]
    output_of([*command, "--jobs", str(WORKERS), *options], cwd=folder)
    took = time.monotonic() - began
    with open(folder / "out/cells.csv") as file:
        cells = list(csv.DictReader(file))
    sums = [sum(int(cell[key]) for cell in cells) for key in ("hl_paths", "covered_lines")]
    overhead = took * WORKERS / len(cells) - seconds
    return folder / "out", [place, len(cells), *sums, f"{overhead:.1f} s"]


def portfolio(bench: Bench) -> Table:
    # The first run also downloads the targets and builds the interpreters.
    _, here = [run_portfolio(bench, "local") for _ in range(2)][-1]
    with two_nodes(bench) as address:
        out, there = run_portfolio(bench, "cluster", "--ray", address)
    usage = json.loads((out / "cluster.json").read_bytes())
    nodes = usage["nodes"].values()
    cells = sum(node["calls"] for node in nodes)
    there += [
        f"{usage['received_bytes'] / cells / 1e3:.0f} kB",
        f"{(usage['driver_s'] + usage['bridge_s']) / cells * 1e3:.0f} ms",
        f"{max(node['fetched_bytes'] for node in nodes) / 1e6:.0f} MB",
    ]
    return Table(
        f"A portfolio of {bench.seconds(CELL_SECONDS):g}-second cells",
        [
            *("Where", "Cells", "Paths", "Covered lines", "Past its budget, a cell"),
            *("Reply", "Driver, a cell", "Files for a node"),
        ],
        [[*here, "", "", ""], there],
        "",
        None,
    )


def cluster(bench: Bench) -> list[Table]:
    """a search and a portfolio on two one-core Ray nodes against one machine"""
    return [*search(bench), portfolio(bench)]
