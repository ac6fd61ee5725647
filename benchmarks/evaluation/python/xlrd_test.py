"""xlrd: opens a workbook of 20 bytes."""

import xlrd
from documented import COMMON

from chef import SymbolicTest


class XlrdTest(SymbolicTest):
    expected = (*COMMON, xlrd.XLRDError)

    def runTest(self) -> None:
        xlrd.open_workbook(file_contents=self.getBytes("file", bytes(20)))
