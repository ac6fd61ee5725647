"""Runs the tests of a chef-x86 script on given inputs, with the copy of `chef` in this folder."""

import contextlib
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

# The modules that scripts get from here, whatever else of these names is installed.
_PROVIDED = ("chef", "chef_x86", "atheris", "atheris_no_libfuzzer")
_own_modules: dict[str, ModuleType] = {}


class Script:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._tests: dict[str, Any] = {}
        self._module: ModuleType | None = None

    @property
    def module(self) -> Any:
        """The loaded script, if it has test classes."""
        if self._module is None:
            with self._surroundings():
                self._load({})
        return self._module

    def run(self, test: str, inputs: dict[str, object] | None = None, /, **named: object) -> None:
        """Run one test, and raise what it raises. A script with no test class runs as a whole."""
        __tracebackhide__ = True
        inputs = {**(inputs or {}), **named}
        with self._surroundings():
            from .given import run

            if self._module is None:
                self._load(inputs)
            if self._module is not None:
                if test not in self._tests:
                    raise LookupError(f"{self.path.name} has no test named {test!r}")
                run(self._tests[test], inputs)

    def _load(self, inputs: dict[str, object]) -> None:
        __tracebackhide__ = True
        from chef import _script
        from chef._test import requested

        from .given import Given

        given = Given(inputs)
        with given.serving():
            loader = _script.Script(given, str(self.path), self.path.stem)
            # `runFromArgs` in an earlier script must not choose the tests of this one.
            earlier = dict(requested)
            requested.clear()
            try:
                self._tests = {test.__name__: test for test in loader.load()}
            finally:
                requested.update(earlier)
            self._module = loader.module
        if self._module is None:
            given.conclude()

    @contextlib.contextmanager
    def _surroundings(self) -> Iterator[None]:
        __tracebackhide__ = True
        others, main, argv = _take_provided(), sys.modules["__main__"], sys.argv
        sys.modules.update(_own_modules)
        sys.argv = [str(self.path)]
        try:
            if "chef" not in sys.modules:
                _import_chef()
            yield
        finally:
            _own_modules.update(_take_provided())
            sys.modules.update(others, __main__=main)
            sys.argv = argv


def _take_provided() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] in _PROVIDED]
    return {name: sys.modules.pop(name) for name in names}


def _import_chef() -> None:
    spec = importlib.util.spec_from_file_location(
        "chef", Path(__file__).parent / "chef/__init__.py"
    )
    assert spec is not None and spec.loader is not None
    sys.modules["chef"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["chef"])
