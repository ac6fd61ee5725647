"""A property test: unquoting must undo quoting. A plain script is one test.

    chef-x86 --interp python-symbex --script examples/round_trip.py

`unquote` replaces in the wrong order, so it mistakes an escaped backslash before an "n" for a
line break.
"""

import chef


def quote(text: str) -> str:
    return text.replace("\\", "\\\\").replace("\n", "\\n")


def unquote(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\\\", "\\")


text = chef.symbolize("abc", "text")
assert unquote(quote(text)) == text, "the round trip changes the text"
