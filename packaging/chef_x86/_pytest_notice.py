"""A pytest plugin that says when the name `chef` is taken."""

from __future__ import annotations

from chef_x86._other_chef import other_chef, place_of


def pytest_report_header() -> list[str]:
    other = other_chef()
    if other is None:
        return []
    return [
        f"chef-x86: `import chef` gives another package here, {place_of(other)}; "
        "in symbolic tests, write `from chef_x86 import SymbolicTest`"
    ]
