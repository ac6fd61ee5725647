"""The entry points that an interpreter's descriptor names."""

from __future__ import annotations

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

    tests, results, timeout, script, *module_paths = sys.argv[1:]
    driver = Replay(tests, results, float(timeout))
    # The script must import afresh what only replay has loaded, as it does in the engine.
    for name in sys.modules.keys() - loaded:
        del sys.modules[name]
    _runner.run(driver, script, module_paths)
