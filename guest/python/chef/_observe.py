"""A replay for `export`, which also notes how to write each test as plain Python.

It appends JSON objects to a file, each with a test's `id` and what has become known of it. They
are written early, since a call may crash.
"""

import json
import os
import re
import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

from chef import _main, _runner
from chef._replay import Replay

_LONGEST_LITERAL = 2000
_STRING = re.compile(r"'(?:[^'\\]|\\.)*'" r'|"(?:[^"\\]|\\.)*"')

# What makes a result hold only here and now.
_OUTSIDE_MODULES = {"time", "posix", "pwd", "grp", "_socket", "_uuid", "_locale", "resource"}
_PURE_CALLS = {"fspath", "_path_normpath", "_path_splitroot_ex", "inet_aton", "inet_pton"}
_OUTSIDE_METHODS = {"now", "utcnow", "today", "astimezone", "random", "getrandbits"}


def main(loaded: set[str]) -> None:
    """Arguments: NOTES TESTS RESULTS TIMEOUT SCRIPT [MODULE_PATH...]"""
    notes, tests, results, timeout, script, *module_paths = sys.argv[1:]
    driver = Observer(notes, script, tests, results, float(timeout))
    _main._forget_all_but(loaded)
    _runner.run(driver, script, module_paths)


class Observer(Replay):
    def __init__(self, notes: str, script: str, tests: str, results: str, timeout: float) -> None:
        super().__init__(tests, results, timeout)
        self.notes = os.path.abspath(notes)
        self.script = os.path.realpath(script)
        self.files_before: set[str] = set()
        self.modules_before: set[str] = set()

    def start(self) -> None:
        functions = sys.modules.get("chef._functions")
        if functions is not None:
            self._watch_calls(functions.FunctionTest, sys.modules["chef._lazy"])
        self.files_before = set(os.listdir(self.scratch))
        imports: set[str] = set()
        names = [self._exact_name(kind, imports) for kind in _expected_of_caller()]
        roots = self._new_roots()
        super().start()
        self._note(expected=[*filter(None, names)], expected_imports=sorted(imports), roots=roots)
        self._watch_warnings()

    def _new_roots(self) -> list[str]:
        """The folders of the top-level modules that were imported since the last call."""
        names = {name for name in sys.modules if "." not in name} - self.modules_before
        self.modules_before |= names
        places: set[str] = set()
        for name in names:
            members = getattr(sys.modules[name], "__dict__", {})
            places.update(members.get("__path__") or [members.get("__file__") or self.script])
        return sorted({os.path.dirname(place) for place in places - {self.script}})

    def _watch_warnings(self) -> None:
        """A project's pytest may turn them into errors."""
        sys.modules.setdefault("warnings", warnings)
        module: Any = sys.modules["warnings"]
        module.filters[:] = [entry for entry in module.filters if entry[0] != "ignore"]
        module.simplefilter("default", append=True)
        module.showwarning = lambda *_: self._note(warns=True)

    def finish(
        self, error: BaseException | None, expected: tuple[type[BaseException], ...], /
    ) -> NoReturn:
        imports: set[str] = set()
        self._note(
            raises=None if error is None else self._name(type(error), imports),
            imports=sorted(imports),
            isolate=isinstance(error, (KeyboardInterrupt, MemoryError))
            or set(os.listdir(self.scratch)) != self.files_before,
            interrupts=isinstance(error, KeyboardInterrupt),
            roots=self._new_roots(),
        )
        super().finish(error, expected)

    def _note(self, **facts: object) -> None:
        if self.recorded is not None:
            with open(self.notes, "a") as stream:
                stream.write(json.dumps({"id": self.recorded.id, **facts}) + "\n")

    def _is_importable(self, module: str) -> bool:
        file = getattr(sys.modules.get(module), "__file__", None)
        is_provided = module.partition(".")[0] in ("chef", "chef_x86", "atheris")
        return file != self.script and not is_provided and _is_dotted_name(module)

    def _name(self, kind: type, imports: set[str]) -> str:
        """Of the class, or else of its nearest base that an exported test can name."""
        return next(name for base in kind.__mro__ if (name := self._exact_name(base, imports)))

    def _exact_name(self, kind: type, imports: set[str]) -> str | None:
        home, name = str(kind.__module__), kind.__qualname__
        parts = home.split(".")
        # The outermost package that offers it is the likeliest to be its public place.
        for module in (".".join(parts[:end]) for end in range(1, len(parts) + 1)):
            found: object = sys.modules.get(module)
            for part in name.split("."):
                found = getattr(found, part, None)
            if found is not kind or not _is_dotted_name(name):
                continue
            if module == "builtins":
                return name
            if self._is_importable(module):
                imports.add(module)
                return f"{module}.{name}"
            loaded = sys.modules[module]
            is_script = getattr(loaded, "__file__", None) == self.script
            # A script that is one test is loaded afresh each time, and its classes with it.
            if is_script and loaded.__name__ != "__main__":
                return f".module.{name}"
        return None

    def _watch_calls(self, base: Any, lazy: Any) -> None:
        plain_call = base.call
        steps = ("setUp", "runTest", "arguments", "call")

        def call(test: Any, args: list[Any], kwargs: dict[str, Any]) -> object:
            imports: set[str] = set()
            is_plain = all(getattr(type(test), step) is getattr(base, step) for step in steps)
            source = test.source_of_call(args, kwargs, imports) if is_plain else None
            if source is None or not all(map(self._is_importable, imports)):
                return plain_call(test, args, kwargs)
            result = self._evaluate(source, imports)
            if lazy.is_iterator(result):
                source = f"list(itertools.islice({source}, {lazy.MOST_YIELDS}))"
                imports.add("itertools")
                result = self._evaluate(source, imports)
            elif lazy.is_lazy(result):
                self._note(call="")  # No expression runs it, so its test is the script's.
                return lazy.outcome_of(result, [])
            self._note_result(result, lambda: _evaluate(source, imports))
            return result

        base.call = call

    def _evaluate(self, source: str, imports: set[str]) -> object:
        self._note(call=_double_quoted(source), imports=sorted(imports))
        try:
            return _evaluate(source, imports)
        except SystemExit:
            # Even a successful exit, which is no failure of a symbolic test, leaves a direct call.
            self._note(raises="SystemExit")
            raise

    def _note_result(self, result: object, repeat: Callable[[], object]) -> None:
        """The exported tests share a process, so the result must hold for a second call too."""
        imports: set[str] = set()
        check = self._check_of(result, imports)
        try:
            again, looks_outside = _watched(repeat)
        except BaseException:
            self._note(isolate=True)
            return
        if check and not looks_outside and check == self._check_of(again, set()):
            self._note(check=check, check_imports=sorted(imports))

    def _check_of(self, value: object, imports: set[str]) -> tuple[str, str] | None:
        """What to write before and after the call, to assert that it gives `value`."""
        if value is None or type(value) is bool:
            return "", f" is {value}"
        try:
            source = import_module("chef._literals").source_of(value, imports)
            if len(source) > _LONGEST_LITERAL or not all(map(self._is_importable, imports)):
                return None
            if any(len(folder) > 1 and ascii(folder)[1:-1] in source for folder in sys.path):
                return None
            rebuilt = _evaluate(source, imports)
            if rebuilt == value and not re.search(r"-0\.0\b", _STRING.sub("", source)):
                return "", f" == {_double_quoted(source)}"
            # Equality tells neither a NaN nor the sign of a zero.
            if repr(rebuilt) == repr(value):
                imports.clear()
                return "repr(", f") == {_double_quoted(ascii(repr(value)))}"
        except Exception:
            return None
        return None


def _expected_of_caller() -> tuple[type[BaseException], ...]:
    """A driver is told of them only as a test ends, which one that crashes never does."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "_run_test":
        frame = frame.f_back
    return tuple(frame.f_locals["expected"]) if frame else ()


def _is_dotted_name(text: str) -> bool:
    return text.isascii() and all(part.isidentifier() for part in text.split("."))


def _double_quoted(source: str) -> str:
    def requote(string: re.Match[str]) -> str:
        return string[0] if '"' in string[0] else f'"{string[0][1:-1]}"'

    return _STRING.sub(requote, source)


def _evaluate(source: str, imports: set[str]) -> object:
    return eval(source, {module.partition(".")[0]: __import__(module) for module in imports})


def _watched(call: Callable[[], object]) -> tuple[object, bool]:
    """The result, and whether the call read the clock, the system or a random number."""
    seen = []

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        if event == "c_call":
            name = getattr(callee, "__name__", "")
            is_system = getattr(callee, "__module__", None) in _OUTSIDE_MODULES
            if name in _OUTSIDE_METHODS or (is_system and name not in _PURE_CALLS):
                seen.append(name)
        elif event == "call" and frame.f_code.co_qualname == "_Environ.__getitem__":
            seen.append("environ")

    sys.setprofile(watch)
    try:
        return call(), bool(seen)
    finally:
        sys.setprofile(None)
