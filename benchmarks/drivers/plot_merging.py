"""Plots the time to exhaust a program against its input's size, a line for each way of merging.

usage: plot_merging.py TIMES.json PICTURE
"""

import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullLocator

# Told apart without colour too.
STYLES: dict[str, dict[str, object]] = {
    "off": {"color": "#555555", "marker": "o"},
    "static": {"color": "#0072b2", "marker": "s"},
    "dynamic": {"color": "#d55e00", "marker": "^", "linestyle": "--"},
    "everything": {"color": "#009e73", "marker": "x", "linestyle": ":"},
}


def plot(modes: dict[str, list[list[float]]]) -> Figure:
    figure = Figure(figsize=(7, 4), layout="constrained")
    panel = figure.subplots()
    for mode, points in modes.items():
        panel.plot(*zip(*points, strict=True), label=mode, markersize=4, **STYLES[mode])
    panel.set(yscale="log", xlabel="Symbolic bytes", ylabel="Seconds to exhaust")
    panel.yaxis.set(major_formatter=FormatStrFormatter("%g"), minor_locator=NullLocator())
    panel.grid(color="#e1e1e1")
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(title="--merge", frameon=False)
    return figure


if __name__ == "__main__":
    record = json.loads(Path(sys.argv[1]).read_bytes())
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "merging"})
    plot(record["modes"]).savefig(sys.argv[2], metadata={"Date": None})
