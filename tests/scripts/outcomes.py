"""One input for each way that a test can end."""

import os
import signal
import sys

from chef import SymbolicTest


class Outcomes(SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        choice = self.getInt("choice", 0, 7, 0)
        if choice == 1:
            raise ValueError("documented")
        if choice == 2:
            self.log("about to fail")
            raise KeyError("undocumented")
        if choice == 3:
            os.abort()
        if choice == 4:
            os.kill(os.getpid(), signal.SIGSEGV)
        while choice == 5:
            pass
        if choice == 6:
            os._exit(9)
        if choice == 7:
            sys.exit(0)
