"""Fuzzes the `goal.py` of the current folder, and goes on past each fault.

Arguments: SECONDS of processor time. It leaves the time that it took in `spent`, and the input at
hand in `current`, for when a hang or a lack of memory ends it.
"""

import os
import signal
import sys
from importlib import import_module
from time import process_time

import atheris

from drivers.atheris_hooks import instrument

instrument("goal")

from drivers import fault_log  # noqa: E402

HANG_SECONDS = 10

goal = import_module("goal").goal
takes_text = goal.__annotations__["s"] is str
seconds, began = float(sys.argv[1]), process_time()
current, spent = (os.open(name, os.O_WRONLY | os.O_CREAT) for name in ("current", "spent"))
shortest: dict[tuple[str, str], int] = {}


def run_one(data: bytes) -> None:
    now = process_time() - began
    os.pwrite(spent, b"%12.3f" % now, 0)
    if now >= seconds:
        os._exit(0)
    os.pwrite(current, len(data).to_bytes(4) + data, 0)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    value = data.decode(errors="replace") if takes_text else data
    try:
        goal(value)
    except Exception as error:
        fault = fault_log.fault_of(error)
        if len(value) < shortest.get(fault, sys.maxsize):
            shortest[fault] = len(value)
            fault_log.append(value)


os.makedirs("corpus", exist_ok=True)
seed = len(os.listdir("corpus")) + 1
atheris.Setup([sys.argv[0], "corpus", f"-seed={seed}", "-print_funcs=0"], run_one)
atheris.Fuzz()
