"""Runs a symbolic test in this process, on inputs that are given."""

import contextlib
import gc
import tempfile
from collections.abc import Iterator
from typing import NoReturn

from chef import SymbolicTest, UsageError, _backend
from chef._lifecycle import failure_of
from chef._recorded import Outcome, RecordedInputs, RecordedTest
from chef._test import requested


class StaleInputs(Exception):
    """The test has changed, and no longer takes these inputs."""


class _Ended(BaseException):
    """Leaves the test, whose ending the driver has noted."""


class Given(RecordedInputs):
    """An input that is not given has its default: a mended test can get further than it did."""

    def __init__(self, inputs: dict[str, object]) -> None:
        super().__init__()
        self.inputs = inputs
        self.recorded = RecordedTest(0, "", inputs, cut_short=True)
        self.endings: list[BaseException | None] = []

    def begin_test(self, name: str, /) -> bool:
        return True

    def start(self) -> None:
        gc.unfreeze()

    def finish(
        self, error: BaseException | None, expected: tuple[type[BaseException], ...], /
    ) -> NoReturn:
        self.endings.append(error)
        raise _Ended

    def _end(self, outcome: Outcome, finding: bool) -> NoReturn:
        self.finish(
            StaleInputs("the inputs do not fit the test's types, bounds or assumptions"), ()
        )

    @contextlib.contextmanager
    def serving(self) -> Iterator[None]:
        """Within this, tests get the inputs, and work in an empty folder as they do in replay."""
        __tracebackhide__ = True
        previous, _backend.current = _backend.current, self
        try:
            with (
                tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
                contextlib.chdir(folder),
            ):
                yield
        except BaseException as error:
            self.endings.append(failure_of(error))
        finally:
            _backend.current = previous

    def conclude(self) -> None:
        """Raise what ended the test. Only the first ending counts, even if the test caught it."""
        __tracebackhide__ = True
        if self.endings and self.endings[0] is not None:
            raise self.endings[0]
        unused = self.inputs.keys() - self.used_names
        if unused and (not self.used_names or self.used_names - self.inputs.keys()):
            raise StaleInputs(f"the test does not ask for {', '.join(sorted(map(repr, unused)))}")


def set_up(test_class: type[SymbolicTest]) -> SymbolicTest:
    __tracebackhide__ = True
    test = test_class(**requested.get(test_class, {}))
    test.setUp()
    if getattr(getattr(test.runTest, "__code__", None), "co_flags", 0) & (0x20 | 0x80 | 0x200):
        raise UsageError("runTest must be a plain method: with async or yield it would not run")
    return test


def run(
    test_class: type[SymbolicTest], inputs: dict[str, object], allow_expected: bool = False
) -> None:
    """Set a test up and run it. Raises what it raises, or `StaleInputs`."""
    __tracebackhide__ = True
    given = Given(inputs)
    expected: tuple[type[BaseException], ...] = ()
    with given.serving():
        test = set_up(test_class)
        if test.warm_up is True:
            with Given({}).serving():
                test.runTest()
        if allow_expected:
            listed = test.expected
            expected = tuple(listed) if isinstance(listed, (tuple, list)) else (listed,)
        try:
            test.runTest()
        except expected:
            given.endings.append(None)
    given.conclude()
