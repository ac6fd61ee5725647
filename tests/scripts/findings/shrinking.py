"""Tests whose defaults fail, and are far from the shortest and plainest input that does."""

from chef import SymbolicTest, symbolize


class Text(SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0\x7f<\x01\x02>\x1b\0", max_size=8, min_size=3)
        self.assume(text[0] != "a")
        if "<" in text and text.find(">") > text.find("<") + 1:
            raise KeyError(len(text))


class Scalars(SymbolicTest):
    def runTest(self):
        values = (
            self.getInt("bounded", -4000, -17, -5000),
            self.getInt("big", 1 << 200, 1 << 300, 0),
            self.getFloat("real", 1234.5678e100),
            self.getBool("flag", True),
            self.getBytes("data", b"\xfe\0\0\x01", max_size=4),
            self.getString("wide", "\0\U0010ffff", ascii=False),
        )
        assert not (values[1] > 10**30 and values[2] > 2.5 and values[4] and values[5][1] > "\xff")


class Nested(SymbolicTest):
    def runTest(self):
        value = symbolize([(77, "\0\0"), {"key": -3.25, "none": None}], "value")
        assert value[0][0] < 12


class OtherLine(SymbolicTest):
    def runTest(self):
        number = self.getInt("number", 900)
        if number < 100:
            raise IndexError
        raise IndexError


class Expected(SymbolicTest):
    expected = (LookupError,)

    def runTest(self):
        documented = self.getInt("number", 900) < 50
        raise type("Error", (LookupError if documented else Exception,), {})


class OnDemand(SymbolicTest):
    def runTest(self):
        if self.getInt("x.kind", 1, 1, 0):
            items = [self.getInt(f"x[{at}]", 9) for at in range(3)]
        else:
            items = [self.getBytes("other", b"\0")]
        raise TypeError(items)


class MayHang(SymbolicTest):
    def runTest(self):
        number = self.getInt("number", 40)
        while number == 0:
            pass
        raise OverflowError


class Crash(SymbolicTest):
    def setUp(self):
        import os

        self.abort = os.abort

    def runTest(self):
        if self.getInt("number", 900) < 30:
            self.abort()
        self.abort()
