"""Loads a script and runs its tests under a driver.

Exploration and replay share all of this, so a test sees the same modules and the same stack in
both.
"""

from __future__ import annotations

import builtins
import gc
import os
import sys

from chef import _backend
from chef._errors import explain
from chef._inputs import misuse
from chef._test import SymbolicTest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import NoReturn

    from chef._backend import Driver

# The flags of generator, coroutine and async generator functions.
_SUSPENDS = 0x20 | 0x80 | 0x200


def run(driver: Driver, script: str, module_paths: list[str]) -> NoReturn:
    _backend.current = driver
    path = os.path.realpath(script)
    _imitate_python(driver, path, module_paths)
    loader = _Script(driver, path, name=os.path.splitext(os.path.basename(script))[0])
    for test_class in loader.load():
        if driver.begin_test(test_class.__name__):
            _run_test(driver, test_class)
    driver.close()


def _imitate_python(driver: Driver, path: str, module_paths: list[str]) -> None:
    """Give the script what `python script.py` would, short of the cost of `site`."""
    for folder in module_paths:
        if not os.path.exists(folder):
            driver.fail(f"the module path {folder} does not exist")
    sys.path[:0] = [os.path.dirname(path), *map(os.path.realpath, module_paths)]
    sys.argv = [path]
    vars(builtins).update(exit=sys.exit, quit=sys.exit)


def _start(driver: Driver) -> None:
    driver.on_early_input = None
    # A collection would write to every object from set-up, and so copy its page on each path.
    gc.freeze()
    driver.start()


def _failure(error: BaseException) -> BaseException | None:
    """The error, unless it is a successful `sys.exit`."""
    if isinstance(error, SystemExit):
        code = error.code
        if code is None or (isinstance(code, int) and code == 0):
            return None
    return error


class _Script:
    """A script, which is one test in itself if it asks for an input or defines no test."""

    def __init__(self, driver: Driver, path: str, name: str) -> None:
        self.driver = driver
        self.path = path
        self.name = name
        self.is_test = False

    def load(self) -> list[type[SymbolicTest]]:
        file = os.path.basename(self.path)
        try:
            with open(self.path, "rb") as stream:
                source = stream.read()
        except OSError as error:
            self.driver.fail(f"cannot read the script {self.path}: {error.strerror}")
        module = self._new_module()
        self.driver.on_early_input = self._become_test
        try:
            exec(compile(source, self.path, "exec", dont_inherit=True), vars(module))
        except BaseException as error:
            failure = _failure(error)
            if failure is not None and self.is_test:
                self.driver.finish(failure, ())
            if failure is not None:
                self.driver.fail(explain(f"loading {file}", failure))

        tests = _find_tests(self.driver, module)
        if tests and self.is_test:
            self.driver.fail(f"{file} has a SymbolicTest, so it must make its inputs in runTest")
        if not tests and not self.is_test:
            self._become_test()
            self.driver.log(f"{file} defines no SymbolicTest and makes no input")
        if self.is_test:
            self.driver.finish(None, ())
        return tests

    def _new_module(self) -> ModuleType:
        # Never __main__, whose guarded block must not run.
        name = "__chef_script__" if self.name in sys.modules else self.name
        module = sys.modules[name] = type(sys)(name)
        module.__file__ = self.path
        return module

    def _become_test(self) -> None:
        if not self.driver.begin_test(self.name):
            self.driver.close()
        self.is_test = True
        _start(self.driver)


def _find_tests(driver: Driver, module: ModuleType) -> list[type[SymbolicTest]]:
    """The script's own test classes, or else those that it imports."""
    classes = {
        value: None
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, SymbolicTest) and value is not SymbolicTest
    }
    own = [found for found in classes if found.__module__ == module.__name__]
    tests: dict[str, type[SymbolicTest]] = {}
    for found in own or classes:
        name = found.__name__
        if name.startswith("_"):
            continue
        if found.runTest is SymbolicTest.runTest:
            if not found.__subclasses__():
                driver.fail(f"{name} has no runTest method")
        elif tests.setdefault(name, found) is not found:
            driver.fail(f"two tests are named {name}")
    return list(tests.values())


def _set_up(
    driver: Driver, test_class: type[SymbolicTest]
) -> tuple[SymbolicTest, tuple[type[BaseException], ...]]:
    name = test_class.__name__
    driver.on_early_input = lambda: misuse("setUp runs concretely; make inputs in runTest")
    try:
        test = test_class()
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


def _run_test(driver: Driver, test_class: type[SymbolicTest]) -> NoReturn:
    test, expected = _set_up(driver, test_class)
    _start(driver)
    try:
        test.runTest()
    except BaseException as error:
        if error.__traceback__ and not error.__traceback__.tb_next:
            driver.fail(explain(f"calling {test_class.__name__}.runTest", error))
        driver.finish(_failure(error), expected)
    driver.finish(None, expected)
