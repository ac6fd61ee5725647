"""Notes which lines run, with the tracer of coverage.py but none of its start-up or storage.

A tracer in C adds no Python frames, so a test meets the recursion limit where it does untraced.
"""

import _thread
import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from types import FrameType, SimpleNamespace
from typing import Any

Lines = dict[str, set[int]]

_PACKAGE = os.path.dirname(__file__) + "/"
_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_FROZEN = "<frozen "
_IMPORT_MACHINERY = ("<frozen importlib._bootstrap", "<frozen zipimport>")


class Tracing:
    def __init__(self, tool: str) -> None:
        self.tracer_class, self.disposition_class = _load_tracer(tool)
        self.lines: Lines = {}
        self.dispositions: dict[str, object] = {}

    def start(self) -> None:
        """Trace this thread, and each one that starts from now on."""
        for name in ("start_new_thread", "start_joinable_thread"):
            if hasattr(_thread, name):
                setattr(_thread, name, self._tracing_threads(getattr(_thread, name)))
        self._trace_thread()

    def take(self) -> Lines:
        """The lines that have run since the last call."""
        taken = {}
        for file, lines in self.lines.copy().items():
            if lines:
                taken[file] = lines.copy()
                lines.clear()  # In place: the tracer holds the sets of the frames that are running.
        return taken

    def _trace_thread(self) -> None:
        tracer = self.tracer_class()
        tracer.data = self.lines
        tracer.trace_arcs = False
        tracer.concur_id_func = tracer.should_start_context = None
        tracer.should_trace = self._disposition
        tracer.should_trace_cache = self.dispositions
        tracer.lock_data = tracer.unlock_data = tuple  # A call that does nothing, in C.
        tracer.start()

    def _tracing_threads(self, start: Callable[..., object]) -> Callable[..., object]:
        def start_traced(function: Callable[..., object], *rest: object, **named: object) -> object:
            def run(*arguments: object, **keywords: object) -> None:
                self._trace_thread()
                function(*arguments, **keywords)

            return start(run, *rest, **named)

        return start_traced

    def _disposition(self, file: str, _frame: FrameType) -> object:
        if file.startswith(_FROZEN) and not file.startswith(_IMPORT_MACHINERY):
            file = f"{_STANDARD_LIBRARY}/{file[len(_FROZEN) : -1].replace('.', '/')}.py"
        disposition = self.disposition_class()
        disposition.trace = not file.startswith(("<", _PACKAGE))
        disposition.source_filename = file
        disposition.file_tracer = None
        disposition.has_dynamic_filename = False
        return disposition


def _load_tracer(tool: str) -> tuple[Any, Any]:
    """The compiled tracer if it was built for this Python, and else the one in Python."""
    spec = PathFinder.find_spec("coverage.tracer", [os.path.join(tool, "coverage")])
    if spec is not None and spec.loader is not None:
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.CTracer, module.CFileDisposition
    sys.path.insert(0, tool)
    tracer_class = import_module("coverage.pytracer").PyTracer
    sys.path.remove(tool)
    return tracer_class, SimpleNamespace
