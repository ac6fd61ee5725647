"""Runs the logged inputs on the `goal.py` of the current folder, each in a process of its own.

It prints a line of JSON for each that fails: its index, and the fault's type, place and message.
"""

import json
import os
import resource
import signal
import warnings
from importlib import import_module
from pathlib import Path

from drivers import fault_log

HANG_SECONDS = 10
MEMORY_BYTES = 1 << 30

warnings.simplefilter("ignore")
goal = import_module("goal").goal
resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))

for index, value in enumerate(fault_log.read(Path())):
    if (child := os.fork()) == 0:
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            goal(value)
        except Exception as error:
            print(json.dumps([index, *fault_log.fault_of(error), str(error)]), flush=True)
        os._exit(0)
    if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
        kind = "hang" if -status == signal.SIGPROF else signal.Signals(-status).name
        print(json.dumps([index, kind, "", ""]), flush=True)
