"""The standard library reads JSON in C, and has the same reader in Python to fall back on.

chef-x86 diff json_twins:in_python json_twins:in_c --path examples --max-size 8 --ascii
"""

import json
import json.decoder
import json.scanner
from typing import Any

_decoder: Any = json.JSONDecoder()
_decoder.parse_string = vars(json.decoder)["py_scanstring"]
_decoder.scan_once = vars(json.scanner)["py_make_scanner"](_decoder)


def in_python(text: str) -> object:
    return _decoder.decode(text)


def in_c(text: str) -> object:
    return json.JSONDecoder().decode(text)
