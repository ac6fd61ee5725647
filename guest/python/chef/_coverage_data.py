"""Turns the lines that a replay ran into coverage.py's data file and `coverage.json`.

Arguments: COVERAGE_PY RAW_DATA. Both files take the place of the raw data, in its folder.
If the lines of each test were kept apart, they go to `each-test.jsonl`.
"""

import json
import marshal
import os
import sys
from importlib import import_module
from typing import Any

_FORMAT = 1


def main() -> None:
    tool, raw_data = sys.argv[1:]
    sys.path.insert(0, tool)
    coverage = import_module("coverage")
    folder = os.path.dirname(raw_data)
    with open(raw_data, "rb") as stream:
        traced, unmeasured, parts_run = marshal.load(stream)
    os.unlink(raw_data)

    lines: dict[str, set[int]] = {}
    for file, numbers in traced.items():
        lines.setdefault(os.path.realpath(file), set()).update(numbers)
    meter = coverage.Coverage(data_file=None, config_file=False)
    meter.get_data().add_lines(lines)
    files = {}
    for file in sorted(lines):
        try:
            _, executable, _, missing, _ = meter.analysis2(file)
        except coverage.CoverageException:
            continue  # Generated code, whose file is gone or is no Python, would stop a report.
        files[file] = {"covered": sorted({*executable} - {*missing}), "executable": executable}

    data = coverage.CoverageData(os.path.join(folder, ".coverage"))
    data.add_lines({file: lines[file] for file in files})
    with open(os.path.join(folder, "coverage.json"), "w", encoding="utf-8") as output:
        json.dump({"format": _FORMAT, "files": files, "unmeasured": unmeasured}, output)
    each_test = os.path.join(folder, "each-test.jsonl")
    if os.path.exists(each_test):
        reporter = import_module("coverage.python").PythonFileReporter
        real = {file: os.path.realpath(file) for file in traced}
        reporters = {file: reporter(path, meter) for file, path in real.items() if path in files}
        _write_each_test(each_test, parts_run, reporters)


def _write_each_test(
    path: str, parts_run: list[tuple[bool, bytes]], reporters: dict[str, Any]
) -> None:
    """Start-up comes first. A statement goes by its first line, as in `coverage.json`."""
    real = {file: os.path.realpath(file) for file in reporters}

    def statements(parts: list[dict[str, set[int]]]) -> dict[str, list[int]]:
        found: dict[str, set[int]] = {}
        for part in parts:
            for file in part.keys() & reporters.keys():
                lines = reporters[file].translate_lines(part[file]) & reporters[file].lines()
                found.setdefault(real[file], set()).update(lines)
        return {file: sorted(lines) for file, lines in found.items() if lines}

    with open(path, "w", encoding="utf-8") as output:
        start_up = [marshal.loads(data) for is_test, data in parts_run if not is_test]
        print(json.dumps(statements(start_up)), file=output)
        for lines in (marshal.loads(data) for is_test, data in parts_run if is_test):
            print(json.dumps(None if lines is None else statements([lines])), file=output)


if __name__ == "__main__":
    main()
