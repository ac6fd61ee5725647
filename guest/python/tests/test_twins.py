"""`symbolize` on containers, on an ordinary Python and in replay."""

import enum
import re
import unittest
from collections import OrderedDict, namedtuple
from typing import Any

import chef
from tests.support import ReplayCase, run_test

Point = namedtuple("Point", "x y")
Colour = enum.IntEnum("Colour", "RED")


class Defaults(unittest.TestCase):
    def test_a_twin_is_an_equal_copy(self) -> None:
        value = [{(1, "k"): Point(1.5, b"x"), Colour.RED: None}, (), [], {}, bytearray(1), True]
        twin = chef.symbolize(value)
        self.assertEqual(repr(twin), repr(value))
        self.assertIsNot(twin[0], value[0])

    def test_what_occurs_twice_has_two_twins(self) -> None:
        first, second = chef.symbolize([[0]] * 2)
        self.assertIsNot(first, second)

    def test_a_refusal_names_the_path_and_the_cause(self) -> None:
        cycle: list[Any] = [[]]
        cycle[0].append(cycle)
        deep: Any = []
        wide: Any = []
        for _ in range(32):
            deep = [deep]
        for _ in range(30):
            wide = [wide, wide]
        cases: list[tuple[object, str, str]] = [
            ([0, {"k": (1, {2})}], "v[1]['k'][1]", "not set"),
            ({"k": OrderedDict()}, "v['k']", "OrderedDict is a subclass of dict"),
            ([Colour.RED], "v[0]", "Colour is a subclass of int"),
            ([{(1, 2j): 0}], "v[0]", "each key must be"),
            ([2**8191], "v[0]", "8192 signed bits"),
            (cycle, "v[0][0]", "it is v, which holds it"),
            (deep, "v" + "[0]" * 32, "inside 32 containers"),
            (wide, "v", "more than 65536 parts"),
        ]
        for value, path, cause in cases:
            pattern = rf"test_twins\.py:\d+: cannot make {re.escape(path)} symbolic: .*{cause}"
            with self.subTest(cause), self.assertRaisesRegex(chef.UsageError, pattern):
                chef.symbolize(value, "v")


class Replay(ReplayCase):
    source = run_test("raise Exception(chef.symbolize([(0.0,), {'k': False, 2: None}, 0], 'v'))")

    @staticmethod
    def value(key: str = "k", last: object = -7) -> list[object]:
        return [{"tuple": [{"float": "-0x1.8p+1"}]}, {"dict": [[key, True], [2, None]]}, last]

    def test_a_container_is_one_input(self) -> None:
        self.write(self.source, {"v": self.value()}, {"v": self.value(last={"int": "-7"})})
        self.assertEqual(self.outcomes("message"), ["[(-3.0,), {'k': True, 2: None}, -7]"] * 2)

    def test_another_shape_does_not_fit(self) -> None:
        fitting = self.value()
        values = [self.value(key="j"), self.value(last=True), self.value(last=2**31), fitting[:2]]
        values += [[*fitting, 0], [[{"float": "nan"}], *fitting[1:]]]
        self.write(self.source, *({"v": value} for value in values), {"v": 1}, {})
        self.assertEqual(self.outcomes("kind"), ["assumption"] * 8)

    def test_a_crashed_path_may_lack_it(self) -> None:
        self.write(self.source, {}, outcome={"kind": "crash"})
        self.assertEqual(self.outcomes("message"), ["[(0.0,), {'k': False, 2: None}, 0]"])

    def test_floats_are_exact(self) -> None:
        body = "import struct\nraise Exception(struct.pack('>d', self.getFloat('x', 0)).hex())"
        bits = {"-nan": "fff8", "nan": "7ff8", "-inf": "fff0", "-0x0p+0": "8000"}
        bits["0x0.0000000000001p-1022"] = "0" * 15 + "1"
        self.write(run_test(body), *({"x": {"float": text}} for text in bits))
        self.assertEqual(self.outcomes("message"), [text.ljust(16, "0") for text in bits.values()])
