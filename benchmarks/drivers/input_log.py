"""A peer's inputs, each with the time at which it ran.

Every driver is run as: DRIVER MODULE FUNCTION LENGTH SECONDS LOG
"""

import importlib
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from time import monotonic, process_time
from typing import NoReturn

# Reading processor time is a system call, which for each input would slow a fuzzer by some percent.
TICK_SECONDS = 0.001


class InputLog:
    """The clock is processor time, so a busy machine takes nothing from a peer."""

    def __init__(self) -> None:
        self.module, self.function, length, seconds, self.file = sys.argv[1:6]
        self.length, self.seconds = int(length), float(seconds)
        self.entries: list[float | str] = []
        self.began = self.time = self.next_tick = 0.0

    def target(self) -> Callable[[str], object]:
        module = importlib.import_module(self.module)
        function: Callable[[str], object] = getattr(module, self.function)
        return function

    def start(self) -> None:
        self.began = process_time()

    def add(self, value: str) -> None:
        """Ends the process if the time is up. With no `start`, the first input starts the clock."""
        if (now := monotonic()) >= self.next_tick:
            if not self.began:
                self.start()
            self.time, self.next_tick = process_time() - self.began, now + TICK_SECONDS
            if self.time > self.seconds:
                self.finish()
        self.entries += self.time, value

    def finish(self) -> NoReturn:
        Path(self.file).write_bytes(pickle.dumps(self.entries))
        os._exit(0)


def read(file: Path) -> list[tuple[float, str]]:
    entries = pickle.loads(file.read_bytes())
    return list(zip(entries[::2], entries[1::2], strict=True))
