"""It passes only if it gets exactly its defaults, and then raises them as text."""

import struct

from chef import SymbolicTest, symbex, symbolize

TEXT = '"\'\'\'"""]]>&<\\\n\r\0\x1b[2J\x7f\x85\u202e\u2028\ufffe\ud83d\ude00\U0001f600{x}#'
VALUES = {
    "text": TEXT,
    "class": bytes(range(256)),
    'a "b" \']]>': -(1 << 4000),
    "floats": [float("nan"), float("-nan"), -0.0, float("-inf"), 5e-324, 1e22],
    "nested": {"k\0": (1,), 2: [None, True, ()]},
}


def exactly(value):
    if isinstance(value, list) and isinstance(value[0], float):
        return struct.pack(f"{len(value)}d", *value)
    return ascii(value)


class Documented(Exception):
    pass


class Finding(SymbolicTest):
    error = type("Odd\"']]>\n", (LookupError,), {})

    def runTest(self):
        for name, value in VALUES.items():
            if exactly(symbex.concrete(symbolize(value, name))) != exactly(value):
                return
        exec(compile("raise error", "odd\"'<&\n\u202e.py", "exec"), {"error": self.error(TEXT)})


class Expected(Finding):
    error = Documented
    expected = (Documented,)


Finding.__name__ = "Fi\"nd'ing]]>\u202e<"
