"""Symbolic tests for chef-x86.

In the engine a test's inputs are symbolic. On any other Python they are their defaults, or the
values of a recorded test during replay.
"""

import sys

from chef._errors import AssumptionError, UsageError
from chef._test import SymbolicTest
from chef._twins import symbolize
from chef._values import assume, concretize, is_symbolic, upper_bound

__all__ = [
    "AssumptionError",
    "DifferenceTest",
    "FunctionTest",
    "SymbolicTest",
    "UsageError",
    "assume",
    "concretize",
    "is_symbolic",
    "symbolize",
    "upper_bound",
]

# The wheel installs this package as `chef_x86`. A script that says so must get this same copy.
sys.modules.setdefault("chef_x86", sys.modules[__name__])

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chef import light as light
    from chef import symbex as symbex
    from chef._difference import DifferenceTest
    from chef._functions import FunctionTest
else:

    def __getattr__(name: str) -> object:
        """These are loaded only for the scripts that use them."""
        if name in ("FunctionTest", "DifferenceTest"):
            module = "chef._functions" if name == "FunctionTest" else "chef._difference"
            return getattr(__import__(module, fromlist=[name]), name)
        if name not in ("light", "symbex"):
            raise AttributeError(f"module 'chef' has no attribute {name!r}")
        return __import__(f"{__name__}.{name}", fromlist=[name])
