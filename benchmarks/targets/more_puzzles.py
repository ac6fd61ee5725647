"""Functions that are true of a rare integer, float, byte string or Unicode text.

`more_witnesses.py` has a solution to each. A tool learns only its type and its size: a length, or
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

# Integers


def leap_century(n):
    is_leap_century = calendar.isleap(n) and n % 100 == 0
    return 1500 < n < 2000 and is_leap_century and calendar.weekday(n, 1, 1) == 5


def ordinal_date(n):
    return datetime.date.fromordinal(n).isoformat() == "2024-02-29"


def dotted_quad(n):
    return str(ipaddress.IPv4Address(n)) == "10.20.30.40"


def file_mode(n):
    return stat.filemode(n) == "-rwsr-x--x"


def thousands(n):
    return f"{n:,}" == "-9,876,543"


def reduced_fraction(n):
    return fractions.Fraction(n, 4068) == fractions.Fraction(71, 113)


def square_root(n):
    return math.isqrt(n) == 55108 and n % 10007 == 3037000499 % 10007


def uuid_text(n):
    return str(uuid.UUID(int=n)) == "12345678-1234-4678-9234-567812345678"


def wide_division(n):
    return divmod(n, 10**12) == (10**13, 7)


# Floats


def absorbed_one(x):
    return x + 1 == x and 0 < x < 2e16 and x % 10 == 0


def negative_zero(x):
    return x == 0 and math.atan2(x, -1) < 0


def two_decimals(x):
    return f"{x:.2f}" == "12.38" and x.as_integer_ratio()[1] == 8


def hue(x):
    return [round(255 * part) for part in colorsys.hsv_to_rgb(x, 1, 1)] == [51, 0, 255]


def spread(x):
    return 517.0 < statistics.fmean([(x - m) ** 2 for m in (10, 20, 30)]) < 529.0 and x > 20


def phase(x):
    return math.isclose(cmath.phase(complex(1, x)), 1.1071487, abs_tol=1e-6)


def half_precision(x):
    return struct.pack(">e", x) == b"BH"


def duration(x):
    return str(datetime.timedelta(seconds=x)) == "1 day, 0:00:00.250000"


# Bytes


def inflate(b):
    return zlib.decompress(b, -15) == b"ch"


def adler(b):
    return zlib.adler32(b) == 0x067201D4 and binascii.crc_hqx(b[:2], 0) == 0xE701


def unmarshal(b):
    return b[0] & 0x7F == ord(")") and b[1] < 3 and marshal.loads(b) == (1337,)


def pickle_opcodes(b):
    found = [(opcode.name, argument) for opcode, argument, _ in pickletools.genops(b)]
    return found == [("BININT2", 1337), ("TUPLE1", None), ("STOP", None)]


def quoted_printable(b):
    return quopri.decodestring(b) == b"caf\xe9!"


def xml_attribute(b):
    seen = []
    parser = xml.parsers.expat.ParserCreate()
    parser.StartElementHandler = lambda name, attributes: seen.append((name, attributes))
    parser.Parse(b, True)
    return seen == [("a", {"b": "1"})]


def heap_order(b):
    heap = list(b)
    heapq.heapify(heap)
    return heap == [17, 45, 71, 90, 133, 200] and bisect.bisect(sorted(b), b[0]) == 4


# Unicode


def growing_case(s):
    return s.upper() == "SSFI"


def other_digits(s):
    return not any(c.isascii() for c in s) and int(s) == 42


def composed_hangul(s):
    return unicodedata.normalize("NFC", s) == "\ud55c"


def punycode(s):
    return codecs.encode(s, "punycode") == b"bcher-kva"


def quoted_markup(s):
    return urllib.parse.quote(html.escape(s)) == "%F0%9F%8D%B3%26lt%3B"


def template(s):
    text = string.Template(s).safe_substitute(k="v w")
    lines = textwrap.wrap(text, 4)
    return len(lines) == 2 and fnmatch.fnmatchcase(shlex.quote(lines[0]), "'$[\u00e0-\u00ff] v'")
