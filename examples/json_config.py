"""A loader that trusts the shape of its JSON. The parsing is CPython's C extension, `_json`.

    chef-x86 --interp python-symbex --script examples/json_config.py --time 10

Malformed text raises the documented ValueError. Well-formed text of another shape does not.
"""

import json

from chef import SymbolicTest


def load_port(text: str) -> int:
    """Raises ValueError unless the text is a valid configuration."""
    config = json.loads(text)
    port = config.get("p", 80)
    if not 0 < port < 65536:
        raise ValueError("the port is out of range")
    return int(port)


class ConfigTest(SymbolicTest):
    expected = (ValueError,)

    def runTest(self) -> None:
        load_port(self.getString("text", "\0" * 8))
