"""Functions whose tests get exported."""

import dataclasses
import os
import sys
import time
import warnings


class FieldError(ValueError):
    pass


@dataclasses.dataclass
class Point:
    x: int
    is_far: bool


def fields(line: str) -> list[str]:
    if line == "!":
        raise FieldError("a bang")
    if line == "x;":
        return [line[2]]
    if line == "a,b":
        return ["a", "b"]
    return []


calls = 0


def results(kind: int) -> object:
    global calls
    match kind:
        case 1:
            return Point(3, False)
        case 2:
            return [float("nan"), -0.0]
        case 3:
            return "\ud800'\"\0\u202e", b"\xff", 1 << 100
        case 4:
            return int(time.time()) // 86400
        case 5:
            calls += 1
            return calls
        case 6:
            return object()
        case 7:
            return (letter for letter in "ab")
        case 8:
            sys.exit(0)
        case 9:
            warnings.warn("it is old", DeprecationWarning, stacklevel=1)
    return None


def unordered(wanted: bool) -> list[str]:
    return list(set("abcdefgh")) if wanted else []


def wild(kind: int) -> None:
    match kind:
        case 1:
            os.abort()
        case 2:
            while True:
                pass
        case 3:
            os._exit(7)
        case 4:
            raise KeyboardInterrupt
        case 5:
            with open("litter", "w"):
                pass


def old_sign(number: int) -> int:
    return -1 if number < 0 else 1


def new_sign(number: int) -> int:
    return -1 if number <= 0 else 1
