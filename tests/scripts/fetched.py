"""Who makes CPython write a message that quotes the input. Needs `fetch_error.so`."""

import ctypes

from chef import SymbolicTest


class Fetched(SymbolicTest):
    def setUp(self):
        self.parse = ctypes.PyDLL("./fetch_error.so").parse
        self.parse.argtypes, self.parse.restype = [ctypes.py_object], ctypes.py_object

    def runTest(self):
        text = "z" + self.getString("text", "a")
        message = self.parse(text)
        assert type(message) is str
        assert message == f"invalid literal for int() with base 10: {text!r}"


class Caught(SymbolicTest):
    def runTest(self):
        text = "z" + self.getString("text", "aaaaaa")
        try:
            sum(int(part) for part in [text])
        except ValueError:
            return
