"""Reads the tests of a run folder, and serves their inputs."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, NoReturn, TypeVar

from chef._backend import Driver
from chef._errors import message_of, places

Outcome = dict[str, str | int]
Value = TypeVar("Value")

MAX_MESSAGE = 4096  # In bytes, as in the engine.
_ABSENT = object()


class RecordedTest(NamedTuple):
    id: int
    test: str
    inputs: dict[str, object]
    # A path that a signal or the instruction budget ended may lack its later inputs.
    cut_short: bool
    # What the engine wants to know besides the outcome; see docs/interpreters.md.
    wanted: str = ""


class RecordedInputs(Driver):
    """Runs a test on the inputs of `recorded`, and passes its outcome to `_end`."""

    def __init__(self) -> None:
        self.recorded: RecordedTest | None = None
        self.used_names: set[str] = set()
        # What is left of the open containers, the next part last.
        self.parts: list[object] = []
        # The names in order, and the defaults of those that the recorded test lacks.
        self.asked: list[str] = []
        self.defaults: dict[str, object] = {}
        self.error: BaseException | None = None

    def finish(
        self, error: BaseException | None, expected: tuple[type[BaseException], ...], /
    ) -> NoReturn:
        if error is None:
            self._end({"kind": "ok"}, finding=False)
        self.error = error
        outcome: Outcome = {
            "kind": "exception",
            "type": type(error).__name__,
            "location": "".join(places(error)[-1:]),
            "message": message_of(error).encode()[:MAX_MESSAGE].decode(errors="replace"),
        }
        self._end(outcome, finding=not any(base in expected for base in type(error).__mro__))

    def text(self, name: str, default: str, low: int, high: int, only_ascii: bool, /) -> str:
        value = self._input(name, default, str)
        self.assume(low <= len(value) <= high and (value.isascii() or not only_ascii))
        return value

    def data(self, name: str, default: bytes, low: int, high: int, /) -> bytes:
        value = self._input(name, default, bytes)
        self.assume(low <= len(value) <= high)
        return value

    def integer(self, name: str, default: int, low: int, high: int, width: int, /) -> int:
        value = self._input(name, default, int)
        self.assume(low <= value <= high)
        return value

    def real(self, name: str, default: float, /) -> float:
        return self._input(name, default, float)

    def boolean(self, name: str, default: bool, /) -> bool:
        return self._input(name, default, bool)

    def container(self, name: str, kind: type, parts: int, /) -> None:
        value = self._next(name)
        if value is _ABSENT:
            items = [_ABSENT] * parts
        elif type(value) is not kind or not isinstance(value, (list, tuple, dict)):
            self._reject()
        else:
            items = list(chain.from_iterable(value.items()) if isinstance(value, dict) else value)
        self.assume(len(items) == parts)
        self.parts.extend(reversed(items))

    def constant(self, value: object, /) -> None:
        part = self.parts.pop()
        are_both_nan = part != part and value != value
        self.assume(part is _ABSENT or part == value or are_both_nan)

    def assume(self, condition: object, /) -> None:
        if not condition:
            self._reject()

    def _input(self, name: str, default: Value, kind: type[Value]) -> Value:
        is_part = bool(self.parts)
        value = self._next(name)
        if value is _ABSENT:
            if not is_part:
                self.defaults[self.asked[-1]] = default
            return default
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            self._reject()
        return value

    def _next(self, name: str) -> object:
        assert self.recorded is not None, "the runner starts a test before its first input"
        if self.parts:
            return self.parts.pop()
        key, number = name, 1
        while key in self.used_names:
            number += 1
            key = f"{name}#{number}"
        self.used_names.add(key)
        self.asked.append(key)
        return self.recorded.inputs.get(key, _ABSENT if self.recorded.cut_short else None)

    def _reject(self) -> NoReturn:
        self._end({"kind": "assumption"}, finding=False)

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        raise NotImplementedError


def read_tests(path: str) -> Iterator[RecordedTest]:
    """Yield one test at a time: a small process forks faster. Raises OSError or ValueError."""
    with open(path, "rb") as stream:
        for number, line in enumerate(stream, 1):
            if line.isspace():
                continue
            try:
                test = parse_test(line)
            except (ValueError, KeyError, TypeError, AttributeError) as error:
                if not line.endswith(b"\n"):
                    return  # The run was killed as it wrote its last line.
                raise ValueError(f"line {number} is not a test") from error
            yield test


def parse_test(line: bytes) -> RecordedTest:
    record = json.loads(line)
    inputs = {name: _decode(value) for name, value in record["inputs"].items()}
    wanted = record.get("wanted", "")
    cut_short = wanted == "inputs" or record.get("outcome", {}).get("kind") in ("crash", "hang")
    return RecordedTest(record["id"], str(record["test"]), inputs, cut_short, wanted)


def encode(value: object) -> object:
    """An input that is no container, for JSON."""
    match value:
        case bytes():
            return {"bytes": value.hex()}
        case float():
            return {"float": value.hex()}
        case str():
            return {"code_points": [*map(ord, value)]}
    return value


def _decode(value: object) -> object:
    match value:
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"float": str(text)}:
            return float.fromhex(text) if "0x" in text else float(text)
        case {"int": str(digits)}:
            return int(digits)
        case list(items):
            return [*map(_decode, items)]
        case {"tuple": list(items)}:
            return (*map(_decode, items),)
        case {"dict": list(pairs)}:
            return {_decode(key): _decode(item) for key, item in pairs}
        case {"code_points": list(points)}:
            return "".join(map(chr, points))
    return value
