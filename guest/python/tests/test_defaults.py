"""The package on an ordinary Python, where inputs are their defaults."""

import subprocess
import sys
import unittest
from typing import Any

import chef
from tests.support import LIBRARY


class Defaults(unittest.TestCase):
    test = chef.SymbolicTest()

    def test_inputs_are_their_defaults(self) -> None:
        self.assertEqual(self.test.getString("s", "ab", max_size=4), "ab")
        self.assertEqual(self.test.getString("s", "é", ascii=False), "é")
        self.assertEqual(self.test.getBytes("b", b"\xff", min_size=0), b"\xff")
        self.assertEqual(self.test.getInt("n", -3), -3)
        self.assertEqual(self.test.getInt("n", -(2**127), 2**127 - 1, -(2**127)), -(2**127))
        self.assertEqual(chef.symbolize(2**40), 2**40)
        self.assertEqual(repr(self.test.getFloat("x", 1)), "1.0")
        self.assertIs(self.test.getBool("b", True), True)

    def test_values_are_concrete(self) -> None:
        cycle: list[object] = [{"key": (1, b"x")}]
        cycle.append(cycle)
        self.assertIs(chef.concretize(cycle), cycle)
        self.assertFalse(chef.is_symbolic(cycle))
        self.assertEqual(chef.upper_bound(-(2**80)), -(2**80))

    def test_a_failed_assumption_raises(self) -> None:
        chef.assume([0])
        with self.assertRaises(chef.AssumptionError):
            self.test.assume("")

    def test_misuse_names_the_cause_and_the_caller(self) -> None:
        test: Any = self.test
        cases: list[tuple[Any, tuple[object, ...], str]] = [
            (test.getString, ("s", "é"), "not ASCII; pass ascii=False"),
            (test.getString, ("s", b"x"), "must be str, not bytes"),
            (test.getString, ("", "x"), "name must be printable"),
            (test.getString, ("s", "abc", 2), "length 3, outside min_size=0 and max_size=2"),
            (test.getString, ("s", "a", 4, 2), "length 1, outside min_size=2 and max_size=4"),
            (test.getBytes, ("b", b"", 1, -1), "min_size of 'b' is negative"),
            (test.getBytes, ("b", b"", 10**9), "the limit is 65536"),
            (test.getInt, ("n", 2**31), "max_value=2147483647"),
            (test.getInt, ("n", 5, 0, 9), "max_value comes before min_value"),
            (test.getInt, ("n", 0, 1.5), "must be int or None, not float"),
            (test.getInt, ("n", 0, 2**8191), "8192 signed bits"),
            (test.getInt, ("n", 10**5000), "8192 signed bits"),
            (test.getInt, ("n", 2**40, None, 2**40), "not given is that of 32 signed bits"),
            (test.getString, ("s", "abc", 2, 4), "bounds of 's' are reversed: min_size=4 is above"),
            (test.getString, ("s", "a", None, 2), "max_size is the default's length"),
            (test.getFloat, ("x", "1"), "the default of 'x' must be float, not str"),
            (test.getFloat, ("x", 10**400), "too large for a float"),
            (test.getBool, ("b", 1), "the default of 'b' must be bool, not int"),
            (chef.upper_bound, ("1",), "needs an int"),
            (chef.symbolize, (None,), "cannot make value symbolic: None"),
        ]
        for function, arguments, cause in cases:
            pattern = rf"test_defaults\.py:\d+: .*{cause}"
            with self.subTest(cause), self.assertRaisesRegex(chef.UsageError, pattern):
                function(*arguments)

    def test_exploration_imports_little(self) -> None:
        program = (
            "import os, sys; before = set(sys.modules); import chef._main;"
            "print(*sorted(m for m in set(sys.modules) - before if not m.startswith('chef')))"
        )
        command = [sys.executable, "-BS", "-c", program]
        imported = subprocess.check_output(command, cwd=LIBRARY, text=True).split()
        self.assertEqual(imported, ["__future__", "gc"])
