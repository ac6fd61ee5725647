"""What the patches compute for symbolic values, against concrete answers or plain arithmetic.

An exhausted run with no finding shows that the two agree on every input.
"""

import array
import codecs
import copy
import datetime
import io
import re
import sys
import unicodedata
from xml.parsers import expat

from chef import SymbolicTest, assume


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


class Newlines(SymbolicTest):
    def runTest(self):
        translates = self.getBool("translates", False)
        text = self.getString("text", "abcd") + ("", "\u0d0a")[self.getBool("wide", False)]
        decoder = io.IncrementalNewlineDecoder(None, translates)
        result = decoder.decode(text[:2]) + decoder.decode(text[2:], True)
        assert result == (text.replace("\r\n", "\n").replace("\r", "\n") if translates else text)
        single = text.replace("\r\n", ".")
        seen = ("\r",) * ("\r" in single) + ("\n",) * ("\n" in single)
        seen += ("\r\n",) * ("\r\n" in text)
        assert decoder.newlines == (seen[0] if len(seen) == 1 else seen or None)


def escape_one_byte(error):
    return chr(0xDC00 + error.object[error.start]), error.start + 1


codecs.register_error("escape_one_byte", escape_one_byte)


class Escapes(SymbolicTest):
    """Another handler's name takes the same bytes through CPython's own decoder."""

    def runTest(self):
        if self.getBool("long", False):
            data = self.getBytes("data", b"abcd")
            assume(data[0] >= 0xF0)
            assume(data[1] >= 0x80)
        else:
            data = self.getBytes("data", b"abc", 3, 1)
        is_final = self.getBool("final", False)
        text, consumed = codecs.utf_8_decode(data, "surrogateescape", is_final)
        expected, expected_count = codecs.utf_8_decode(data, "escape_one_byte", is_final)
        assert text == expected
        assert text.isascii() == expected.isascii()
        assert consumed == expected_count


class Translation(SymbolicTest):
    def runTest(self):
        text = self.getString("text", "\0\0", ascii=False)
        mapping = {9: 32, 97: "b", 98: 97}
        changes = {"\t": " ", "a": "b", "b": "a"}
        expected = "".join(changes.get(character, character) for character in text)
        assert text.translate(mapping) == expected
        assert text.translate(mapping).isascii() == text.isascii()
        letter = text[0]
        if letter == "a":
            assert letter.translate(mapping) is chr(98)
        assert (text.expandtabs(1) == text) == ("\t" not in text)


class PaddedNumerals(SymbolicTest):
    def runTest(self):
        hour, micros = self.getInt("hour", 0, 23, 0), self.getInt("micros", 1, 250, 1)
        text = datetime.time(hour, 7, 0, micros).isoformat()
        assert text == f"{hour // 10}{hour % 10}:07:00.{str(1_000_000 + micros)[1:]}"


class Composition(SymbolicTest):
    def setUp(self):
        self.letters = "@AEcz{"
        self.composed = [unicodedata.normalize("NFC", f"{each}\u0301") for each in self.letters]

    def runTest(self):
        letter = self.getString("letter", "A")
        assume(letter in self.letters)
        result = unicodedata.normalize("NFC", f"{letter}\u0301")
        assert result == self.composed[self.letters.index(letter)]


class XmlNames(SymbolicTest):
    def runTest(self):
        name = self.getBytes("name", b"a")
        assume(name in (b"a", b"b", b"c"))
        parser = expat.ParserCreate(namespace_separator=" ")
        document = b'<r xmlns:p="u" xmlns:q="u" p:ab="" p:b="" q:' + name + b'=""/>'
        try:
            parser.Parse(document, True)
        except expat.ExpatError:
            assert name == b"b"
        else:
            assert name != b"b"
