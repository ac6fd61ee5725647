"""Plots distinct paths over time, a panel for each parser.

usage: plot.py COUNTS.json PICTURE
"""

import json
import math
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullLocator

COLUMNS = 5
# Told apart without colour too.
STYLES: dict[str, dict[str, object]] = {
    "chef-x86": {"color": "#0072b2", "linewidth": 2.2},
    "Atheris": {"color": "#d55e00", "linestyle": "--"},
    "Hypothesis": {"color": "#009e73", "linestyle": "-."},
    "CrossHair": {"color": "#555555", "linestyle": ":"},
}


def plot(parsers: dict[str, dict[str, dict[str, list[int]]]], seconds: float) -> Figure:
    rows, columns = math.ceil(len(parsers) / COLUMNS), min(len(parsers), COLUMNS)
    figure = Figure(figsize=(11, 0.8 + 2.4 * rows), layout="constrained")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).flatten()
    for panel, (name, tools) in zip(panels, parsers.items(), strict=False):
        for tool, count in tools.items():
            step = seconds / (len(count["paths"]) - 1)
            points = [(at * step, paths) for at, paths in enumerate(count["paths"]) if at and paths]
            panel.plot([x for x, _ in points], [y for _, y in points], label=tool, **STYLES[tool])
        panel.set_title(name, family="monospace")
        panel.set(yscale="log", xlim=(0, seconds))
        panel.yaxis.set(major_formatter=EngFormatter(sep=""), minor_locator=NullLocator())
        panel.grid(color="#e1e1e1")
        panel.spines[["top", "right"]].set_visible(False)
    for panel in panels[len(parsers) :]:
        panel.remove()
    panels[0].set_ylim(bottom=1)
    handles = panels[0].get_lines()
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), frameon=False)
    figure.supxlabel("Seconds on one core")
    figure.supylabel("Distinct paths")
    return figure


if __name__ == "__main__":
    record = json.loads(Path(sys.argv[1]).read_bytes())
    # Text stays text, and the same counts give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "paths"})
    plot(record["parsers"], record["seconds"]).savefig(sys.argv[2], metadata={"Date": None})
