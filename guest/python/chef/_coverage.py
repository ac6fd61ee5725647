"""The driver for `replay --coverage`.

Each process of a replay hands its lines to its parent as it ends, so a test that crashes or hangs
loses only its own. The first process then gives way to a fresh interpreter, which writes the data
with no module of the script in the place of a standard one.
"""

import marshal
import mmap
import os
import sys
from importlib.util import find_spec
from typing import NoReturn

from chef._recorded import Outcome
from chef._replay import Replay
from chef._tracing import Lines, Tracing

_MAX_HANDOVER = 256 << 20  # Only what is written takes memory.
_EACH_TEST = "each-test.jsonl"  # If the folder has this file, it is to be filled.


class MeasuredReplay(Replay):
    def __init__(self, tool: str, folder: str, tests: str, results: str, timeout: float) -> None:
        super().__init__(tests, results, timeout)
        if find_spec("_sqlite3") is None:
            self.fail(
                f"coverage.py needs the sqlite3 module, which {sys.executable} lacks; install "
                "libsqlite3-dev, and build it again (for a built-in one, delete chef-x86's cache)"
            )
        self.tracing = Tracing(tool)
        self.lines: Lines = {}
        self.keeps_each_test = os.path.exists(os.path.join(folder, _EACH_TEST))
        # Whether it is a test or a part of start-up, and its marshalled lines or None.
        self.parts_run: list[tuple[bool, bytes]] = []
        self.inherited: object = None
        self.pid, self.unmeasured = os.getpid(), 0
        # Its first byte says whether the rest is whole.
        self.handover = mmap.mmap(-1, _MAX_HANDOVER)
        self.raw_data = os.path.join(folder, "lines")
        self.writer = [sys.executable, "-SP", "-m", "chef._coverage_data", tool, self.raw_data]
        self.environment = dict(os.environ)
        self.exit = os._exit

    def begin_script(self) -> None:
        os._exit = self._exit_with_lines
        self.tracing.start()

    def begin_test(self, name: str, /) -> bool:
        self._add_start_up()
        is_copy = super().begin_test(name)
        if is_copy:
            self._begin_copy()
        else:
            self._receive()
        self.tracing.take()  # The driver's own use of the standard library does not count.
        return is_copy

    def start(self) -> None:
        self._add_start_up()
        super().start()
        self._begin_copy()
        self.tracing.take()

    def _begin_copy(self) -> None:
        self.pid, self.unmeasured = os.getpid(), 0
        # A new dict would free the old one, and so copy all its pages.
        self.inherited = (self.inherited, self.lines, self.parts_run)
        self.lines, self.parts_run = {}, []

    def _await_outcome(self, child: int) -> tuple[Outcome, bool]:
        result = super()._await_outcome(child)
        lines = self._receive()
        if lines is None:
            self.unmeasured += 1
        self._keep_apart(lines, is_test=True)
        return result

    def _leave(self) -> NoReturn:
        if os.getpid() != self.first_pid:
            self._exit_with_lines(0)
        sys.settrace(None)
        with open(self.raw_data, "wb") as stream:
            marshal.dump((self.lines, self.unmeasured, self.parts_run), stream)
        os.dup2(self.stderr, 2)
        os.chdir(self.scratch)
        os.execve(self.writer[0], self.writer, self.environment)

    def _exit_with_lines(self, status: int) -> NoReturn:
        """Stands in for `os._exit`. The processes that a test itself forks are not measured."""
        if self.recorded is not None:
            self._add(self.tracing.take())
        if os.getpid() == self.pid:
            data = marshal.dumps((self.lines, self.unmeasured, self.parts_run))
            self.handover[1 : 1 + len(data)] = data
            self.handover[0] = True
        self.exit(status)

    def _receive(self) -> Lines | None:
        if not self.handover[0]:
            return None
        self.handover[0] = False
        handed, unmeasured, parts_run = marshal.loads(memoryview(self.handover)[1:])
        lines: Lines = handed
        self._add(lines)
        self.unmeasured += unmeasured
        self.parts_run += parts_run
        return lines

    def _add_start_up(self) -> None:
        lines = self.tracing.take()
        self._add(lines)
        self._keep_apart(lines, is_test=False)

    def _keep_apart(self, lines: Lines | None, is_test: bool) -> None:
        if self.keeps_each_test:
            self.parts_run.append((is_test, marshal.dumps(lines)))

    def _add(self, lines: Lines) -> None:
        for file, numbers in lines.items():
            self.lines.setdefault(file, set()).update(numbers)
