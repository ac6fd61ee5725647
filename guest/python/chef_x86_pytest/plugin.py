"""The hooks. Every pytest run loads this, so all else is imported at the first symbolic test."""

from __future__ import annotations

import pytest

_HOMES = ("chef._test", "chef_x86._test")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chef", "symbolic tests (chef-x86)")
    group.addoption(
        "--chef",
        action="store_true",
        help="explore each symbolic test, and store its findings and new tests beside its file",
    )
    group.addoption("--chef-no-store", action="store_true", help="with --chef: store nothing")
    for name, metavar, text in (
        ("time", "SECONDS", "how long to explore each test, such as 10, 90s or 5m"),
        ("binary", "FILE", "the chef-x86 command, if it is neither beside Python nor on PATH"),
        ("args", "WORDS", "further options for chef-x86, such as '--jobs 1 --max-paths 500'"),
        ("timeout", "SECONDS", "how long a stored crash or hang may run (default: 5)"),
    ):
        group.addoption(f"--chef-{name}", metavar=metavar, help=text)
        parser.addini(f"chef_{name}", text)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[pytest.Collector] | None:
    # Unlike isinstance, this asks nothing of a lazy proxy that the module has imported.
    if not issubclass(type(obj), type) or not isinstance(obj, type):
        return None
    if not any(it.__name__ == "SymbolicTest" and it.__module__ in _HOMES for it in obj.__mro__):
        return None
    from .items import collect

    return collect(collector, name, obj)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """A test that passes may have been explored in part only, so say how far each one got."""
    if not terminalreporter.config.getoption("--chef"):
        return
    lines = [
        f"{report.nodeid.removesuffix('::explore')}: {value}"
        for reports in terminalreporter.stats.values()
        for report in reports
        if getattr(report, "when", None) == "call"
        for key, value in report.user_properties
        if key == "chef_summary"
    ]
    terminalreporter.section("chef-x86")
    terminalreporter.line("\n".join(sorted(lines)) or "No symbolic test was explored.")
