"""Runs the benchmarks or oracles that are asked for, and prints their tables as Markdown."""

import argparse
import os
import platform
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn

from harness.bench import Bench, BenchError
from harness.table import Table

Checks = Mapping[str, Callable[[Bench], Table | list[Table]]]


def parse_arguments(verb: str, checks: Checks, cases: list[str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:17} {check.__doc__}" for name, check in checks.items())
    parser = argparse.ArgumentParser(
        prog=f"cargo xtask {verb}",
        epilog=f"names:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="default: all")
    add("--quick", action="store_true", help="the short form; judges no speed or search target")
    add("--no-peer", action="store_true", help="leave the other tools out")
    add("--cores", type=int, metavar="N", help="most timed runs at once; default: one on each core")
    add("--case", action="append", default=[], help="only this case; repeatable")
    add("--interp", default="python-symbex", help="default: %(default)s")
    add("--merge", default="auto", metavar="M", help="as for chef-x86; default: %(default)s")
    for supplied in ("--chef", "--peer-python", "--work"):
        add(supplied, type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.cores is not None and arguments.cores < 1:
        parser.error("--cores must be at least 1")
    for given, known in ((arguments.names, checks), (arguments.case, cases)):
        if unknown := [name for name in given if name not in known]:
            parser.error(f"unknown: {', '.join(unknown)}; choose from {', '.join(known)}")
    return arguments


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), "?")
    gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"Machine: {model}, {len(os.sched_getaffinity(0))} cores, {gigabytes:.0f} GiB, "
        f"load {os.getloadavg()[0]:.1f} at the start. CPython {platform.python_version()}."
    )


def print_tables(arguments: argparse.Namespace, checks: Checks) -> int:
    bench = Bench(
        chef=arguments.chef,
        interp=arguments.interp,
        peer_python=None if arguments.no_peer else arguments.peer_python,
        work=arguments.work,
        quick=arguments.quick,
        only=arguments.case,
        cores=sorted(os.sched_getaffinity(0))[: arguments.cores],
        merge=arguments.merge,
    )
    bench.executable(bench.interp)
    print(machine(), flush=True)
    missed = False
    for name, check in checks.items():
        if name in (arguments.names or checks):
            result = check(bench)
            for table in result if isinstance(result, list) else [result]:
                print(f"\n{table.markdown()}", flush=True)
                missed |= table.met is False
    return int(missed)


def run(verb: str, checks: Checks, cases: list[str]) -> NoReturn:
    try:
        sys.exit(print_tables(parse_arguments(verb, checks, cases), checks))
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
