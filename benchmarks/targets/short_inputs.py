"""Functions of a short ASCII string, small enough to run on every input.

Each one branches in bytecode on what C code has worked out, so a wrong or missing result of the
interpreter's C shows up as a missing path. `LONGER` are also tried on three characters.
"""

import base64
import binascii
import codecs
import csv
import io
import json
import re
import struct
from datetime import date
from decimal import Decimal

FUNCTIONS = {}
LONGER = ("str_split", "int_any_base", "re_groups")


def case(function):
    FUNCTIONS[function.__name__] = function
    return function


def observe(*values):
    """Take a different path for each truth of each value."""
    for value in values:
        if value:
            continue


def count_to(number):
    """Take a different path for each small number."""
    for _ in range(number):
        pass


@case
def str_find(s):
    count_to(("x" + s + "a").find("aa") + 1)
    count_to(s.rfind("/") + 1)
    observe(s[0] in s[1:], s in "needle in a haystack")
    s.index("-")


@case
def str_split(s):
    for word in s.split():
        count_to(len(word))
    count_to(len(s.split(",", 1)[0]))


@case
def str_lines(s):
    for line in s.splitlines(keepends=True):
        count_to(len(line))
    count_to(s.count("\n"))


@case
def str_strip(s):
    count_to(len(s.strip()))
    count_to(len(s.lstrip("0_")))
    observe(s.removesuffix("%") == s, s.startswith(("#", "//")), s.endswith("\\"))


@case
def str_classes(s):
    observe(s.isalpha(), s.isalnum(), s.isdigit(), s.isspace(), s.islower(), s.isupper())
    observe(s.istitle(), s.isidentifier(), s.isprintable())


@case
def str_case(s):
    observe(s.upper() == "OK", s.title() == s, s.swapcase() == "aZ", s.capitalize() == "A1")


@case
def str_order(s):
    observe(s < "m5", s[::-1] >= s, max(s) == "z", sorted(s) == list(s))


@case
def str_replace(s):
    count_to(len(s.replace("&", "&amp;").replace("p;a", "")))
    count_to(len(s.expandtabs(4)))
    observe(s.translate({97: "bb", 45: None}) == "bb")


@case
def str_repr(s):
    text = repr(s)
    count_to(len(text))
    observe(text[0] == '"', text[2] == "n", "7f" in text)


@case
def str_format(s):
    observe(("%" + s) % 7 == "07")


@case
def str_braces(s):
    observe(s.format("v") == "v")


UTF_16 = codecs.lookup("utf-16-le")


@case
def str_wide(s):
    wide = s + "\u20ac"
    observe(wide.find("=\u20ac") == 1, UTF_16.encode(wide)[0][2] == 65, wide[:2] == "id")


@case
def str_identity(s):
    one, sign, letter = 1, "-", "q"
    observe(s[0] is sign, s[0] is letter, (ord(s[1]) - 47) is one)


@case
def bytes_search(s):
    data = s.encode()
    observe(0 in data, b"\r\n" in data, data.startswith(b"P"), data.strip(b"<>") == b"")
    count_to(len(data.partition(b":")[2]))


@case
def bytes_arithmetic(s):
    a, b = s.encode()
    observe((a * 7 + b) % 13 == 5, a ^ b == 0x55, a - b > 100, a // (b - 64) == -3)


@case
def bytes_decode(s):
    text = bytes([ord(s[0]) + 128, ord(s[1]) * 2]).decode()
    observe(text == "\xe9", text > "\u0400")


@case
def bytes_hex(s):
    data = bytes.fromhex(s)
    observe(data, data == b"\xfe", data.isalpha())


@case
def bytes_mutable(s):
    cells = bytearray(8)
    cells[ord(s[0]) - 60] = ord(s[1]) * 3
    count_to(cells.find(0xFF) + 1)


@case
def bytes_base64(s):
    observe(base64.b64decode(s + "==") == b"~", binascii.a2b_qp("=" + s) == b"A")


TOKEN = re.compile(r"(?P<number>\d+)|(?P<name>[a-z_]\w*)|(?P<space>\s+)|(?P<sign>[-+*/]=?)")


@case
def re_groups(s):
    for match in TOKEN.finditer(s):
        count_to(match.lastindex)
        count_to(match.end())


LETTERS = re.compile(r"(?i)[^a-fk]\b|\bK")


@case
def re_flags(s):
    count_to(LETTERS.search(s).start())


DOUBLE = re.compile(r"(.)\1|(?<!\\)\"$")


@case
def re_back_reference(s):
    text, replaced = DOUBLE.subn("<>!", s)
    count_to(replaced + len(text))


FIELDS = re.compile(rb"[\x00-\x08;]+?|\W")


@case
def re_bytes(s):
    for part in FIELDS.split(s.encode()):
        observe(part)


WORDS = re.compile(r"<=|>>|[0-9]x|if|<|\u20ac|in|\s|=|(?:ab|cd|\0e)+")


@case
def re_alternatives(s):
    for match in WORDS.finditer(s):
        count_to(match.end())
        observe(match[0] == "in", match[0] == "cd")


@case
def int_decimal(s):
    number = int(s)
    observe(number, number < 0, number == 42, number % 7 == 3)


@case
def int_any_base(s):
    number = int(s, 0)
    observe(number, number > 9, number == -1)


@case
def int_base_36(s):
    number = int(s, 36)
    count_to(number.bit_length())
    count_to(len(str(number)))


@case
def int_large(s):
    number = (int.from_bytes(s.encode(), "big") - 5000) << 50
    observe(number < 0, number == 0, number % 1009 == 1, number >> 60 == 3)


@case
def float_parse(s):
    number = float(s)
    observe(number == 0.5, number > 50, number.is_integer())


COMMANDS = {"ls": 1, "cd": 2, "x": 3, "rm": 4, 7: 5}
CODES = {f"{letter}{digit}": digit for letter in "abcde" for digit in range(5)}


@case
def dict_look_up(s):
    count_to(COMMANDS.get(s[0], 0))
    count_to(COMMANDS[s])


@case
def dict_large(s):
    codes = dict(CODES)
    count_to(codes.pop(s))
    observe("c3" in codes, len(codes) == len(CODES))


PAIRS = {first + second: first == second for first in "0123456abc" for second in "012ac"}
PAIRS |= {"a": True, "abc": True, "\xe9a": True}
PAIRS_OF_BYTES = {key.encode(): value for key, value in PAIRS.items()}


@case
def dict_many_keys(s):
    observe(PAIRS.get(s[1]), PAIRS.get("a" + s), PAIRS_OF_BYTES.get(s[::-1].encode()))
    table = dict(PAIRS)
    del table["3c"]
    table[s] = table.get(s.lower(), 2)
    observe(table[s] == 2, len(table) == len(PAIRS), "3c" in table, "zz" in table.copy())


@case
def dict_symbolic_keys(s):
    counts = dict(CODES, a=1)
    for key in (s[0], s[1], s):
        counts[key] = counts.get(key, 0) + 1
    count_to(len(counts) - len(CODES))
    count_to(counts.pop("a"))
    del counts["c3"]
    observe(s in counts)


@case
def dict_int_keys(s):
    table = {0: 1, 8: 2, 64: 3, 97.0: 4, ord(s[0]): 5}
    count_to(table[ord(s[1])])


@case
def set_members(s):
    letters = set(s)
    observe(len(letters) == 1, letters <= set("aeiou"), letters & {"0", "x"}, s in {"no", "on"})


@case
def set_of_characters(s):
    observe(frozenset("\0?@_\x7f\xe9").issuperset(s), s[0] in ["!", s[1], "~", "!!"])
    observe(chr(ord(s[0]) * 3) in "\0?\x81\xc0\xff\u0102", s[0] in "AZ" + s[1] + "az")


@case
def set_of_ints(s):
    seen = {1, 9, 17, ord(s[0]) % 20}
    seen.remove(ord(s[1]))
    count_to(len(seen - {9}))


@case
def set_strays(s):
    names = {"ab", "b", 3, ("a", 1), s[0], (s[1], 1), frozenset(s)}
    count_to(len(names))
    names |= {str(number) for number in range(20)}
    names.discard("7")
    observe(s[0] in names, frozenset("ab") in names, ("b", 1) in names, "x" in names)


ORDERED = frozenset({"if", "in", "is", "or", "as"})


@case
def set_order(s):
    for keyword in ORDERED:
        if s == keyword:
            break
    observe(next(iter({ord(s[0]) % 8, 4})) == 4)


@case
def dict_compound_keys(s):
    table = {("k", 1): 1, (s[0], ord(s[1]) % 3): 2, b"k1": 3}
    count_to(table[("k", 1)] + table.get(s.encode(), 0))
    observe(table.popitem() and ("j", 2) in table)


@case
def hash_seen(s):
    count_to(hash(s[0]) % 5)
    observe(hash((s[1], 1)) == hash(("?", 1)))


@case
def struct_unpack(s):
    (word,), (low, high) = struct.unpack("<H", s.encode()), struct.unpack("bb", s.encode())
    observe(word == 0x4D5A, word & 0x101, low > high, struct.unpack("?x", s.encode())[0])


@case
def struct_pack(s):
    observe(struct.pack("b", ord(s[0]) * 2 - ord(s[1])) == b"\xf0")


@case
def struct_format(s):
    count_to(min(struct.calcsize(s), 9))


@case
def json_value(s):
    value = json.loads(s)
    observe(value, type(value) is list, type(value) is dict, value == "", value == -4)


@case
def json_string(s):
    text = json.loads(f'"{s}"')
    observe(len(text) == 1, text == "\n", text == '"')


@case
def json_dump(s):
    count_to(len(json.dumps({s: None})))


@case
def csv_read(s):
    for row in csv.reader([s + ",x"], strict=True, escapechar="\\", skipinitialspace=True):
        for field in row:
            count_to(len(field))


@case
def csv_write(s):
    output = io.StringIO()
    csv.writer(output).writerow([s[0], s[1]])
    count_to(len(output.getvalue()))


def number_of(s):
    """One of 16,384 numbers from zero up."""
    return ord(s[0]) << 7 | ord(s[1])


@case
def int_numerals(s):
    number = (number_of(s) - 8192) << 22
    count_to(len(hex(number)) + len(oct(number)))
    observe(f"{number:b}".endswith("101" + "0" * 22), "%#X" % number == "-0X2BC00000")  # noqa: UP031


@case
def int_bytes(s):
    number = (number_of(s) - 8192) << 20
    data = number.to_bytes(4, "big", signed=s[0] != "A")
    observe(data == b"\x80\0\0\0", data[1] == 0xF0, int.from_bytes(data, signed=True) == -1 << 20)


@case
def int_products(s):
    number = (1 << 60) - 1 - (number_of(s) << 46)
    observe((number * number) >> 118 == 2, (number * 0x3FFFFFFF) >> 88 == 1)


@case
def int_members(s):
    number = (number_of(s) - 8192) << 18
    observe(number in {-1 << 18, 1 << 30, None, "x"}, number in (0, -1 << 31, 5 << 18, 1 << 90))
    observe(number in [True, False], s + "\u20ac" in {"ab\u20ac", "ab\U000120ac", 7})


@case
def int_message(s):
    try:
        int(s.encode() if s[0] < "0" else s, 8)
    except ValueError as error:
        observe(str(error).endswith("base 8: '89'"), repr(error).endswith(": b'+-'\")"))
        observe(error.args == (str(error),), error.__reduce__()[1] == error.args)


@case
def int_plain_numeral(s):
    text = s[0] + "10" + s[1] + "7"
    observe(Decimal(text) == Decimal("110.7"))
    observe(int(text) == -1037)


@case
def date_text(s):
    text = date(number_of(s), 2, 29).isoformat()
    observe(text == "0404-02-29", text.startswith("20"), text[3] == "6")


@case
def wide_case(s):
    character = chr(number_of(s))
    for text in (character.upper(), character.casefold()):
        count_to(len(text))
        observe(text.isascii(), text in ("\u0414", "\xff", "SS"))


@case
def wide_repr(s):
    text = repr(chr(number_of(s) * 8 + 7) + '"')
    count_to(len(text))
    observe(text.isascii(), text == "'\\u2067\"'", text == "'\U0001f607\"'", text[1] == "\xe7")


WORD_CHARACTER = re.compile(r"\w")


@case
def wide_classes(s):
    character = chr(number_of(s))
    observe(character.isalnum(), (character + "a").isalnum(), WORD_CHARACTER.match(character))
    observe(character.isdigit(), character.isalpha(), character.isspace())


@case
def bytes_case(s):
    data = bytes([ord(s[0]) * 2 + 1, ord(s[1])])
    observe(data.title() == data, data.swapcase() == data, data.title() == b"Ab")
    observe(data.swapcase() == b"\xe1Z", data.title() == b"\xe1Z")


@case
def bytes_plain_base64(s):
    data = base64.b64decode("Y2" + s)
    count_to(len(data))
    observe(data == b"che", data == b"ch")
