"""Inputs and messages that are hard to write down. Each test fails for just one input."""

from chef import SymbolicTest


class Surrogates(SymbolicTest):
    def runTest(self):
        text = self.getString("text", "ab", ascii=False)
        assert text != "\ud83d\ude00"


class BigInt(SymbolicTest):
    def runTest(self):
        number = self.getInt("number", 0, 2**100, -(2**100))
        assert number != -(2**99) - 1


class Escapes(SymbolicTest):
    def runTest(self):
        data = self.getBytes("data", bytes(3))
        assert data != b"\x1b[\xff", "\x1b[2J\r\n"
