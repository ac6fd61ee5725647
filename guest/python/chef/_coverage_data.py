"""Turns the lines that a replay ran into coverage.py's data file and `coverage.json`.

Arguments: COVERAGE_PY RAW_DATA. Both files take the place of the raw data, in its folder.
"""

import json
import marshal
import os
import sys
from importlib import import_module

_FORMAT = 1


def main() -> None:
    tool, raw_data = sys.argv[1:]
    sys.path.insert(0, tool)
    coverage = import_module("coverage")
    folder = os.path.dirname(raw_data)
    with open(raw_data, "rb") as stream:
        traced, unmeasured = marshal.load(stream)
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


if __name__ == "__main__":
    main()
