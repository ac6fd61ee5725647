"""Reads the tests of a run folder."""

import json
from collections.abc import Iterator
from typing import NamedTuple


class RecordedTest(NamedTuple):
    id: int
    test: str
    inputs: dict[str, object]
    # A path that a signal or the instruction budget ended may lack its later inputs.
    cut_short: bool


def read_tests(path: str) -> Iterator[RecordedTest]:
    """Yield one test at a time: a small process forks faster. Raises OSError or ValueError."""
    with open(path, "rb") as stream:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            try:
                test = _parse(line)
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                if not line.endswith(b"\n"):
                    return  # The run was killed as it wrote its last line.
                raise ValueError(f"line {number} is not a test") from error
            yield test


def _parse(line: bytes) -> RecordedTest:
    record = json.loads(line)
    inputs = {name: _decode(value) for name, value in record["inputs"].items()}
    cut_short = record.get("outcome", {}).get("kind") in ("crash", "hang")
    return RecordedTest(record["id"], str(record["test"]), inputs, cut_short)


def _decode(value: object) -> object:
    match value:
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"code_points": list(points)}:
            return "".join(map(chr, points))
    return value
