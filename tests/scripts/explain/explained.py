import mylib

from chef import SymbolicTest


class _Test(SymbolicTest):
    expected = (mylib.Rejected,)


class Check(_Test):
    def runTest(self):
        mylib.check(self.getString("email", "ab@cd"), self.getInt("n", 50))


class Request(_Test):
    def runTest(self):
        mylib.request(self.getString("s", "\0" * 4))


class Arithmetic(_Test):
    def runTest(self):
        a = self.getInt("a", 0)
        b = self.getInt("b", 0)
        mylib.arithmetic(a, b)


class Octet(_Test):
    def runTest(self):
        mylib.octet(self.getString("s", "\0" * 3))


class Countdown(_Test):
    def runTest(self):
        mylib.countdown(self.getInt("n", 0, 100, -100))


class Measure(_Test):
    def runTest(self):
        mylib.measure(
            self.getFloat("x", 0.0), self.getFloat("y", 0.0), self.getBool("strict", False)
        )


class Greet(_Test):
    def runTest(self):
        mylib.greet(self.getString("s", "ab", ascii=False))


class Spaces(_Test):
    def runTest(self):
        mylib.spaces(self.getString("s", "abc", 3, 2))


class Wide(_Test):
    def runTest(self):
        mylib.wide(self.getInt("n", 0, 2**100, -(2**100)))


class Special(_Test):
    def runTest(self):
        mylib.special(self.getFloat("x", 1.0))
