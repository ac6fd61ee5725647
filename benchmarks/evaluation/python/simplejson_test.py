"""simplejson: decodes 15 characters. Its C module is not built, so the Python decoder runs."""

import simplejson
from documented import COMMON

from chef import SymbolicTest


class SimplejsonTest(SymbolicTest):
    expected = (*COMMON, simplejson.JSONDecodeError)

    def runTest(self) -> None:
        simplejson.loads(self.getString("text", "\0" * 15))
