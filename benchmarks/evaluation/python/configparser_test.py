"""configparser: reads a file of 10 characters and lists its options."""

import configparser

from documented import COMMON

from chef import SymbolicTest


class ConfigParserTest(SymbolicTest):
    expected = (*COMMON, configparser.Error)

    def runTest(self) -> None:
        parser = configparser.ConfigParser()
        parser.read_string(self.getString("text", "\0" * 10))
        for section in parser.sections():
            parser.options(section)
