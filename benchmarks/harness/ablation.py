"""What each optimization is worth: the pace of a search with that one off."""

import re

from harness import explorer
from harness.bench import Bench, BenchError, output_of
from harness.paths import geometric_mean
from harness.search import ALL_PARSERS
from harness.table import Table

PARSERS = ("html_feed", "ini_read", "toml_loads", "regex_parse")
# Runs get shorter as switches are added, to keep to this much processor time.
BUDGET_SECONDS, START_UP_SECONDS = 420, 1.5
LEAST_SECONDS, MOST_SECONDS = 1, 5


def ablation(bench: Bench) -> list[Table]:
    """paths a second on four parsers with each optimization off, over that with all on"""
    names = bench.select(ALL_PARSERS if bench.only else PARSERS[:1] if bench.quick else PARSERS)
    if not names:
        return []
    # The same run twice shows how much of a difference is noise.
    variants = {"all-on": [], "all-on-again": [], "no-jit": ["--no-jit"]}
    variants |= {name: ["--without", name] for name in _optimizations(bench)}
    cells = [(variant, name) for variant in variants for name in names]
    share = int(2 * (BUDGET_SECONDS / len(cells) - START_UP_SECONDS)) / 2
    seconds = bench.seconds(max(LEAST_SECONDS, min(MOST_SECONDS, share)))

    def measure(cell: tuple[str, str]) -> tuple[float, float]:
        variant, name = cell
        folder = bench.folder("ablation", f"{name}-{variant}")
        run = explorer.explore(bench, ALL_PARSERS[name], folder, seconds, *variants[variant])
        (run.folder / "tests.jsonl").unlink()
        return run.summary["hl_paths"] / run.summary["explore_s"], run.summary["boot_s"]

    results = dict(zip(cells, bench.on_cores(measure, cells), strict=True))
    del bench.runs["ablation"]
    rows: list[list[object]] = []
    for variant, options in variants.items():
        paces = [results[variant, name][0] for name in names]
        start_up = f"{min(results[variant, name][1] for name in names):.2f} s"
        if variant == "all-on":
            usual = paces
            rows.append(["All on: paths a second", *(f"{p:.0f}" for p in paces), "", start_up])
            continue
        ratios = [pace / all_on for pace, all_on in zip(paces, usual, strict=True)]
        figures = (f"{ratio:.2f}" for ratio in (*ratios, geometric_mean(ratios)))
        rows.append([f"`{' '.join(options)}`" if options else "All on, again", *figures, start_up])
    title = f"High-level paths a second in {seconds:g} s on one core, over those with all on"
    header = ["Options", *(f"`{name}`" for name in names), "Geometric mean", "Shortest start-up"]
    return [Table(title, header, rows, "", None)]


def _optimizations(bench: Bench) -> list[str]:
    section = output_of([bench.chef, "--help"]).partition("--without <")[2]
    names = re.findall(r"^ +- ([\w-]+):", re.split(r"\n +(?:-\w, )?--\w", section)[0], re.MULTILINE)
    if not names:
        raise BenchError("`chef-x86 --help` lists no names for --without")
    return names
