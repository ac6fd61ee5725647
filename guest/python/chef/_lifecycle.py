"""The start and the end of a path, for test classes and for scripts that are one test."""

from __future__ import annotations

import gc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from chef._backend import Driver


def start_paths(driver: Driver) -> None:
    driver.on_early_input = None
    # A collection would write to every object from set-up, and so copy its page on each path.
    gc.freeze()
    driver.start()


def failure_of(error: BaseException) -> BaseException | None:
    """The error, unless it is a successful `sys.exit`."""
    if isinstance(error, SystemExit):
        code = error.code
        if code is None or (isinstance(code, int) and code == 0):
            return None
    return error
