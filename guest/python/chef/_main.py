"""The entry points that an interpreter's descriptor names."""

from __future__ import annotations

import os
import sys

from chef import _runner


def explore() -> None:
    """Arguments: SCRIPT [MODULE_PATH...]"""
    if "_chef" not in sys.builtin_module_names:
        sys.stderr.write("this interpreter is not instrumented; explore with python-symbex\n")
        sys.exit(2)
    from chef._engine import Engine

    script, *module_paths = sys.argv[1:]
    _runner.run(Engine(), script, module_paths)


def replay() -> None:
    """Arguments: TESTS RESULTS TIMEOUT SCRIPT [MODULE_PATH...]"""
    loaded = set(sys.modules)
    from chef._replay import Replay

    kind = Replay
    if os.environ.pop("CHEF_SHOW", None):
        from chef._shown import ShownReplay

        kind = ShownReplay
    tests, results, timeout, script, *module_paths = sys.argv[1:]
    driver = kind(tests, results, float(timeout))
    _forget_all_but(loaded)
    _runner.run(driver, script, module_paths)


def coverage() -> None:
    """Arguments: COVERAGE_PY FOLDER TESTS RESULTS TIMEOUT SCRIPT [MODULE_PATH...]"""
    loaded = set(sys.modules)
    from chef._coverage import MeasuredReplay

    tool, folder, tests, results, timeout, script, *module_paths = sys.argv[1:]
    driver = MeasuredReplay(tool, folder, tests, results, float(timeout))
    _forget_all_but(loaded)
    _runner.run(driver, script, module_paths)


def confirm() -> None:
    """Arguments: SCRIPT [MODULE_PATH...]"""
    loaded = set(sys.modules)
    from chef._confirm import Confirm

    script, *module_paths = sys.argv[1:]
    _forget_all_but(loaded)
    _runner.run(Confirm(), script, module_paths)


def _forget_all_but(loaded: set[str]) -> None:
    """The script must import afresh what only the driver has loaded, as it does when explored."""
    for name in sys.modules.keys() - loaded:
        del sys.modules[name]
