"""The original Chef's test library."""

from __future__ import annotations

from chef import _backend
from chef._inputs import misuse
from chef._test import SymbolicTest, requested

__all__ = ["SymbolicTest", "runFromArgs"]


def runFromArgs(
    symbolic_test: type[SymbolicTest], arg_list: object = None, **test_args: object
) -> None:
    """Make `symbolic_test(**test_args)` a test of this script; outside chef-x86, run it now.

    `arg_list` is ignored, since chef-x86's command line says whether to explore or to replay.
    """
    if not (isinstance(symbolic_test, type) and issubclass(symbolic_test, SymbolicTest)):
        misuse(f"runFromArgs needs a subclass of SymbolicTest, not {symbolic_test!r}")
    if isinstance(_backend.current, _backend.Driver):
        if requested.setdefault(symbolic_test, test_args) is not test_args:
            misuse(f"runFromArgs is given {symbolic_test.__name__} twice; make a subclass")
        return
    test = symbolic_test(**test_args)
    test.setUp()
    try:
        test.runTest()
    except BaseException as error:
        expected = test.expected
        if not isinstance(error, tuple(expected) if isinstance(expected, list) else expected):
            raise
