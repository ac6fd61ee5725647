"""The Chef paper's second example.

    chef-x86 --interp python-symbex --script examples/average.py

Reading the code gives one high-level path: it has no branch, and the sum of two 32-bit integers
cannot overflow a float. The interpreter branches on the signs and sizes of its arbitrary-precision
integers, so there are many low-level paths.
"""

from chef import SymbolicTest


def average(x: int, y: int) -> float:
    return (x + y) / 2


class AverageTest(SymbolicTest):
    def runTest(self) -> None:
        average(self.getInt("x", 0), self.getInt("y", 0))
