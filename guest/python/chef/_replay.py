"""The driver for replay. It runs natively, with fork() in place of the engine's copies.

The first process loads the script. It forks one process for each test class, which runs setUp and
then forks one for each recorded test, times it and writes down how it ended.
"""

import json
import marshal
import mmap
import os
import resource
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NoReturn

from chef._errors import explain
from chef._recorded import MAX_MESSAGE, Outcome, RecordedInputs, RecordedTest, read_tests

_SETUP_ERROR = 2
_ALL_DONE = ""  # In place of an error message.
_MAX_MEMORY = 1 << 30  # As in the engine, so that the same inputs raise MemoryError.


class Mailbox:
    """Carries one value from a child to its parent. Unlike a pipe, a test cannot close it."""

    def __init__(self) -> None:
        self.memory = mmap.mmap(-1, 1 << 20)

    def put(self, value: str | tuple[Outcome, bool] | None) -> None:
        data = marshal.dumps(value)
        self.memory[: len(data)] = data

    def get(self) -> str | tuple[Outcome, bool] | None:
        value: str | tuple[Outcome, bool] | None = marshal.loads(self.memory)
        return value


class Replay(RecordedInputs):
    def __init__(self, tests_path: str, results_path: str, timeout: float) -> None:
        super().__init__()
        self.tests_path = os.path.abspath(tests_path)
        self.timeout = timeout
        self.scratch = os.getcwd()
        self.first_pid = os.getpid()
        self.mailbox = Mailbox()
        self.name, self.count = "", 0

        self.stderr = os.dup(2)
        null = os.open(os.devnull, os.O_RDWR)
        output = self._output(null)
        for descriptor, source in enumerate((null, output, output)):
            os.dup2(source, descriptor)
        os.close(null)
        # Ctrl-C must end replay, not pass for a test's KeyboardInterrupt.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > _MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, hard))

        sys.excepthook = lambda _type, error, _traceback: self.fail(explain("replay", error))

        self.pending = Counter(test.test for test in self._tests())
        try:
            self.results = os.open(results_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            self.fail(f"cannot write {results_path}: {error.strerror}")

    def begin_test(self, name: str, /) -> bool:
        if name not in self.pending:
            return False
        self.name, self.count = name, self.pending.pop(name)
        self.mailbox.put(None)
        child = _fork()
        if child == 0:
            return True
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        last_word = self.mailbox.get()
        if not isinstance(last_word, str):
            how = _signal_name(-status) if status < 0 else f"exit status {status}"
            self.fail(f"setting up {name} ended the process with {how}")
        if last_word != _ALL_DONE:
            self.fail(last_word)
        return False

    def start(self) -> None:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD})
        from_set_up = set(os.listdir(self.scratch))
        for test in islice((test for test in self._tests() if test.test == self.name), self.count):
            if os.getppid() != self.first_pid:
                break  # Replay was killed.
            self.mailbox.put(None)
            child = _fork()
            if child == 0:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                self.recorded = test
                return
            self._write(test, *self._await_outcome(child))
            # In the engine, no test sees the files of another.
            for name in set(os.listdir(self.scratch)) - from_set_up:
                _remove(os.path.join(self.scratch, name))
        self.mailbox.put(_ALL_DONE)
        self._leave()

    def close(self) -> NoReturn:
        if self.pending:
            self.fail(f"the script has no test named {', '.join(sorted(self.pending))}")
        self._leave()

    def fail(self, message: str, /) -> NoReturn:
        if os.getpid() == self.first_pid:
            os.write(self.stderr, f"{message}\n".encode(errors="backslashreplace"))
        else:
            self.mailbox.put(message[:MAX_MESSAGE])
        os._exit(_SETUP_ERROR)

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        self.mailbox.put((outcome, finding))
        self._leave()

    def _leave(self) -> NoReturn:
        """End a process that has done its work."""
        os._exit(0)

    def _output(self, null: int) -> int:
        """The descriptor that tests write to."""
        return null

    def _before_kill(self, child: int) -> None:
        """Comes when a test has run out of time."""

    def _details(self) -> dict[str, object]:
        """Further members of the latest test's result."""
        return {}

    def _tests(self) -> Iterator[RecordedTest]:
        try:
            yield from read_tests(self.tests_path)
        except (OSError, ValueError) as error:
            self.fail(f"cannot read {self.tests_path}: {getattr(error, 'strerror', error)}")

    def _await_outcome(self, child: int) -> tuple[Outcome, bool]:
        status = _wait(child, self.timeout)
        if status is None:
            self._before_kill(child)
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return {"kind": "hang"}, True
        if status < 0:
            return {"kind": "crash", "type": _signal_name(-status)}, True
        word = self.mailbox.get()
        if isinstance(word, str):
            self.fail(word)
        return word or ({"kind": "ok", "status": status}, False)

    def _write(self, test: RecordedTest, outcome: Outcome, finding: bool) -> None:
        line = json.dumps(
            {"id": test.id, "outcome": outcome, "finding": finding, **self._details()}
        )
        data = f"{line}\n".encode()
        try:
            while data:
                data = data[os.write(self.results, data) :]
        except OSError as error:
            self.fail(f"cannot write the results: {error.strerror}")


def _remove(path: str) -> None:
    with suppress(OSError):
        if os.path.islink(path) or not os.path.isdir(path):
            os.unlink(path)
        else:
            for name in os.listdir(path):
                _remove(os.path.join(path, name))
            os.rmdir(path)


def _fork() -> int:
    """Fork without reseeding `random`: the engine's copies keep what setUp seeded."""
    random = sys.modules.get("random")
    state = random.getstate() if random and hasattr(random, "getstate") else None
    child = os.fork()
    if child == 0 and random and state:
        random.setstate(state)
    return child


def _wait(child: int, timeout: float) -> int | None:
    """The exit status, negative for a signal, or None if the child is still running."""
    deadline = time.monotonic() + timeout
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        left = deadline - time.monotonic()
        if left <= 0:
            return None
        # A thread from setUp may take the signal, so look again before long.
        signal.sigtimedwait({signal.SIGCHLD}, min(left, 0.05))


def _signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
