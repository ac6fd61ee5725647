"""Holds printed explanations against the real functions, with none of chef-x86's code.

Reads JSON: a list of tests, each with its `test`, `inputs` and `explanation`. Every input of a
small domain that meets the explanation must run the same bytecode as the test's own input. Prints
how many did.
"""

import itertools
import json
import math
import re
import sys

import mylib


def texts(alphabet, *lengths):
    return ["".join(text) for n in lengths for text in itertools.product(alphabet, repeat=n)]


EDGES = [sign * (2**bits + step) for sign in (1, -1) for bits in (29, 30) for step in (-1, 0, 1)]
INTS = [*range(-8, 40), 100, -350, 334, 2**31 - 1, -(2**31), *EDGES]
FLOATS = [
    0.0,
    -0.0,
    0.25,
    0.2,
    -1.0,
    1.5,
    math.nextafter(1.5, 2),
    1e308,
    math.inf,
    -math.inf,
    math.nan,
]
WIDE = [
    sign * n + step for sign in (1, -1) for n in (0, 2**64, 2**70, 10**25) for step in (-1, 0, 1)
]
DOMAINS = {
    "Check": (mylib.check, texts("a@", 5), INTS),
    "Request": (mylib.request, texts("GETPOSU abfg0'\n", 4)),
    "Arithmetic": (mylib.arithmetic, INTS, INTS),
    "Octet": (mylib.octet, texts("0123456789a ", 3)),
    "Countdown": (mylib.countdown, range(-100, 101)),
    "Measure": (mylib.measure, FLOATS, FLOATS, [False, True]),
    "Greet": (mylib.greet, texts("a!é\u03e8\u03e9\u0435\u0436\u044f\u0450\U0001f600", 2)),
    "Spaces": (mylib.spaces, texts("a ", 2, 3)),
    "Wide": (mylib.wide, WIDE),
    "Special": (mylib.special, [*FLOATS, 2.5]),
}

CLASSES = {"digits": "[0-9]", "a digit": "[0-9]", "ASCII": r"[\x00-\x7f]"}
SLICE = r"(\w+(?:\[[\d:]+\])?)"
CLASS = rf'(\[(?:\\.|[^]\\])*\]|"(?:\\.|[^"\\])*"|{"|".join(CLASSES)})'
VERBS = {
    "is not all": "not all",
    "is not": "not all",
    "is all": "all",
    "is": "all",
    "has no": "not any",
    "has some": "any",
    "not in": "not all",
    "in": "all",
}


def phrase(match):
    text, verb, members = match.groups()
    if members.startswith('"'):
        return f"{VERBS[verb]}(c == {members} for c in {text})"
    return f"{VERBS[verb]}(re.match({CLASSES.get(members, members)!r}, c) for c in {text})"


def condition_of(explanation):
    rows = explanation.split("\n\n")[1].splitlines()
    cells = [re.fullmatch(r"(?:\s*\S+:\d+ {3,}\S.*?)? {3,}(\S.*)", row) for row in rows]
    text = ", ".join(cell[1].rstrip(",") for cell in cells if cell)
    text = re.sub(rf"{SLICE} ({'|'.join(VERBS)}) {CLASS}", phrase, text)
    return compile(f"all([{text}])", "<explanation>", "eval")


def meets(condition, names, values):
    words = {"re": re, "isnan": math.isnan, "inf": math.inf, "true": True, "false": False}
    words |= {"isinf": math.isinf, "signbit": lambda x: math.copysign(1, x) < 0}
    try:
        return eval(condition, words | dict(zip(names, values, strict=True)))
    except (IndexError, ValueError):
        return False


def path_of(function, values):
    path = []

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        path.append((event, frame.f_lasti))
        return trace

    sys.settrace(trace)
    try:
        function(*values)
    except mylib.Rejected:
        pass
    finally:
        sys.settrace(None)
    return path


def main():
    count = 0
    for test in json.load(sys.stdin):
        function, *domains = DOMAINS[test["test"]]
        names, condition = list(test["inputs"]), condition_of(test["explanation"])
        own = [
            float.fromhex(value["float"]) if isinstance(value, dict) else value
            for value in test["inputs"].values()
        ]
        assert meets(condition, names, own), test["explanation"]
        path = path_of(function, own)
        for values in itertools.product(*domains):
            if meets(condition, names, values):
                assert path_of(function, values) == path, f"{values}\n{test['explanation']}"
                count += 1
    print(count)


main()
