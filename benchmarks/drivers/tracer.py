"""Paths and line coverage of calls, from `tracer.c`."""

import ctypes
from collections import defaultdict
from pathlib import Path
from types import CodeType

# In 32-bit words, as `Code` and `Instruction` lay them out.
HEADER, INSTRUCTION = 4, 2


def hash_of(steps: list[tuple[str, int] | str]) -> int:
    """What `tracer.c` must give for the steps that `count_paths.py` records."""
    path = 0
    for step in steps:
        value = hash(step) if isinstance(step, str) else hash(step[0]) + step[1]
        path = (path ^ value) * 0x9E3779B97F4A7C15 % 2**64
        path ^= path >> 32
    return path


class Tracer:
    """There can be one in a process."""

    def __init__(self, library: Path) -> None:
        self._records: list[tuple[CodeType, ctypes.Array[ctypes.c_uint32]]] = []
        self._callback = self._describe
        native = ctypes.PyDLL(str(library.resolve()))
        native.set_up(ctypes.py_object(self._callback))
        self.path_of = native.path_of
        self.path_of.argtypes = [ctypes.py_object, ctypes.py_object]
        self.path_of.restype = ctypes.c_uint64

    def _describe(self, code: CodeType) -> int:
        length = len(code.co_code) // 2
        record = (ctypes.c_uint32 * (HEADER + INSTRUCTION * length))()
        (ctypes.c_uint64 * 2).from_buffer(record)[:] = [hash(code.co_qualname), length]
        self._records.append((code, record))
        return ctypes.addressof(record)

    def covered_lines(self) -> dict[str, list[int]]:
        """By file. One that ran only to fill a cache or to import a module is left out."""
        lines: dict[str, set[int]] = defaultdict(set)
        warm = set()
        for code, record in self._records:
            for index, (line, *_) in enumerate(code.co_positions()):
                at = HEADER + INSTRUCTION * index
                last_run, cold = record[at : at + INSTRUCTION]
                if last_run and line:
                    lines[code.co_filename].add(line)
                    if not cold:
                        warm.add(code.co_filename)
        return {file: sorted(lines[file]) for file in sorted(warm)}
