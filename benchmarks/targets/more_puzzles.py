"""Functions that are true of a rare integer, float, byte string or Unicode text.

`WITNESS` proves that each can be solved. A tool learns only its type and its size: a length, or
the least of 32, 64 and 128 signed bits that holds it. The search starts from zeros.
"""

import binascii
import bisect
import calendar
import cmath
import codecs
import colorsys
import datetime
import fnmatch
import fractions
import heapq
import html
import ipaddress
import marshal
import math
import pickletools
import quopri
import shlex
import stat
import statistics
import string
import struct
import textwrap
import unicodedata
import urllib.parse
import uuid
import xml.parsers.expat
import zlib

WITNESS = {}


def puzzle(witness):
    def register(function):
        WITNESS[function.__name__] = witness
        return function

    return register


# Integers


@puzzle(1600)
def leap_century(n):
    is_leap_century = calendar.isleap(n) and n % 100 == 0
    return 1500 < n < 2000 and is_leap_century and calendar.weekday(n, 1, 1) == 5


@puzzle(738945)
def ordinal_date(n):
    return datetime.date.fromordinal(n).isoformat() == "2024-02-29"


@puzzle(0x0A141E28)
def dotted_quad(n):
    return str(ipaddress.IPv4Address(n)) == "10.20.30.40"


@puzzle(0o104751)
def file_mode(n):
    return stat.filemode(n) == "-rwsr-x--x"


@puzzle(-9876543)
def thousands(n):
    return f"{n:,}" == "-9,876,543"


@puzzle(2556)
def reduced_fraction(n):
    return fractions.Fraction(n, 4068) == fractions.Fraction(71, 113)


@puzzle(3037000499)
def square_root(n):
    return math.isqrt(n) == 55108 and n % 10007 == 3037000499 % 10007


@puzzle(0x12345678_1234_4678_9234_567812345678)
def uuid_text(n):
    return str(uuid.UUID(int=n)) == "12345678-1234-4678-9234-567812345678"


@puzzle(10**25 + 7)
def wide_division(n):
    return divmod(n, 10**12) == (10**13, 7)


# Floats


@puzzle(1e16)
def absorbed_one(x):
    return x + 1 == x and 0 < x < 2e16 and x % 10 == 0


@puzzle(-0.0)
def negative_zero(x):
    return x == 0 and math.atan2(x, -1) < 0


@puzzle(12.375)
def two_decimals(x):
    return f"{x:.2f}" == "12.38" and x.as_integer_ratio()[1] == 8


@puzzle(0.7)
def hue(x):
    return [round(255 * part) for part in colorsys.hsv_to_rgb(x, 1, 1)] == [51, 0, 255]


@puzzle(41.5)
def spread(x):
    return 517.0 < statistics.fmean([(x - m) ** 2 for m in (10, 20, 30)]) < 529.0 and x > 20


@puzzle(2.0)
def phase(x):
    return math.isclose(cmath.phase(complex(1, x)), 1.1071487, abs_tol=1e-6)


@puzzle(3.140625)
def half_precision(x):
    return struct.pack(">e", x) == b"BH"


@puzzle(86400.25)
def duration(x):
    return str(datetime.timedelta(seconds=x)) == "1 day, 0:00:00.250000"


# Bytes


@puzzle(b"K\xce\x00\x00")
def inflate(b):
    return zlib.decompress(b, -15) == b"ch"


@puzzle(b"\x9a\x01\xfe\x33\x07")
def adler(b):
    return zlib.adler32(b) == 0x067201D4 and binascii.crc_hqx(b[:2], 0) == 0xE701


@puzzle(b"\xa9\x01\xe9\x39\x05\x00\x00")
def unmarshal(b):
    return b[0] & 0x7F == ord(")") and b[1] < 3 and marshal.loads(b) == (1337,)


@puzzle(b"M\x39\x05\x85.")
def pickle_opcodes(b):
    found = [(opcode.name, argument) for opcode, argument, _ in pickletools.genops(b)]
    return found == [("BININT2", 1337), ("TUPLE1", None), ("STOP", None)]


@puzzle(b"caf=E9=\n!")
def quoted_printable(b):
    return quopri.decodestring(b) == b"caf\xe9!"


@puzzle(b'<a b="1"/>')
def xml_attribute(b):
    seen = []
    parser = xml.parsers.expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: seen.append((name, attributes))
    parser.Parse(b, True)
    return seen == [("a", {"b": "1"})]


@puzzle(bytes([90, 17, 200, 45, 133, 71]))
def heap_order(b):
    heap = list(b)
    heapq.heapify(heap)
    return heap == [17, 45, 71, 90, 133, 200] and bisect.bisect(sorted(b), b[0]) == 4


# Unicode


@puzzle("\u00df\ufb01")
def growing_case(s):
    return s.upper() == "SSFI"


@puzzle("\u0664\u0662")
def other_digits(s):
    return not any(c.isascii() for c in s) and int(s) == 42


@puzzle("\u1112\u1161\u11ab")
def composed_hangul(s):
    return unicodedata.normalize("NFC", s) == "\ud55c"


@puzzle("b\u00fccher")
def punycode(s):
    return codecs.encode(s, "punycode") == b"bcher-kva"


@puzzle("\U0001f373<")
def quoted_markup(s):
    return urllib.parse.quote(html.escape(s)) == "%F0%9F%8D%B3%26lt%3B"


@puzzle("$\u00e9 ${k}")
def template(s):
    text = string.Template(s).safe_substitute(k="v w")
    lines = textwrap.wrap(text, 4)
    return len(lines) == 2 and fnmatch.fnmatchcase(shlex.quote(lines[0]), "'$[\u00e0-\u00ff] v'")
