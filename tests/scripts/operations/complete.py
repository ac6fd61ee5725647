"""The cells whose test is exhausted. Each goal is true of few inputs, and not of the default."""

import array
import binascii
import json
import marshal
import operator
import pickle
import re
import struct
import zlib
from dataclasses import astuple, replace
from datetime import date
from decimal import Decimal
from itertools import accumulate, compress

from cells import Point, make_tests, raised, through_file, thrown

BIG = 987654321987654321987654321
WORD = re.compile(r"[k-m]\d[^\w\s]")

GOALS = {
    "int": {
        "Comparison": lambda n: -48151625 < n < -48151622 and n != -48151624,
        "Indexing, slicing": lambda n: "abcdefgh"[n - 9000 : 7] == "efg" and range(10**6)[n] > 0,
        "Methods": lambda n: n.to_bytes(4, "big", signed=True) == b"\xfe\xdc\xba\x98",
        "Conversions": lambda n: chr(n) == "\U0001f600" and Decimal(n) == 128512,
        "Formatting": lambda n: str(n) == "-48151623" and f"{n:x}" == "-2debc47",
        "Hashing, keys": lambda n: n in {-90210, 5} and {-90210: "a", 5: "b"}[n] == "a",
        "Sorting": lambda n: sorted([31338, n, 31336])[1:] == [31337, 31338],
        "Iteration": lambda n: list(range(n, 7003)[:4]) == [7001, 7002],
        "Exceptions": lambda n: isinstance(raised(lambda: 1 // (n + 777)), ZeroDivisionError),
        "Files": lambda n: through_file(hex(n)) == "0xbeef12",
        "Native modules": lambda n: date(n >> 4, n & 15, 9).isoformat() == "1989-11-09",
    },
    "Big int": {
        "Comparison": lambda n: BIG < n < BIG + 2,
        "Indexing, slicing": lambda n: range(BIG, 2 * BIG)[n] == 2 * BIG - 7,
        "Methods": lambda n: n.to_bytes(12, "big") == b"twelve bytes",
        "Conversions": lambda n: int.from_bytes(n.to_bytes(11, "little")) == BIG >> 8,
        "Hashing, keys": lambda n: {BIG: "a", -BIG: "b"}.get(n) == "b",
        "Sorting": lambda n: sorted([BIG + 1, n, BIG - 1])[1] == BIG,
        "Iteration": lambda n: next(iter(range(n, BIG + 1))) == BIG,
        "Exceptions": lambda n: thrown(n) == -BIG,
        "Files": lambda n: through_file(n.to_bytes(12, "little")) == b"twelve bytes",
        "Native modules": lambda n: marshal.loads(marshal.dumps(n)) == BIG,
    },
    "float": {
        "Comparison": lambda x: 2.5 < x < 2.500001,
        "Methods": lambda x: x.conjugate() == 1e15 + 0.5 and not x.is_integer(),
        "Sorting": lambda x: sorted([0.75, x, 0.25]) == [0.25, 0.625, 0.75],
        "Iteration": lambda x: max(each for each in (x, -x)) == 6.02e23,
        "Exceptions": lambda x: isinstance(raised(lambda: 1 / (x - 2.5)), ZeroDivisionError),
        "Files": lambda x: struct.unpack("d", through_file(struct.pack("d", x))) == (-273.15,),
        "Native modules": lambda x: array.array("d", [x]).tobytes() == b"8 bytes!",
    },
    "bool": {
        "Arithmetic": lambda bits: sum(bit << place for place, bit in enumerate(bits)) == 21,
        "Comparison": lambda bits: bits[0] > bits[1] < bits[2] == bits[3] != bits[4],
        "Indexing, slicing": lambda bits: "".join("ab"[bit] for bit in bits) == "babba",
        "Methods": lambda bits: b"".join(bit.to_bytes() for bit in bits) == b"\1\0\0\1\1",
        "Conversions": lambda bits: list(map(float, bits)) == [0.0, 1.0, 1.0, 0.0, 1.0],
        "Formatting": lambda bits: "{}{}{}{:d}{:d}".format(*bits) == "TrueFalseTrue01",
        "Hashing, keys": lambda bits: {(1, 0, 1, 1, 0): True}.get(tuple(bits)),
        "Sorting": lambda bits: sorted(range(5), key=bits.__getitem__) == [1, 4, 0, 2, 3],
        "Iteration": lambda bits: "".join(compress("chefs", bits)) == "hes",
        "Exceptions": lambda bits: not raised(lambda: [1 / bit for bit in bits]),
        "Files": lambda bits: through_file(bytes(bits)) == b"\0\1\0\1\1",
        "Native modules": lambda bits: struct.pack("5?", *bits) == b"\1\1\0\1\0",
    },
    "str": {
        "Arithmetic": lambda s: s * 2 + "!" == "hahhah!",
        "Comparison": lambda s: "cat" < s < "cav",
        "Indexing, slicing": lambda s: s[::-1][1:] == "ox" and s[-1] == "b",
        "Methods": lambda s: s.upper().partition("=") == ("K", "=", "V"),
        "Conversions": lambda s: int(s, 16) == -0xBE and s.encode() == b"-Be",
        "Formatting": lambda s: f"{s!r:>8}" == "  'a\\tb'",
        "Sorting": lambda s: sorted(s) == ["a", "c", "t"] and s[0] == "c",
        "Iteration": lambda s: [ord(each) - 1 for each in s] == [72, 65, 76],
        "Exceptions": lambda s: str(raised(lambda: int(s))).endswith(": '4x2'"),
        "Files": lambda s: through_file(s).splitlines() == ["a", "b"],
        "Native modules": lambda s: WORD.fullmatch(s) and zlib.crc32(s.encode()) == CHECKSUM,
    },
    "Unicode": {
        "Arithmetic": lambda s: s * 2 + "é" == "€😀€😀é",
        "Comparison": lambda s: "日曜" < s < "日曞",
        "Indexing, slicing": lambda s: s[::-1][0] == "😀" and s[:1] == "é",
        "Formatting": lambda s: f"{s!r} {s!a}" == "'д\\u200b' '\\u0434\\u200b'",
        "Sorting": lambda s: sorted(s) == ["é", "😀"],
        "Iteration": lambda s: [ord(each) for each in s] == [0xD800, 0x10FFFF],
        "Exceptions": lambda s: raised(lambda: s.encode("latin-1")).start == 1 and s[0] == "ÿ",
        "Files": lambda s: through_file(s) == "€😀",
    },
    "bytes": {
        "Arithmetic": lambda b: b * 2 + b"!" == b"\xff\0a\xff\0a!",
        "Comparison": lambda b: b"\x80ab" < b < b"\x80ad",
        "Indexing, slicing": lambda b: b[0] + b[2] == 509 and memoryview(b)[1:2] == b"x",
        "Methods": lambda b: bytearray(b).upper().split(b"\xff") == [b"A", b"B"],
        "Conversions": lambda b: b.decode() == "€" and int.from_bytes(b) == 0xE282AC,
        "Formatting": lambda b: b"<%b>" % b == b"<\xfe\n'>" and repr(b) == 'b"\\xfe\\n\'"',
        "Sorting": lambda b: sorted(b) == [7, 99, 200],
        "Iteration": lambda b: list(accumulate(b)) == [200, 300, 555],
        "Exceptions": lambda b: raised(b.decode).reason.startswith("unexpected") and b[0] == 0xF4,
        "Files": lambda b: through_file(b) == b"\xde\xad\n",
        "Native modules": lambda b: binascii.b2a_base64(b) == b"Chef\n",
    },
    "list, tuple": {
        "Arithmetic": lambda xs: xs[:1] * 2 + list(xs[1] * 2) == [7, 7, -80, 900, -80, 900],
        "Comparison": lambda xs: [4242, (-7, 10)] < xs < [4242, (-7, 12)],
        "Indexing, slicing": lambda xs: xs[1][::-1][xs[0]] == 31337 and xs[0] == -2,
        "Methods": lambda xs: xs[1].count(90210) == 2 and xs.index(-5) == 0,
        "Conversions": lambda xs: dict(xs[1:]) == {-1234: 5678} and bytes(xs[:1]) == b"\xfe",
        "Formatting": lambda xs: "{:x} {[1]:#o}".format(*xs) == "-beef 0o755",
        "Hashing, keys": lambda xs: {(77, (-1000, 2**30)): True}.get(tuple(xs)),
        "Sorting": lambda xs: sorted([xs[0], *xs[1]]) == [-400, 50, 6000],
        "Iteration": lambda xs: [-each for each in reversed(xs[1])] == [1001, -2002],
        "Exceptions": lambda xs: raised(lambda: xs[xs[0]]) and thrown(xs[1]) == (-404, 500),
        "Files": lambda xs: marshal.loads(through_file(marshal.dumps(xs))) == [7, (-80, 900)],
        "Native modules": lambda xs: array.array("i", xs[1]).tobytes() == b"chef-x86",
    },
    "dict": {
        "Arithmetic": lambda d: {"id": 1, "new": 2} | d == {"id": -777, "new": 2, "tag": "ok"},
        "Comparison": lambda d: d == {"tag": "ok", "id": 48151623},
        "Indexing, slicing": lambda d: d[d["tag"]] == 90210,
        "Methods": lambda d: d.setdefault(d.pop("tag"), 0) == -31337,
        "Conversions": lambda d: list(d.items()) == [("id", 4242), ("tag", "ok")],
        "Formatting": lambda d: "{tag}-{id:04x}".format_map(d) == "ok-0bee",
        "Hashing, keys": lambda d: {v: k for k, v in d.items()}.keys() == {-4242, "ok"},
        "Sorting": lambda d: sorted({d["tag"]: 0, **d}) == ["id", "ok", "tag"],
        "Iteration": lambda d: [value * 2 for value in d.values()] == [-8484, "okok"],
        "Exceptions": lambda d: raised(lambda: d[d["id"]]).args == (-404,),
        "Files": lambda d: pickle.loads(through_file(pickle.dumps(d))) == {"id": 9999, "tag": "ok"},
        "Native modules": lambda d: d["id"] == -42 and json.dumps(d).endswith('"\\n!"}'),
    },
    "Class": {
        "Arithmetic": lambda p: p + p + Point(1, 2) == Point(9001, 44444),
        "Comparison": lambda p: Point(4242, 776) < p < Point(4242, 778),
        "Indexing, slicing": lambda p: p[::-1] == (1234, 56789),
        "Methods": lambda p: replace(p, x=p.x + 31337).is_diagonal,
        "Conversions": lambda p: operator.index(p) == 0xCAFEF00D,
        "Formatting": lambda p: repr(p) == "Point(x=4815, y=16234)",
        "Hashing, keys": lambda p: {Point(4815, 1623): True}.get(p),
        "Sorting": lambda p: sorted([Point(777, 12), p, Point(777, 10)])[1] == Point(777, 11),
        "Iteration": lambda p: list(accumulate(p)) == [60000, 111111],
        "Exceptions": lambda p: astuple(thrown(p)) == (404, 50000),
        "Files": lambda p: pickle.loads(through_file(pickle.dumps(p))) == Point(9999, 300),
        "Native modules": lambda p: struct.pack(">I", p) == b"chef",
    },
}
CHECKSUM = zlib.crc32(b"l7#")

globals().update(make_tests(GOALS))
