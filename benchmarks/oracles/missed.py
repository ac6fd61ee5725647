"""The table of what exhausted runs miss, for any language."""

from collections.abc import Callable, Iterable, Mapping

from harness.explorer import Run
from harness.table import Table

# A function, and the length of its input or the number of its arguments.
Case = tuple[str, int]
# For a build and a case: how many behaviours brute force finds, and an input for each missed one.
Answer = Callable[[str, Case], tuple[int, Iterable[str | bytes]]]


def table(
    title: str, runs: Mapping[str, Run], plans: Mapping[str, list[Case]], answer: Answer
) -> Table:
    rows: list[list[object]] = []
    problems = []
    for build, run in runs.items():
        tested = {test["test"] for test in run.tests()}
        behaviours, missing = 0, []
        for function, length in plans[build]:
            count, values = answer(build, (function, length))
            behaviours += count
            missing += [f"{build} misses {function}({value!r})" for value in values]
            if f"{function}_{length}" not in tested:
                problems.append(f"{build} has no test of {function}_{length}")
        problems += missing
        if not run.summary["exhausted"]:
            problems.append(f"{build} is not exhausted; see {run.folder}")
        paths = run.summary["ll_paths"]
        rows.append([f"`{build}`", len(plans[build]), paths, behaviours, len(missing)])
    return Table(
        title,
        ["Build", "Cases", "Low-level paths", "Behaviours", "Missed"],
        rows,
        "every run is exhausted and misses nothing",
        not problems,
        problems,
    )
