"""Symbolic tests for chef-x86.

In the engine a test's inputs are symbolic. On any other Python they are their defaults, or the
values of a recorded test during replay.
"""

from chef._errors import AssumptionError, UsageError
from chef._test import SymbolicTest
from chef._values import assume, concretize, is_symbolic, symbolize, upper_bound

__all__ = [
    "AssumptionError",
    "SymbolicTest",
    "UsageError",
    "assume",
    "concretize",
    "is_symbolic",
    "symbolize",
    "upper_bound",
]
