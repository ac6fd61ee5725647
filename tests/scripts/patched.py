"""What the patches compute for symbolic values, against concrete answers or plain arithmetic.

An exhausted run with no finding shows that the two agree on every input.
"""

import array
import copy
import re
import sys

from chef import SymbolicTest


def check_facts(every):
    """The patches take it that a case mapping keeps to its plane, and that digits are numeric."""
    basic, others = every[:0x10000], every[0x10000:]
    for recase in (str.upper, str.lower, str.casefold, str.title):
        assert not re.search("[^\0-\uffff]", recase(basic.replace("", " ")))
        assert not re.search("[\0-\uffff]", recase(others.replace("", " "))[1::2])
    for is_digit in (str.isdigit, str.isdecimal):
        assert "".join(filter(is_digit, every)).isnumeric()


class Spaces(SymbolicTest):
    def setUp(self):
        code_points = array.array("I", range(sys.maxunicode + 1))
        every = code_points.tobytes().decode("utf-32-le", "surrogatepass")
        check_facts(every)
        self.spaces = set(filter(str.isspace, every))
        self.breaks = {line[-1] for line in every.splitlines(keepends=True)[:-1]}

    def runTest(self):
        character = self.getString("character", "\0", ascii=False)
        assert character.isspace() == (character in self.spaces)
        assert len(f"{character}.".splitlines()) == 1 + (character in self.breaks)


class Numerals(SymbolicTest):
    def runTest(self):
        number = self.getInt("number", 0, 2**64, 0)
        text = f"{number:x}"
        assert number >> 4 * len(text) == 0
        assert text[0] != "0" or text == "0"
        for place, numeral in enumerate(reversed(text)):
            assert numeral == "0123456789abcdef"[number >> 4 * place & 15]


class Bytes(SymbolicTest):
    def runTest(self):
        size = (1, 4, 8)[self.getInt("size", 0, 2, 0)]
        signed = self.getBool("signed", False)
        number = self.getInt("number", 0, 2**70, -(2**70))
        least = -(256**size) // 2 if signed else 0
        try:
            data = number.to_bytes(size, "little", signed=signed)
        except OverflowError:
            assert not least <= number < least + 256**size
        else:
            assert least <= number < least + 256**size
            assert int.from_bytes(data[::-1], "big", signed=signed) == number


class Members(SymbolicTest):
    def runTest(self):
        members = (0, -5, 5, 2**30, -(2**30), 2**30 + 5, 2**65, None, "5")
        number = self.getInt("number", 0, 2**70, -(2**70))
        assert (number in members) == any(number == member for member in members)


class Messages(SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0\0")
        message = f"invalid literal for int() with base 10: {text!r}"
        looks = (
            lambda error: str(error) == message,
            lambda error: repr(error) == f"ValueError({message!r})",
            lambda error: error.args == (message,) and type(error.args[0]) is str,
            lambda error: copy.copy(error).args == (message,),
        )
        for look in looks:
            try:
                int(text)
            except ValueError as error:
                assert look(error)
