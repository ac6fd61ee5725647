"""Fuzzes a target with Atheris, on ASCII text of one length, and logs every input that it runs."""

import sys

import atheris

from drivers.atheris_hooks import instrument

instrument(sys.argv[1])

from drivers.domain import TO_ASCII  # noqa: E402
from drivers.input_log import InputLog  # noqa: E402

log = InputLog()
target = log.target()


def run_one(data: bytes) -> None:
    value = data.translate(TO_ASCII).decode().ljust(log.length, "\0")
    log.add(value)
    try:  # noqa: SIM105 (`suppress` is instrumented)
        target(value)
    except Exception:
        pass


# The value profile is off: with it, these parsers get fewer paths and about as many lines.
flags = [f"-max_len={log.length}", "-len_control=0", "-seed=1", "-verbosity=0"]
atheris.Setup([sys.argv[0], *flags], run_one)
atheris.Fuzz()
