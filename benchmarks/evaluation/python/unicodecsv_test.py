"""unicodecsv: reads every row of a UTF-8 file of 5 bytes."""

import io

import unicodecsv
from documented import COMMON

from chef import SymbolicTest


class UnicodecsvTest(SymbolicTest):
    expected = (*COMMON, unicodecsv.Error)

    def runTest(self) -> None:
        file = io.BytesIO(self.getBytes("file", bytes(5)))
        list(unicodecsv.reader(file, encoding="utf-8"))
