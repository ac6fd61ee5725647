"""Count distinct bytecode paths natively, the same way for every tool.

usage: count_paths.py MODULE FUNCTION < inputs   (one JSON string a line)
"""

import contextlib
import importlib
import json
import sys


def steps_of(function, value):
    """The bytecode offsets that a call executes, with its exception type."""
    steps = []

    def trace(frame, event, _):
        # Python 3.13 reports opcodes only if the frame has its tracer when they are asked for.
        frame.f_trace = trace
        frame.f_trace_opcodes = True
        frame.f_trace_lines = False
        if event == "opcode":
            steps.append((frame.f_code.co_qualname, frame.f_lasti))
        return trace

    sys.settrace(trace)
    try:
        function(value)
    except Exception as error:
        steps.append(type(error).__name__)
    finally:
        sys.settrace(None)
    return steps


def path_of(function, value):
    return hash(tuple(steps_of(function, value)))


def distinct_paths(function, values):
    """Each value runs once untraced first, so that caches and lazy imports do not count."""
    paths = set()
    for value in values:
        with contextlib.suppress(Exception):
            function(value)
        paths.add(path_of(function, value))
    return paths


if __name__ == "__main__":
    target = getattr(importlib.import_module(sys.argv[1]), sys.argv[2])
    print(len(distinct_paths(target, {json.loads(line) for line in sys.stdin})))
