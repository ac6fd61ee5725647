"""Uses each standard C module, and prints what they give."""

import _csv
import _datetime
import _decimal
import _json
import _sre
import _struct
import binascii
import pyexpat
import re
import sys
import unicodedata
import zlib

print("_sre", _sre.MAGIC, re.sub(r"(?i)(\w+)@(\w+?)\.org\b", r"\2:\1", "Zoë@Example.ORG, a@b.orgs"))

print(
    "_json", _json.scanstring(r'"a\u00e9\ud83d\ude00\n"', 1), _json.encode_basestring_ascii("€\t")
)

packed = _struct.pack(">hQd3se", -2, 2**63 + 5, 0.1, b"abc", 1.5)
print("_struct", packed, _struct.unpack("<hQd3se", packed))

print("_csv", list(_csv.reader(['a,"b,""c""",', "1;2, 3"])))

print(
    "binascii", binascii.b2a_base64(packed), binascii.crc_hqx(packed, 0), binascii.a2b_hex("c0de")
)

text = b" ".join(b"%d" % (n * n % 97) for n in range(3000))
squeezed = zlib.compress(text, 9)
print("zlib", zlib.crc32(squeezed), zlib.adler32(text), zlib.decompress(squeezed) == text)

moment = _datetime.datetime.fromisoformat("2024-02-28T23:59:59.5+05:30")
later = moment + _datetime.timedelta(days=1.25)
print("_datetime", later.astimezone(_datetime.UTC), later.isocalendar(), later.strftime("%a %j"))

number = _decimal.Decimal("2.665")
print("_decimal", number.sqrt(), number.ln(), number**-7, round(number, 2), float(number / 7))

events = []
parser = pyexpat.ParserCreate()
parser.StartElementHandler = lambda *event: events.append(event)
parser.CharacterDataHandler = events.append
parser.Parse('<a x="1&amp;2"><b>caf&#233;</b></a>', True)
print("pyexpat", events)

print("unicodedata", unicodedata.name("ß"), ascii(unicodedata.normalize("NFKD", "ﬁ한Å")))

print("to standard error", file=sys.stderr)
sys.exit(7)
