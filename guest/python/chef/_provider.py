"""Atheris's `FuzzedDataProvider`. It reads bytes as Atheris 3.0 does, so a corpus serves both."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Item = TypeVar("Item")

ALL_REMAINING = (1 << 64) - 1

_LOW_SEVEN_BITS = bytes(range(128)) * 2
_LARGEST, _LEAST_NORMAL = sys.float_info.max, sys.float_info.min
_INFINITY = float("inf")
_SPECIAL_FLOATS = (
    *(0.0, -0.0, _INFINITY, -_INFINITY, float("nan"), 5e-324, -5e-324),
    *(_LEAST_NORMAL, -_LEAST_NORMAL, _LARGEST, -_LARGEST),
)


class FuzzedDataProvider:
    """Choices among a range come from the end of the data, and all else from its start."""

    def __init__(self, data: bytes) -> None:
        if not isinstance(data, bytes):
            raise TypeError(f"FuzzedDataProvider takes bytes, not {type(data).__name__}")
        self._data, self._start, self._end = data, 0, len(data)

    def remaining_bytes(self) -> int:
        return self._end - self._start

    def buffer(self) -> bytes:
        return self._data[self._start : self._end]

    def ConsumeBytes(self, count: int) -> bytes:
        _check_count(count)
        start, left = self._start, self._end - self._start
        # `len` is concrete, even if `count` is not.
        taken = self._data[start : start + (left if count >= left else count)]
        self._start += len(taken)
        return taken

    def ConsumeUnicode(self, count: int) -> str:
        return self._text(count, keeps_surrogates=True)

    def ConsumeUnicodeNoSurrogates(self, count: int) -> str:
        return self._text(count, keeps_surrogates=False)

    ConsumeString = ConsumeUnicode

    def _text(self, count: int, keeps_surrogates: bool) -> str:
        _check_count(count)
        if not (self.remaining_bytes() and count):
            return ""
        form = self.ConsumeBytes(1)[0]
        if not self.remaining_bytes():
            return ""
        if form & 1:
            return self.ConsumeBytes(count).translate(_LOW_SEVEN_BITS).decode("ascii")
        width = 2 if form & 2 else 4
        data = self.ConsumeBytes(count * width & ALL_REMAINING)
        characters = []
        for at in range(0, len(data) - width + 1, width):
            point = int.from_bytes(data[at : at + width], "little") & 0x1FFFFF
            if point & 0x100000:
                point &= 0x10FFFF
            if not keeps_surrogates and 0xD800 <= point < 0xE000:
                point -= 0xD800
            characters.append(chr(point))
        return "".join(characters)

    def ConsumeInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little", signed=True)

    def ConsumeUInt(self, size: int) -> int:
        return int.from_bytes(self.ConsumeBytes(size), "little")

    def ConsumeIntInRange(self, low: int, high: int) -> int:
        span = high - low
        if span < 0:
            raise RuntimeError("ConsumeIntInRange: min must be <= max")
        bits = span.bit_length()
        if bits > 64:
            return low + self.ConsumeInt(bits // 8) % (span + 1)
        return low + self._from_the_end(bits) % (span + 1)

    def _from_the_end(self, bits: int) -> int:
        taken = self._data[max(self._start, self._end - (bits + 7) // 8) : self._end]
        self._end -= len(taken)
        return int.from_bytes(taken, "little")

    def ConsumeBool(self) -> bool:
        return bool(self.ConsumeUInt(1) & 1)

    def PickValueInList(self, values: list[Item]) -> Item:
        if not isinstance(values, list):
            raise TypeError(f"PickValueInList takes a list, not {type(values).__name__}")
        return values[self.ConsumeIntInRange(0, max(len(values) - 1, 0))]

    def ConsumeProbability(self) -> float:
        return float(self.ConsumeUInt(8)) / float(ALL_REMAINING)

    def ConsumeFloatInRange(self, low: float, high: float) -> float:
        low, high = float(low), float(high)
        if low > high:
            raise RuntimeError("ConsumeFloatInRange: min must be <= max")
        span = high - low
        if low < 0 < high and low + _LARGEST < high:
            span = high / 2 - low / 2
            low += span if self.ConsumeBool() else 0
        return low + span * self.ConsumeProbability()

    def ConsumeRegularFloat(self) -> float:
        return self.ConsumeFloatInRange(-_LARGEST, _LARGEST)

    def ConsumeFloat(self) -> float:
        if not self.remaining_bytes():
            return 0.0
        form = self.ConsumeUInt(1)
        if form >= len(_SPECIAL_FLOATS):
            return self.ConsumeRegularFloat()
        self.ConsumeBytes(9)
        return _SPECIAL_FLOATS[form]

    def ConsumeIntList(self, count: int, size: int) -> list[int]:
        return [self.ConsumeInt(size) for _ in range(count)]

    def ConsumeIntListInRange(self, count: int, low: int, high: int) -> list[int]:
        return [self.ConsumeIntInRange(low, high) for _ in range(count)]

    def ConsumeProbabilityList(self, count: int) -> list[float]:
        return [self.ConsumeProbability() for _ in range(count)]

    def ConsumeFloatList(self, count: int) -> list[float]:
        return [self.ConsumeFloat() for _ in range(count)]

    def ConsumeRegularFloatList(self, count: int) -> list[float]:
        return [self.ConsumeRegularFloat() for _ in range(count)]

    def ConsumeFloatListInRange(self, count: int, low: float, high: float) -> list[float]:
        return [self.ConsumeFloatInRange(low, high) for _ in range(count)]


def _check_count(count: int) -> None:
    if not 0 <= count <= ALL_REMAINING:
        raise TypeError("a count must fit in 64 unsigned bits")
