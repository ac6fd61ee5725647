"""Runs the benchmarks that are asked for, and prints their tables as Markdown."""

import argparse
import os
import platform
import sys
from pathlib import Path

from harness import resources, search
from harness.bench import Bench, BenchError

# Soundness comes last, to replay the tests of the others.
BENCHMARKS = {
    "start": resources.start,
    "exec": resources.concrete_speed,
    "faults": search.faults,
    "puzzles": search.puzzles,
    "paths": search.paths,
    "memory": resources.memory,
    "soundness": search.soundness,
}


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:10} {run.__doc__}" for name, run in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        prog="cargo xtask bench",
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="default: all")
    add("--quick", action="store_true", help="a smoke run on short budgets; judges no target")
    add("--no-peer", action="store_true", help="leave CrossHair out")
    add("--case", action="append", default=[], help="only this fault, puzzle or parser; repeatable")
    add("--interp", default="python-symbex", help="default: %(default)s")
    for supplied in ("--chef", "--peer-python", "--work"):
        add(supplied, type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for given, known in ((arguments.names, BENCHMARKS), (arguments.case, search.case_names())):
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


def main() -> int:
    arguments = parse_arguments()
    bench = Bench(
        chef=arguments.chef,
        interp=arguments.interp,
        peer_python=None if arguments.no_peer else arguments.peer_python,
        work=arguments.work,
        quick=arguments.quick,
        only=arguments.case,
    )
    bench.executable(bench.interp)
    print(machine(), flush=True)
    missed = False
    for name, run in BENCHMARKS.items():
        if name in (arguments.names or BENCHMARKS):
            table = run(bench)
            print(f"\n{table.markdown()}", flush=True)
            missed |= table.met is False
    return int(missed)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BenchError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
