"""512 paths that take some seconds in all, so that a run can be disturbed in the middle."""

from chef import SymbolicTest


class Slow(SymbolicTest):
    def runTest(self):
        ones = 0
        for byte in self.getBytes("bits", bytes(9)):
            if byte & 1:
                ones += 1
        sum(range(200_000))
        assert ones < 9
