"""Loads a script and finds its tests."""

from __future__ import annotations

import os
import sys

from chef._errors import explain
from chef._lifecycle import failure_of, start_paths
from chef._test import SymbolicTest, requested

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import NoReturn

    from chef._backend import Driver


class Script:
    """A script, which is one test in itself if it asks for an input or defines no test.

    Only then is it `__main__`: beside test classes, a guarded block must not run, unless it has
    the arguments for one of them.
    """

    def __init__(self, driver: Driver, path: str, name: str) -> None:
        self.driver = driver
        self.path = path
        self.file = os.path.basename(path)
        self.name = name
        self.module = self._new_module("__chef_script__" if name in sys.modules else name)
        self.is_test = False

    def load(self) -> list[type[SymbolicTest]]:
        code = self._compile()
        self.driver.on_early_input = self._become_test
        self._execute(code)
        tests = _find_tests(self.driver, self.module)
        if not self.is_test and "__main__" in code.co_consts and _needs_main(code, tests):
            self.module = self._new_module("__main__")
            self._execute(code)
            if requested:
                tests = _find_tests(self.driver, self.module)
        if tests and self.is_test:
            self.driver.fail(f"{self.file} has a SymbolicTest, so make its inputs in runTest")
        if not tests:
            self._finish_as_one_test()
        return tests

    def _finish_as_one_test(self) -> NoReturn:
        entry = vars(self.module).get("TestOneInput")
        if callable(entry) and not self.is_test:
            from chef import _atheris

            _atheris.run(entry)
        if not self.is_test:
            self._become_test()
            self.driver.log(f"{self.file} defines no SymbolicTest and makes no input")
        self.driver.finish(None, ())

    def _new_module(self, name: str) -> ModuleType:
        module = sys.modules[name] = type(sys)(name)
        module.__file__ = self.path
        return module

    def _compile(self) -> CodeType:
        try:
            with open(self.path, "rb") as stream:
                source = stream.read()
            if b"atheris" in source:
                from chef import _atheris

                _atheris.install()
            return compile(source, self.path, "exec", dont_inherit=True)
        except OSError as error:
            self.driver.fail(f"cannot read the script {self.path}: {error.strerror}")
        except Exception as error:
            self.driver.fail(explain(f"loading {self.file}", error))

    def _execute(self, code: CodeType) -> None:
        try:
            exec(code, vars(self.module))
        except BaseException as error:
            failure = failure_of(error)
            if failure is not None and self.is_test:
                self.driver.finish(failure, ())
            if failure is not None:
                self.driver.fail(explain(f"loading {self.file}", failure))

    def _become_test(self) -> None:
        if not self.driver.begin_test(self.name):
            self.driver.close()
        self.is_test = True
        self.module.__name__ = "__main__"
        sys.modules["__main__"] = self.module
        start_paths(self.driver)


def _needs_main(code: CodeType, tests: list[type[SymbolicTest]]) -> bool:
    takes_arguments = any(test.__init__ is not object.__init__ for test in tests)
    return not tests or (takes_arguments and not requested and "runFromArgs" in code.co_names)


def _find_tests(driver: Driver, module: ModuleType) -> list[type[SymbolicTest]]:
    """The classes that the script asks to run, or else its own, or else those that it imports."""
    classes = {
        value: None
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, SymbolicTest)
        and not value.__module__.startswith("chef.")
    }
    own = [found for found in classes if found.__module__ == module.__name__]
    tests: dict[str, type[SymbolicTest]] = {}
    for found in requested or own or classes:
        name = found.__name__
        if name.startswith("_") and not requested:
            continue
        if found.runTest is SymbolicTest.runTest:
            if requested or not found.__subclasses__():
                driver.fail(f"{name} has no runTest method")
        elif tests.setdefault(name, found) is not found:
            driver.fail(f"two tests are named {name}")
    return list(tests.values())
