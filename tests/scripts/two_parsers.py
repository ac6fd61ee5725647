"""Two tests whose paths take a second worker's start-up time to exhaust."""

import shlex
from html.parser import HTMLParser

from chef import SymbolicTest


class Shell(SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        shlex.split(self.getString("line", "\0" * 6))


class Html(SymbolicTest):
    expected = (AssertionError,)

    def runTest(self):
        HTMLParser().feed(self.getString("page", "\0" * 4))
