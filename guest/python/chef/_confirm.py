"""The driver that confirms a finding: one recorded test on the vanilla build, inside the engine."""

import json
import os
from typing import NoReturn

from chef._recorded import Outcome, RecordedInputs, parse_test

# The engine serves this descriptor itself; docs/interpreters.md has the protocol.
_CHANNEL = 0x0C4EF000


class Confirm(RecordedInputs):
    def __init__(self) -> None:
        super().__init__()
        self.recorded = parse_test(b"".join(iter(lambda: os.read(_CHANNEL, 1 << 16), b"")))

    def begin_test(self, name: str, /) -> bool:
        return self.recorded is not None and name == self.recorded.test

    def start(self) -> None:
        os.write(_CHANNEL, b"\n")

    def close(self) -> NoReturn:
        os._exit(2)

    def fail(self, message: str, /) -> NoReturn:
        self._end({"kind": "assumption"}, finding=False)

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        os.write(_CHANNEL, json.dumps({"outcome": outcome, "finding": finding}).encode())
        os._exit(0)
