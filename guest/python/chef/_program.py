"""Runs an unmodified script as `__main__`, in the surroundings that `--auto` and `--sym-*` give it.

The engine and replay serve those as files, and reading one makes it an input. So nothing is read
before the script asks for it, and all that comes earlier is start-up, which every path shares.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys

from chef import _surroundings
from chef._errors import explain
from chef._test import SymbolicTest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import NoReturn

    from chef._backend import Driver


def run(driver: Driver, path: str, name: str, mode: str) -> NoReturn:
    code = _compile(driver, path)
    module = type(sys)("__main__")
    vars(module).update(__file__=path, __cached__=None, __builtins__=sys.modules["builtins"])
    sys.modules["__chef_main__"], sys.modules["__main__"] = sys.modules["__main__"], module
    driver.begin_script()
    if not driver.begin_test(name):
        driver.close()
    gc.freeze()
    # The engine starts its paths by itself, at the first input.
    if mode != "explore":
        driver.start()
    _surroundings.enter(path)

    status = 0
    try:
        exec(code, vars(module))
    except SystemExit as request:
        status = _status_of(request.code)
    except BaseException as error:
        driver.finish(error, ())
    if any(_is_test_class(value) for value in vars(module).values()):
        driver.fail(
            f"{os.path.basename(path)} has a SymbolicTest, "
            "but --auto and --sym-* run a script as a program"
        )
    if "threading" in sys.modules:
        getattr(sys.modules["threading"], "_shutdown", tuple)()
    atexit._run_exitfuncs()
    if status != 0:
        os._exit(status)
    driver.finish(None, ())


def _compile(driver: Driver, path: str) -> CodeType:
    try:
        with open(path, "rb") as stream:
            return compile(stream.read(), path, "exec", dont_inherit=True)
    except Exception as error:
        driver.fail(explain(f"loading {os.path.basename(path)}", error))


def _status_of(code: object) -> int:
    if code is None:
        return 0
    return code & 0xFF if isinstance(code, int) else 1


def _is_test_class(value: object) -> bool:
    return type(value) is type and issubclass(value, SymbolicTest) and value is not SymbolicTest
