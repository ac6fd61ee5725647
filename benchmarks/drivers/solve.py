"""Looks for an input that meets the `goal.py` of the current folder, and prints it after "found".

Run as: solve atheris|hypothesis KIND SIZE SECONDS. The clock is processor time.
"""

import importlib
import os
import signal
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from drivers.domain import Domain


def load_goal() -> Callable[[Any], None]:
    """A function that ends the process if its argument meets the goal."""
    goal = importlib.import_module("goal").goal

    def attempt(value: Any) -> None:
        if goal(value):
            os.write(1, f"found {value!a}\n".encode())
            os._exit(0)

    return attempt


def start_clock(seconds: float) -> None:
    def stop(*_: object) -> NoReturn:
        os._exit(0)

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def with_atheris(domain: Domain, seconds: float) -> None:
    import atheris

    from drivers.atheris_hooks import instrument

    instrument("goal")
    attempt = load_goal()
    flags = [f"-max_len={domain.fuzzer_bytes}", "-len_control=0", "-seed=1", "-verbosity=0"]
    # It rewards an input for coming nearer to a constant, which is what these goals ask.
    flags.append("-use_value_profile=1")
    atheris.Setup([sys.argv[0], *flags], lambda data: attempt(domain.from_fuzzer(data)))
    start_clock(seconds)
    atheris.Fuzz()


def with_hypothesis(domain: Domain, seconds: float) -> None:
    from hypothesis import HealthCheck, Phase, given, seed, settings, strategies

    attempt = load_goal()
    sizes = {"min_size": domain.size, "max_size": domain.size}
    values = {
        "ascii": strategies.text(strategies.characters(codec="ascii"), **sizes),
        "str": strategies.text(strategies.characters(), **sizes),
        "bytes": strategies.binary(**sizes),
        "int": strategies.integers(-domain.limit, domain.limit - 1),
        "float": strategies.floats(),
    }[domain.kind]
    endless = settings(
        max_examples=10**9,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    start_clock(seconds)
    seed(1)(endless(given(values)(attempt)))()


tool, kind, size, budget = sys.argv[1:]
search = {"atheris": with_atheris, "hypothesis": with_hypothesis}[tool]
search(Domain(kind, int(size)), float(budget))
