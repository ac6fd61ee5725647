"""How `report` and its page do on a run of 100,000 tests."""

import json
import signal
import time
from pathlib import Path

from harness import explorer
from harness.bench import ROOT, Bench, BenchError, output_of
from harness.browser import chromium
from harness.table import Table

TESTS, QUICK_TESTS = 100_000, 3_000
MOST_LOAD_MS, MOST_ACTION_MS = 2000, 500

# Its paths are so short that all of them fit into the tree.
PROGRAM = """\
#include "chef.h"

int main(void) {
    char text[17] = {0};
    volatile int words = 0;
    chef_make_symbolic(text, sizeof text, "text");
    for (unsigned i = 0; i < sizeof text; i++) {
        if (text[i] == ' ') {
            words++;
        }
    }
    return 0;
}
"""

ACTIONS = {
    "Open the source": "$('#tab-source').click()",
    "Open the tree": "$('#tab-tree').click()",
    "Open a node": "$('.toggle[aria-expanded=false]').click()",
    "Open the list": "$('#tab-tests').click()",
    "Scroll to its end": "$('.list .scrolling').scrollTop = 1e9",
    "Open a test": "$('a.entry').click()",
    "Search": "$('input').value = 'x00\"'; $('input').dispatchEvent(new Event('input'))",
}
# Until the frame after the action has been drawn.
TIMED = """(async () => {{
    const $ = (selector) => document.querySelector(selector);
    const began = {began};
    {action};
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}})()"""


def report_page(bench: Bench) -> Table:
    """writing, loading and clicking through the report of 100,000 tests"""
    columns = [
        _measure(bench, _lua_run(bench)),
        _measure(bench, _c_run(bench), "--time", str(bench.seconds(60))),
    ]
    met = all(
        column["Load, ms"] <= MOST_LOAD_MS
        and all(column[f"{action}, ms"] <= MOST_ACTION_MS for action in ACTIONS)
        for column in columns
    )
    return Table(
        "The report of a large run, in headless Chromium",
        ["", "JSON parser in Lua", "Loop in C, `--time 60`"],
        [[name, *(f"{column[name]:,g}" for column in columns)] for name in columns[0]],
        f"loads within {MOST_LOAD_MS} ms, and answers within {MOST_ACTION_MS} ms",
        bench.judge(met),
    )


def _lua_run(bench: Bench) -> Path:
    """The example's parser on a longer text, and without the comments that make it hang."""
    folder = bench.folder("report", "lua")
    source = (ROOT / "examples/json_comments.lua").read_text()
    for old, new in (('self:accept("/*")', "false"), (r'"\0\0\0\0\0"', r'("\0"):rep(12)')):
        if old not in source:
            raise BenchError(f"examples/json_comments.lua no longer has {old}")
        source = source.replace(old, new)
    (folder / "parser.lua").write_text(source)
    return _explore(bench, folder, "--interp", "lua-symbex", "--script", "parser.lua")


def _c_run(bench: Bench) -> Path:
    folder = bench.folder("report", "c")
    (folder / "words.c").write_text(PROGRAM)
    output_of(["cc", "-O1", "-g", "-I", ROOT / "guest", "words.c", "-o", "words"], cwd=folder)
    return _explore(bench, folder, "--binary", "words")


def _explore(bench: Bench, folder: Path, *guest: str) -> Path:
    options = ["--out", "run", "--time", "1h", "--merge", "off", "--jobs", "1"]
    process = explorer.start([bench.chef, *guest, *options], folder)
    summary, wanted = folder / "run/summary.json", QUICK_TESTS if bench.quick else TESTS
    while process.poll() is None:
        if summary.exists() and json.loads(summary.read_bytes())["tests"] >= wanted:
            process.send_signal(signal.SIGINT)
            break
        time.sleep(0.2)
    if process.wait() not in (0, 1):
        raise BenchError(f"chef-x86 failed; see {folder}/chef-x86.log")
    return folder / "run"


def _measure(bench: Bench, run: Path, *options: str) -> dict[str, float]:
    began, page = time.monotonic(), run / "report.html"
    output_of([bench.chef, "report", run, *options])
    seconds, size = time.monotonic() - began, page.stat().st_size
    return {"Write, s": round(seconds, 1), "Size, MB": round(size / 1e6, 1)} | _use(page)


def _use(page: Path) -> dict[str, float]:
    """Other work on the machine adds to the wall time, but hardly to that of the page's thread."""
    with chromium() as browser:

        def number(script: str) -> int:
            return round(float(str(browser.evaluate(script))))

        def thread_ms() -> float:
            metrics = browser.call("Performance.getMetrics")["metrics"]
            return float(next(it["value"] for it in metrics if it["name"] == "ThreadTime")) * 1000

        browser.call("Performance.enable")
        browser.open(page)
        figures: dict[str, float] = {}
        used = 0.0
        for name, action in {"Load": "", **ACTIONS}.items():
            began = "performance.now()" if action else 0
            figures[f"{name}, ms"] = number(TIMED.format(began=began, action=action))
            before, used = used, thread_ms()
            figures[f"{name}, CPU ms"] = round(used - before)
        counts = {"Tests": "testCount", "In the tree": "tracedCount", "Explained": "explainedCount"}
        return {name: number(count) for name, count in counts.items()} | figures
