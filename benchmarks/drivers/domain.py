"""The values that a goal takes: their type and size, and how each tool makes them."""

import ast
import struct
from dataclasses import dataclass
from typing import Any

TO_ASCII = bytes(range(128)) * 2
CODE_POINTS = 0x110000


@dataclass(frozen=True)
class Domain:
    # "ascii", "str", "bytes", "int" or "float".
    kind: str
    # A length, or the bytes of a number.
    size: int

    @staticmethod
    def of(witness: str | bytes | int | float) -> "Domain":
        if isinstance(witness, int):
            return Domain("int", next(n for n in (4, 8, 16) if witness.bit_length() < 8 * n))
        if isinstance(witness, float):
            return Domain("float", 8)
        kind = "bytes" if isinstance(witness, bytes) else "ascii" if witness.isascii() else "str"
        return Domain(kind, len(witness))

    @property
    def type_name(self) -> str:
        return "str" if self.kind == "ascii" else self.kind

    @property
    def limit(self) -> int:
        """Integers are below this, and no less than its negative."""
        return 1 << (8 * self.size - 1)

    def precondition(self) -> str:
        special = {"int": f"{-self.limit} <= s < {self.limit}", "float": "True"}
        return special.get(self.kind, f"len(s) == {self.size}")

    def request(self) -> str:
        """A method call of `SymbolicTest`."""
        return {
            "ascii": f'getString("s", "\\0" * {self.size})',
            "str": f'getString("s", "\\0" * {self.size}, ascii=False)',
            "bytes": f'getBytes("s", bytes({self.size}))',
            "int": f'getInt("s", 0, {self.limit - 1}, {-self.limit})',
            "float": 'getFloat("s", 0.0)',
        }[self.kind]

    @property
    def fuzzer_bytes(self) -> int:
        return self.size * (3 if self.kind == "str" else 1)

    def from_fuzzer(self, data: bytes) -> Any:
        data = data.ljust(self.fuzzer_bytes, b"\0")
        if self.kind == "str":
            points = (int.from_bytes(data[at : at + 3], "little") for at in range(0, len(data), 3))
            return "".join(chr(point % CODE_POINTS) for point in points)
        if self.kind == "int":
            return int.from_bytes(data, "little", signed=True)
        if self.kind == "float":
            return struct.unpack("<d", data)[0]
        return data.translate(TO_ASCII).decode() if self.kind == "ascii" else data


def from_source(text: str) -> Any:
    """A value as `repr` or CrossHair writes it."""
    try:
        return ast.literal_eval(text)
    except ValueError:
        return float(text.removeprefix("float(").strip("\"')"))
