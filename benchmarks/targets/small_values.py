"""Functions of ints, booleans, bytes, strings of several lengths and containers, for brute force.

A case has a function, a way to get its arguments from a test, and all that those can be.
Those are iterators, so that the engine does not have to build them.
"""

import base64
import bisect
import calendar
import codecs
import heapq
import math
import posixpath
import struct
from itertools import product

CASES = {}

BOOLS = (False, True)
BYTES = [bytes([byte]) for byte in range(256)]
ASCII = [chr(point) for point in range(128)]


def case(inputs, *domains):
    def register(function):
        CASES[function.__name__] = (function, inputs, domains)
        return function

    return register


def ints(*bounds):
    def inputs(test):
        return [test.getInt("n", low, high, low) for low, high in bounds]

    return case(inputs, *(range(low, high + 1) for low, high in bounds))


def around(centre):
    return ints((centre - 40, centre + 40))


def strings(alphabet, low, high):
    def inputs(test):
        get = test.getBytes if alphabet is BYTES else test.getString
        return [get("s", alphabet[0] * high, high, low)]

    sizes = range(low, high + 1)
    empty = alphabet[0][:0]
    return case(inputs, (empty.join(s) for size in sizes for s in product(alphabet, repeat=size)))


def outcome_of(*conditions):
    """One path for each combination of truth values."""
    return [1 if condition else 0 for condition in conditions]


@ints((-300, 300))
def floor_division(n):
    return outcome_of(n // 7 == -3, n % 5 == 4, 100 // n > 9)


@ints((-20, 20), (-20, 20))
def two_ints(a, b):
    return outcome_of(a * b == -36, divmod(a, b)[1] > 2, a & b == 4, math.gcd(a, 6) == 3)


@ints((-5, 70))
def shifts(n):
    return outcome_of(1 << n > 2**31, 2**40 >> n == 1)


@ints((-10, 10))
def index(n):
    return outcome_of("abcabd"[n] == "b", [3, 1, 4][n:] == [4])


@ints((1895, 2005), (0, 13))
def month_length(year, month):
    return outcome_of(calendar.isleap(year), calendar.mdays[month] == 30)


@ints((0, 4), (0, 4), (0, 4))
def heap(*items):
    items = list(items)
    heapq.heapify(items)
    return outcome_of(items[0] == items[2], bisect.bisect(sorted(items), 2) == 1)


@ints((-200, 300))
def packed(n):
    return outcome_of(struct.pack("b", n) == b"\x80", str(n).endswith("7"))


@around(2**30)
def second_digit(n):
    return outcome_of(n.bit_length() == 31, n % 16 == 3, n - 2**30 == -40)


@around(-(2**63))
def least_word(n):
    return outcome_of(n % 16 == 3, n + 2**63 == 40, struct.pack("q", n))


@around(2**150)
def sixth_digit(n):
    return outcome_of(n.bit_length() == 151, n & 15 == 3, n - 2**150 in (-40, 40))


@around(-(2**150))
def sixth_digit_negative(n):
    return outcome_of(n.bit_length() == 151, n & 15 == 3, n + 2**150 in (-40, 0, 40))


@case(lambda test: [test.getBool("b", b) for b in (True, False, True)], BOOLS, BOOLS, BOOLS)
def booleans(a, b, c):
    return outcome_of(a is b, a + b + c == 2, str(c) == "True", {True: 1}[a ^ c])


@case(lambda test: [test.getBool("b", False), test.getInt("n", 0, 9, -9)], BOOLS, range(-9, 10))
def bool_and_int(flag, n):
    return outcome_of(flag == n, n * flag < -4)


@strings(BYTES, 0, 2)
def utf8(data):
    return outcome_of(len(data.decode()) == 1, data.isascii())


@strings(BYTES, 0, 2)
def utf16(data):
    return outcome_of(data == codecs.BOM_UTF16_BE, data.decode("utf-16-le") > "\xff")


@strings(BYTES, 1, 2)
def big_endian(data):
    number = int.from_bytes(data, "big", signed=True)
    return outcome_of(number < -200, number == 77, data.strip() == b"")


@strings(BYTES, 0, 2)
def base16(data):
    return outcome_of(base64.b16decode(data) == b"\xa7")


@strings(ASCII, 0, 2)
def normal_path(text):
    return outcome_of(posixpath.normpath(text) == ".")


@strings(ASCII, 0, 2)
def numeral(text):
    return outcome_of(int(text) > 41)


def two_sizes(test):
    return [test.getString("a", "", 1), test.getString("b", "x", 1)]


@case(two_sizes, ["", *ASCII], ["", *ASCII])
def two_lengths(a, b):
    return outcome_of(a < b, a in b, (a + b).isdigit())


@case(lambda test: [test.getString("c", "a", ascii=False)], map(chr, range(0x110000)))
def code_point(c):
    size = len(c.encode())
    return [size == 1 or size == 2 or size == 3, c == "\xff" or c == "\U0010ffff"]


def nested_input(test):
    from chef import symbolize  # Brute force runs without the package.

    value = symbolize({"on": False, 7: [(b"\0", None), [], 0]}, "v")
    test.assume(-2 <= value[7][2] <= 2)
    return [value]


NESTED = product(BOOLS, BYTES, range(-2, 3))


@case(nested_input, ({"on": on, 7: [(data, None), [], n]} for on, data, n in NESTED))
def nested(value):
    (data, _), _, n = value[7]
    return outcome_of(value["on"] and data.isdigit(), data[0] + n == 256, data[n])
