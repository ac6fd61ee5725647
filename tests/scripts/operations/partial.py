"""The cells that have a limit. Each goal is one that is found in spite of it."""

import math
import unicodedata

from cells import make_tests

BIG = 987654321987654321987654321

GOALS = {
    "int": {
        "Arithmetic": lambda n: divmod(n, 1000) == (-2, 709) and n**3 == -2151685171,
    },
    "Big int": {
        "Arithmetic": lambda n: divmod((n << 3) + BIG, 10**9 + 7) == (10**18, 9),
        "Formatting": lambda n: f"{n:#_X}" == "-0X1_2345_6789_ABCD_EF01_2345",
    },
    "float": {
        "Arithmetic": lambda x: x * 1.5 + 1 == 7.75,
        "Conversions": lambda x: math.floor(x) == 4242 and int(x + 0.5) == 4243,
        "Formatting": lambda x: 1 < x < 100 and f"{x:.1f}" == "42.5",
        "Hashing, keys": lambda x: {0.375: True}.get(x),
    },
    "str": {"Hashing, keys": lambda s: {"key": "a", "kez": "b"}.get(s) == "b" and s in {s, "x"}},
    "Unicode": {
        "Methods": lambda s: s.upper() == "ДSS" and s.isalpha(),
        "Conversions": lambda s: int(s) == 42 and s.encode("shift_jis") == b"\x82S\x82Q",
        "Hashing, keys": lambda s: {"да": "a", "😀!": "b"}.get(s) == "b" and s in {s, "x"},
        "Native modules": lambda s: (
            unicodedata.category(s[0]) == "Zp" and unicodedata.normalize("NFD", s[1]) == "e\u0301"
        ),
    },
    "bytes": {"Hashing, keys": lambda b: {b"\xff\0a": True}.get(b) and b in {b, b"x"}},
}

globals().update(make_tests(GOALS))
