"""Runs one solver on one SMT-LIB file, and prints its answer and its processor time.

Usage: smt SOLVER FILE SECONDS. Loading the solver and parsing the file are not timed.
"""

import json
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path


def load_z3(query: Path) -> Callable[[], object]:
    """As the engine sets it up."""
    import z3

    script = query.read_text()
    has_floats = "(set-logic QF_BVFP)" in script
    solver = z3.SolverFor("QF_FP" if has_floats else "QF_BV")
    assertions = z3.parse_smt2_string(script)
    if not has_floats:
        solver.push()

    def check() -> object:
        solver.add(assertions)
        return solver.check()

    return check


def load_bitwuzla(query: Path) -> Callable[[], object]:
    import bitwuzla

    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(str(query), True, True)
    return lambda: parser.bitwuzla().check_sat()


def solve(solver: str, query: Path, limit: float, results: Connection) -> None:
    check = {"z3": load_z3, "bitwuzla": load_bitwuzla}[solver](query)
    # A solver's own limit is looked at only now and then. This one ends the process.
    signal.setitimer(signal.ITIMER_PROF, limit)
    began = time.process_time()
    answer = str(check())
    seconds = time.process_time() - began
    signal.setitimer(signal.ITIMER_PROF, 0)
    results.send({"answer": answer, "seconds": seconds})


def main() -> None:
    solver, query, limit = sys.argv[1], Path(sys.argv[2]), float(sys.argv[3])
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.Process(target=solve, args=(solver, query, limit, sender))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGPROF:
        print(json.dumps({"answer": "unknown", "seconds": limit}))
    elif child.exitcode == 0:
        print(json.dumps(receiver.recv()))
    else:
        sys.exit(f"{solver} ended with status {child.exitcode} on {query}")


if __name__ == "__main__":
    main()
