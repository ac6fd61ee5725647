"""A solution to each of `more_puzzles.py`.

They are kept apart, since Hypothesis tries the constants of every module that its target loads.
"""

WITNESS = {
    "leap_century": 1600,
    "ordinal_date": 738945,
    "dotted_quad": 0x0A141E28,
    "file_mode": 0o104751,
    "thousands": -9876543,
    "reduced_fraction": 2556,
    "square_root": 3037000499,
    "uuid_text": 0x12345678_1234_4678_9234_567812345678,
    "wide_division": 10**25 + 7,
    "absorbed_one": 1e16,
    "negative_zero": -0.0,
    "two_decimals": 12.375,
    "hue": 0.7,
    "spread": 41.5,
    "phase": 2.0,
    "half_precision": 3.140625,
    "duration": 86400.25,
    "inflate": b"K\xce\x00\x00",
    "adler": b"\x9a\x01\xfe\x33\x07",
    "unmarshal": b"\xa9\x01\xe9\x39\x05\x00\x00",
    "pickle_opcodes": b"M\x39\x05\x85.",
    "quoted_printable": b"caf=E9=\n!",
    "xml_attribute": b'<a b="1"/>',
    "heap_order": bytes([90, 17, 200, 45, 133, 71]),
    "growing_case": "\u00df\ufb01",
    "other_digits": "\u0664\u0662",
    "composed_hangul": "\u1112\u1161\u11ab",
    "punycode": "b\u00fccher",
    "quoted_markup": "\U0001f373<",
    "template": "$\u00e9 ${k}",
}
