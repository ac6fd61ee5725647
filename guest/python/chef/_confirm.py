"""The driver that confirms a finding: one recorded test on the vanilla build, inside the engine."""

import json
import os
from typing import Any, NoReturn

from chef._recorded import Outcome, RecordedInputs, RecordedTest, encode, parse_test
from chef._traceback import describe

# The engine serves this descriptor itself; docs/interpreters.md has the protocol.
_CHANNEL = 0x0C4EF000


class Confirm(RecordedInputs):
    recorded: RecordedTest

    def __init__(self) -> None:
        super().__init__()
        self.recorded = _read_request()

    def begin_test(self, name: str, /) -> bool:
        return name == self.recorded.test

    def start(self) -> None:
        # The engine comes back here for each later request, which spares it the set-up.
        self.recorded = _read_request()
        os.write(_CHANNEL, b"\n")
        if self.recorded.wanted == "call":
            try:
                _reply({"call": _source_of_call(self.test)})
            finally:
                os._exit(0)

    def close(self) -> NoReturn:
        os._exit(2)

    def fail(self, message: str, /) -> NoReturn:
        self._end({"kind": "assumption"}, finding=False)

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        reply: dict[str, object] = {"outcome": outcome, "finding": finding}
        if finding and self.recorded.wanted == "inputs":
            defaults = {name: encode(value) for name, value in self.defaults.items()}
            reply.update(used=self.asked, defaults=defaults)
        _reply(reply)
        try:
            if self.error is not None and self.recorded.wanted == "traceback":
                _reply(describe(self.error))
        finally:
            os._exit(0)


def _read_request() -> RecordedTest:
    return parse_test(b"".join(iter(lambda: os.read(_CHANNEL, 1 << 16), b"")))


def _reply(content: dict[str, object]) -> None:
    os.write(_CHANNEL, json.dumps(content).encode())


def _source_of_call(test: Any) -> object:
    if not hasattr(test, "source_of_call"):
        return None
    return test.source_of_call(*test.arguments(), set())
