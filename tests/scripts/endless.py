"""Far more paths than any run has time for, and a finding on the first."""

import shlex

from chef import SymbolicTest


class Endless(SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        text = self.getString("text", "\0" * 24)
        assert text != "\0" * 24
        shlex.split(text)
