"""Runs the tests of a script under a driver.

Exploration and replay share all of this, so a test sees the same modules and the same stack in
both.
"""

from __future__ import annotations

import builtins
import os
import sys

from chef import _backend
from chef._errors import explain
from chef._inputs import misuse
from chef._lifecycle import failure_of, start_paths
from chef._script import Script
from chef._test import requested

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

    from chef._backend import Driver
    from chef._test import SymbolicTest

# The flags of generator, coroutine and async generator functions.
_SUSPENDS = 0x20 | 0x80 | 0x200


def run(driver: Driver, script: str, module_paths: list[str]) -> NoReturn:
    _backend.current = driver
    path = os.path.realpath(script)
    _imitate_python(driver, path, module_paths)
    name = os.path.splitext(os.path.basename(script))[0]
    if mode := os.environ.pop("CHEF_PROGRAM", None):
        from chef import _program

        _program.run(driver, path, name, mode)
    loader = Script(driver, path, name)
    driver.begin_script()
    for test_class in loader.load():
        narrower = test_class._narrower_part()
        if driver.begin_test(test_class.__name__):
            _run_test(driver, test_class)
        # The engine shares its work evenly between the two, and takes them for one test.
        if narrower and driver.searches and driver.begin_test(test_class.__name__):
            for attribute, value in narrower.items():
                setattr(test_class, attribute, value)
            _run_test(driver, test_class)
    driver.close()


def _imitate_python(driver: Driver, path: str, module_paths: list[str]) -> None:
    """Give the script what `python script.py` would, short of the cost of `site`."""
    for folder in module_paths:
        if not os.path.exists(folder):
            driver.fail(f"the module path {folder} does not exist")
    sys.argv = [path]
    vars(builtins).update(exit=sys.exit, quit=sys.exit)
    # Installed packages, and all that follows them, come after the standard library.
    early = next((i for i, it in enumerate(module_paths) if _is_site(it)), len(module_paths))
    for folder in module_paths[early:]:
        if _is_site(folder):
            _add_site(os.path.realpath(folder))
        elif os.path.realpath(folder) not in sys.path:
            sys.path.append(os.path.realpath(folder))
    sys.path[:0] = [os.path.dirname(path), *map(os.path.realpath, module_paths[:early])]


def _is_site(folder: str) -> bool:
    return os.path.basename(folder.rstrip("/")) in ("site-packages", "dist-packages")


def _add_site(folder: str) -> None:
    """Add the folder and obey its `.pth` files. Under `-S`, importing `site` does nothing else."""
    import site

    prefix = folder.rsplit("/", 3)[0]
    if sys.prefix == sys.base_prefix and os.path.exists(f"{prefix}/pyvenv.cfg"):
        sys.prefix = sys.exec_prefix = prefix
        site.PREFIXES[:] = [prefix]
    site.addsitedir(folder)


def _set_up(
    driver: Driver, test_class: type[SymbolicTest]
) -> tuple[SymbolicTest, tuple[type[BaseException], ...]]:
    name = test_class.__name__
    driver.on_early_input = lambda: misuse("setUp runs concretely; make inputs in runTest")
    try:
        test = test_class(**requested.get(test_class, {}))
        test.setUp()
    except BaseException as error:
        driver.fail(explain(f"setting up {name}", error))

    code = getattr(test.runTest, "__code__", None)
    if code is not None and code.co_flags & _SUSPENDS:
        driver.fail(f"{name}.runTest must be a plain method: with async or yield it would not run")
    expected = (
        tuple(test.expected) if isinstance(test.expected, (tuple, list)) else (test.expected,)
    )
    if not all(isinstance(item, type) and issubclass(item, BaseException) for item in expected):
        driver.fail(f"{name}.expected must be a tuple of exception classes")
    return test, expected


def _warm_up(driver: Driver, test: SymbolicTest) -> None:
    _backend.current = _backend.Backend()
    try:
        test.runTest()
    except BaseException:
        # The first path has the same inputs, and reports what comes of them.
        return
    finally:
        _backend.current = driver


def _run_test(driver: Driver, test_class: type[SymbolicTest]) -> NoReturn:
    test, expected = _set_up(driver, test_class)
    driver.test = test
    if test.warm_up is True:
        _warm_up(driver, test)
    start_paths(driver)
    try:
        test.runTest()
    except BaseException as error:
        if error.__traceback__ and not error.__traceback__.tb_next:
            driver.fail(explain(f"calling {test_class.__name__}.runTest", error))
        driver.finish(failure_of(error), expected)
    driver.finish(None, expected)
