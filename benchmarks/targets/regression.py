"""Run one module of CPython's regression suite, and print each test's result as a JSON line.

usage: regression.py FOLDER MODULE   (FOLDER holds the `test` package)
"""

import importlib
import json
import os
import sys
import unittest


class Results(unittest.TestResult):
    def __init__(self, stream):
        super().__init__()
        self.stream = stream

    def say(self, test, result, error=None):
        detail = self._exc_info_to_string(error, test) if error else ""
        name = getattr(test, "test_case", test).id()
        print(json.dumps([name, result, detail]), file=self.stream, flush=True)

    def addSuccess(self, test):
        self.say(test, "passed")

    def addExpectedFailure(self, test, error):
        self.say(test, "passed")

    def addUnexpectedSuccess(self, test):
        self.say(test, "failed")

    def addFailure(self, test, error):
        self.say(test, "failed", error)

    def addError(self, test, error):
        self.say(test, "failed", error)

    def addSubTest(self, test, subtest, error):
        if error:
            self.say(test, "failed", error)

    def addSkip(self, test, reason):
        self.say(test, "skipped")


def main():
    folder, module = sys.argv[1:]
    results = Results(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)
    sys.path.insert(0, folder)
    support = importlib.import_module("test.support")
    support.use_resources, support.verbose = [], 0
    # A guest can start no process, so neither side runs the tests that need one.
    support.has_fork_support = support.has_subprocess_support = False
    support._run_suite = lambda suite: suite.run(results)
    tests = importlib.import_module(f"test.{module}")
    if hasattr(tests, "test_main"):
        tests.test_main()
    else:
        unittest.defaultTestLoader.loadTestsFromModule(tests).run(results)


if __name__ == "__main__":
    main()
