"""The driver for `replay --finding` and `--test`, which show a test's output and its traceback."""

import faulthandler
import io
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NoReturn

from chef._recorded import Outcome, RecordedTest
from chef._replay import Mailbox, Replay
from chef._traceback import PACKAGE, describe

_ASK_FOR_STACK = signal.SIGRTMAX
_TIME_TO_ANSWER = 0.2


class ShownReplay(Replay):
    def __init__(self, tests_path: str, results_path: str, timeout: float) -> None:
        super().__init__(tests_path, results_path, timeout)
        self.details = Mailbox()
        self.details.put("{}")
        # For the stack of a test that crashes or hangs.
        self.stack = os.memfd_create("stack")

    def start(self) -> None:
        super().start()
        faulthandler.enable(self.stack, all_threads=False)
        faulthandler.register(_ASK_FOR_STACK, self.stack, all_threads=False)

    def _output(self, null: int) -> int:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(line_buffering=True)
        return 1

    def _tests(self) -> Iterator[RecordedTest]:
        """Mended code may get as far as inputs that the test does not have."""
        return (test._replace(cut_short=True) for test in super()._tests())

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        self.mailbox.put((outcome, finding))
        try:
            self.details.put(json.dumps({"used": self.asked}))
            for stream in (sys.stdout, sys.stderr):
                with suppress(Exception):
                    stream.flush()
            if self.error is not None:
                self.details.put(json.dumps({"used": self.asked, **describe(self.error)}))
        finally:
            self._leave()

    def _before_kill(self, child: int) -> None:
        os.kill(child, _ASK_FOR_STACK)
        time.sleep(_TIME_TO_ANSWER)

    def _await_outcome(self, child: int) -> tuple[Outcome, bool]:
        ending = super()._await_outcome(child)
        # What befalls the process as it words the traceback is not the test's doing.
        word = self.mailbox.get()
        return word if isinstance(word, tuple) else ending

    def _details(self) -> dict[str, object]:
        details: dict[str, object] = json.loads(str(self.details.get()))
        lines = os.pread(self.stack, 1 << 20, 0).decode(errors="replace").splitlines()
        # The dump escapes what is not ASCII.
        ours = PACKAGE.encode("ascii", "backslashreplace").decode()
        frames = [it for it in lines if it.startswith("  File ") and ours not in it]
        frames = [it for it in frames if it != '  File "<string>", line 1 in <module>']
        if frames and not details:
            details["traceback"] = "\n".join(["Stack (most recent call last):", *frames[::-1]])
        return details
