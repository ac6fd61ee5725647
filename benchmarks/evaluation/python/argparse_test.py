"""argparse: two arguments' names and a command line of two words, 3 characters each."""

import argparse
import importlib

from documented import COMMON

from chef import SymbolicTest


class ArgparseTest(SymbolicTest):
    expected = (*COMMON, argparse.ArgumentError, SystemExit)

    def setUp(self) -> None:
        # argparse imports these on first use, which would be once on every path.
        for module in ("locale", "shutil", "textwrap"):
            importlib.import_module(module)

    def runTest(self) -> None:
        parser = argparse.ArgumentParser()
        for name in ("first_name", "second_name"):
            parser.add_argument(self.getString(name, "\0" * 3))
        parser.parse_args([self.getString(name, "\0" * 3) for name in ("first", "second")])
