"""The time to exhaust `examples/echo.c` in each way of merging, as its input grows."""

import json
from pathlib import Path

from harness import driver, explorer
from harness.bench import ROOT, Bench, output_of
from harness.table import Table

MODES = ("off", "static", "dynamic", "everything")
LENGTH = 4
COUNTS = (*range(2, 13), 16, 24, 32)
SECONDS = 600
# A merged run that takes this long has shown its trend.
MERGED_SECONDS = 30
LEAST_SPEED_UP = 100


def _paths(count: int) -> int:
    """An argument ends after 0 to LENGTH bytes, and a first one that begins with `n` is skipped."""
    return int((LENGTH + 2) * (LENGTH + 1) ** (count - 1))


def _series(bench: Bench, program: Path, mode: str) -> dict[int, tuple[float, float]]:
    """By number of arguments: the seconds to exhaust, and the multiplicity."""
    limit = bench.seconds(SECONDS if mode == "off" else MERGED_SECONDS)
    series = {}
    for count in COUNTS:
        folder = bench.folder("merge-echo", f"{mode}-{count}")
        # Depth first is the quickest way to exhaust it without merging.
        options = ("--merge", mode, "--strategy", "dfs", "--", str(count), str(LENGTH))
        run = explorer.explore_binary(bench, program, folder, limit, *options)
        (run.folder / "tests.jsonl").unlink()
        if not run.summary["exhausted"]:
            break
        seconds = run.summary["explore_s"]
        series[count] = seconds, run.summary["merged"]["multiplicity"]
        if mode == "off" and seconds * (LENGTH + 1) > limit:
            break
    return series


def merge_echo(bench: Bench) -> Table:
    """the time to exhaust `echo` against its input's size, merged and unmerged"""
    folder = bench.folder("merge-echo", "program")
    program, source = folder / "echo", ROOT / "examples/echo.c"
    output_of(["cc", "-O1", "-I", ROOT / "guest", source, "-o", program])
    measured = bench.on_cores(lambda mode: _series(bench, program, mode), MODES)
    series = dict(zip(MODES, measured, strict=True))

    rows: list[list[object]] = []
    for count in COUNTS:
        cells = [series[mode].get(count) for mode in MODES]
        times = [f"{cell[0]:.3f} s" if cell else "" for cell in cells]
        excess = [f"{cell[1] / _paths(count):.3g}" if cell else "" for cell in cells[1:3]]
        rows.append([count * LENGTH, f"{_paths(count):.3g}", *times, *excess])
    largest = max(series["off"])
    speed_ups = {
        mode: series["off"][largest][0] / series[mode][largest][0]
        for mode in MODES[1:]
        if largest in series[mode]
    }
    gains = ", ".join(f"{mode} {times:,.0f} times" for mode, times in speed_ups.items())
    notes = [
        f"At {largest * LENGTH} bytes, the most that `off` finishes, merging is faster: {gains}.",
        f"`off` is not tried at a size that would take it past {SECONDS} s at its last pace.",
    ]
    if bench.peer_python:
        data, plot = folder / "times.json", bench.work / "merge-echo/merging.svg"
        points = {
            mode: [(count * LENGTH, cell[0]) for count, cell in cells.items()]
            for mode, cells in series.items()
        }
        data.write_text(json.dumps({"format": 1, "modes": points}))
        driver.run(bench, bench.peer_python, "plot_merging", folder, data, plot)
        notes.append(f"The plot is {plot}.")
    header = ["Bytes", "Paths", *(f"`{mode}`" for mode in MODES)]
    return Table(
        f"Exhausting `echo` on arguments of {LENGTH} bytes",
        [*header, "Multiplicity over paths: `static`", "`dynamic`"],
        rows,
        f"`static` and `dynamic` are {LEAST_SPEED_UP} times as fast as `off`",
        bench.judge(all(speed_ups.get(mode, 0) >= LEAST_SPEED_UP for mode in MODES[1:3])),
        notes,
    )
