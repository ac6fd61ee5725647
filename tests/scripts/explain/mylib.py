"""Functions to explain. `explained.py` gives them their inputs."""

import math

limit = 100


class Rejected(Exception):
    pass


def check(email, n):
    at = email.find("@")
    if at < 0:
        raise Rejected("no @")
    if n * 3 > limit:
        return "large"
    return "small"


def request(s):
    if s.startswith("GET"):
        return 0 if "a" <= s[3] <= "f" else 1
    if s in {"PUT ", "POST"}:
        return 2
    if s[1:4].isdigit():
        return 3
    if "ab" in s:
        return 4
    raise Rejected(f"bad request {s[0]!r}")


def arithmetic(a, b):
    if a + b > 10:
        return 1 if a % 7 == 3 else 2
    if b & 4:
        return 3
    if -5 <= a < 20:
        return 4
    return 5 if 3 * a - 2 * b == 1000 else 6


def octet(s):
    if not s.isdigit():
        return 0
    return 1 if int(s) > 255 else 2


def countdown(n):
    steps = 0
    while n > 0 and steps < 4:
        n -= 2
        steps += 1
    return steps


def measure(x, y, strict):
    if math.isnan(x):
        return 0
    if x * 2 > 3:
        return 1 if strict else 2
    return 3 if x + y < 0.25 else 4


def greet(s):
    if s == "é!":
        return 1
    if ord(s[0]) > 1000:
        return 2
    return 3 if "ж" <= s[1] <= "я" else 4


def spaces(s):
    count = 0
    for c in s:
        if c == " ":
            count += 1
    return count


def wide(n):
    if n > 2**70:
        return 1
    return 2 if n == -(10**25) else 3


def special(x):
    if x != x:
        return 0
    if x == 2.5:
        return 1
    if abs(x) > 1.7976931348623157e308:
        return 2
    return 3 if x == 0 and math.copysign(1, x) < 0 else 4
