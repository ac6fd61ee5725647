"""A symbolic test class in pytest's tree: its stored tests, and with --chef its exploration."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from chef import SymbolicTest

from . import choosing, exploring, given, settings, store
from .isolation import Exited, isolated
from .settings import Trouble
from .store import Stored, printable

_PACKAGE = Path(__file__).parent


def collect(
    parent: pytest.Module | pytest.Class, name: str, test_class: Any
) -> list[pytest.Collector]:
    """As chef-x86 chooses them. A class that is only imported is a test of its own file."""
    is_own = isinstance(parent, pytest.Module) and test_class.__module__ == parent.obj.__name__
    is_hidden = name.startswith("_") or not getattr(test_class, "__test__", True)
    if not is_own or is_hidden or name != test_class.__name__:
        return []
    is_unfinished = test_class.runTest is SymbolicTest.runTest
    if is_unfinished and test_class.__subclasses__():
        return []
    return [SymbolicClass.from_parent(parent, name=name)]


class SymbolicClass(pytest.Class):
    @property
    def store_file(self) -> Path:
        return store.file_of(self.path, self.name)

    def collect(self) -> Iterator[pytest.Item]:
        if self.obj.runTest is SymbolicTest.runTest:
            raise self.CollectError(f"{self.name} has no runTest method")
        try:
            tests = store.load(self.store_file)
        except Trouble as trouble:
            raise self.CollectError(str(trouble)) from None
        for test in tests:
            yield Replay.from_parent(self, name=test.name, test=test)
        if self.config.getoption("--chef"):
            yield Exploration.from_parent(self, name="explore")
        elif not tests:
            yield Replay.from_parent(self, name="defaults", test=Stored({}))


class _Item(pytest.Item):
    parent: SymbolicClass

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.parent.reportinfo()[1] or 0, f"{self.parent.name}.{self.name}"

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, Trouble):
            return str(excinfo.value)
        entries = excinfo.traceback
        ours = [at for at, it in enumerate(entries) if Path(it.path).parent == _PACKAGE]
        if ours and not self.config.getoption("fulltrace", False):
            if ours[-1] == len(entries) - 1:
                lines = "".join(traceback.format_exception_only(excinfo.value)).splitlines()
                shown = (printable(line) for line in lines if str(_PACKAGE) not in line)
                return "\n".join(shown).removeprefix(f"{__package__}.isolation.")
            excinfo.traceback = entries[ours[-1] + 1 :]
        return super().repr_failure(excinfo, style)


class Replay(_Item):
    """Passes if the test returns, or raises what it lists as expected."""

    def __init__(self, *, test: Stored, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.test = test

    def runtest(self) -> None:
        def run() -> str | None:
            try:
                given.run(self.parent.obj, self.test.values(), allow_expected=True)
            except given.StaleInputs as stale:
                return str(stale)
            return None

        stale = None
        if self.test.isolate:
            with contextlib.suppress(Exited):  # It is no finding for chef-x86 either.
                stale = isolated(run, settings.timeout(self.config))
        else:
            stale = run()
        if stale is not None:
            pytest.skip(f"{self.parent.name}.{self.name}: {printable(stale)}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        failure = super().repr_failure(excinfo, style)
        if not self.test.inputs:
            return failure
        inputs = "\n".join(self.test.shown())
        if isinstance(failure, str):
            return f"{failure}\n\n{inputs}"
        failure.addsection("input", inputs)
        return failure


class Exploration(_Item):
    def runtest(self) -> None:
        timeout = settings.timeout(self.config)
        run = exploring.explore(self.config, self.path, self.parent.name, self._empty_folder())
        if not (run.findings or run.error):
            self.add_report_section("call", "chef-x86", run.output)
        self.user_properties += [("chef_tests", run.tests), ("chef_exhausted", run.exhausted)]

        file = self.parent.store_file
        stored = kept = store.load(file)
        if run.tests and not self.config.getoption("--chef-no-store"):
            found = [it.test for it in run.findings if not it.refused_call] + run.new_code
            kept = choosing.merge(self.parent.obj, stored, found, timeout)
            if {test.name for test in kept} != {test.name for test in stored}:
                store.save(file, kept)

        reach = "exhausted" if run.exhausted else "not exhausted"
        noun = "test" if run.tests == 1 else "tests"
        counts = f"{run.tests} {noun} found, {len(kept)} stored; {reach}"
        self.user_properties.append(("chef_summary", counts))
        problems = [self._describe(finding, kept) for finding in run.findings]
        if problems:
            problems.append(f"Run folder: {self._shown(run.folder)}")
        if problems or run.error:
            raise Trouble("\n\n".join(filter(None, [*problems, run.error])))

    def _describe(self, finding: exploring.Finding, kept: list[Stored]) -> str:
        lines = [finding.headline, *(f"    {line}" for line in finding.test.shown())]
        lines += map(printable, finding.traceback.splitlines())
        alike = [test for test in kept if test.finding == finding.test.finding]
        alike.sort(key=lambda test: test.key != finding.test.key)
        if alike:
            node = f"{self._shown(self.path)}::{self.parent.name}::{alike[0].name}"
            lines.append(f"Reproduce: pytest {shlex.quote(node)}")
        elif finding.command:
            lines.append(f"Reproduce: {printable(finding.command)}")
        if finding.refused_call:
            lines.append(f"It is not stored, since the sandbox refused its {finding.refused_call}.")
        return "\n".join(lines)

    def _shown(self, path: Path) -> str:
        here = self.config.invocation_params.dir
        return os.path.relpath(path, here) if path.is_relative_to(here) else str(path)

    def _empty_folder(self) -> Path:
        """In pytest's cache, where the last run of each test stays for `chef-x86 report`."""
        cache = getattr(self.config, "cache", None)
        if cache is None:
            temporary = tempfile.TemporaryDirectory(prefix="chef-x86-")
            self.config.add_cleanup(temporary.cleanup)
            return Path(temporary.name)
        digest = hashlib.sha256(self.nodeid.encode(errors="replace")).hexdigest()[:8]
        name = re.sub(r"\W", "_", self.parent.name, flags=re.ASCII)[:80]
        folder: Path = cache.mkdir("chef-x86") / f"{name}-{digest}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return folder
