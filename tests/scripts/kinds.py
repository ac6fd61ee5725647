"""Each kind of input. Each test fails for just one value."""

import math
from collections import namedtuple

import chef
from chef import SymbolicTest

Point = namedtuple("Point", "x y")


class Float(SymbolicTest):
    def runTest(self):
        number = self.getFloat("number", 1)
        assert number != 0 or math.copysign(1, number) > 0


class Bool(SymbolicTest):
    def runTest(self):
        assert self.getBool("flag", True) is True


class Huge(SymbolicTest):
    def runTest(self):
        number = self.getInt("number", 0, 2**300, -(2**299) - 1)
        assert number > -(2**299) - 1


class Nested(SymbolicTest):
    def runTest(self):
        chef.symbolize((), "v")
        value = chef.symbolize([Point(2**40, "é"), {(1, b"k"): False, "s": None}, [], 0.5], "v")
        self.log([chef.is_symbolic(part) for part in value])
        assert value != [Point(-(2**63), "\ud800"), {(1, b"k"): True, "s": None}, [], 3.0]
