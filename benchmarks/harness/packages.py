"""The faults that chef-x86, Atheris and CrossHair find in popular parsers from PyPI."""

import json
import os
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from drivers import fault_log
from drivers.fault_log import Input
from harness import explorer
from harness.bench import ROOT, Bench, BenchError, output_of
from harness.table import Table

SECONDS = 300
PINS = ROOT / "benchmarks/packages.txt"
# What a hang costs Atheris, and how long CrossHair may stay in a path after its time.
HANG_SECONDS, OVERRUN_SECONDS = 10, 30
LONGEST_SHOWN = 48

GOAL = """\
import {module}

{set_up}


def goal(s: {hint}) -> None:
    try:
        {call}
    except ({documented}):
        pass
"""


@dataclass
class Parser:
    module: str
    call: str
    # The exceptions that the package's documents give for bad input.
    documented: str = ""
    set_up: str = ""
    hint: str = "str"


PARSERS = {
    "pyyaml": Parser("yaml", "yaml.safe_load(s)", "yaml.YAMLError"),
    "python-dateutil": Parser(
        "dateutil.parser",
        "dateutil.parser.parse(s, default=DEFAULT)",
        "dateutil.parser.ParserError, OverflowError",
        "import datetime\nDEFAULT = datetime.datetime(2020, 1, 1)",
    ),
    "packaging": Parser(
        "packaging.requirements",
        "packaging.requirements.Requirement(s)",
        "packaging.requirements.InvalidRequirement",
    ),
    # CrossHair gives up on a function that a cache makes run differently the second time.
    "jmespath": Parser(
        "jmespath",
        "jmespath.parser.Parser.purge(); jmespath.compile(s)",
        "jmespath.exceptions.JMESPathError",
    ),
    "tomlkit": Parser("tomlkit", "tomlkit.parse(s)", "tomlkit.exceptions.TOMLKitError"),
    "sqlparse": Parser(
        "sqlparse",
        "sqlparse.format(s, reindent=True)",
        "sqlparse.exceptions.SQLParseError",
        "sqlparse.parse('a')",
    ),
    "markdown-it-py": Parser(
        "markdown_it",
        "MARKDOWN.render(s)",
        set_up="MARKDOWN = markdown_it.MarkdownIt()\nMARKDOWN.render('a')",
    ),
    "isodate": Parser("isodate", "isodate.parse_duration(s)", "ValueError"),
    "jinja2": Parser(
        "jinja2",
        "JINJA.from_string(s)",
        "jinja2.TemplateError",
        "JINJA = jinja2.Environment()\nJINJA.from_string('a')",
    ),
    "pyasn1": Parser(
        "pyasn1.codec.ber.decoder",
        "pyasn1.codec.ber.decoder.decode(s)",
        "pyasn1.error.PyAsn1Error",
        hint="bytes",
    ),
}

# By type and place: the shortest input, and its message.
Faults = dict[tuple[str, str], tuple[Input, str]]


def install(bench: Bench) -> Path:
    site = bench.work / "packages/site-packages"
    stamp = site / PINS.name
    if not (stamp.exists() and stamp.read_text() == PINS.read_text()):
        shutil.rmtree(site, ignore_errors=True)
        pip = "python3 -m pip install --quiet --disable-pip-version-check --no-compile"
        wheels = "--only-binary :all: --python-version 3.11 --require-hashes"
        output_of([*pip.split(), *wheels.split(), "--requirement", PINS, "--target", site])
        output_of([sys.executable, "-m", "compileall", "-q", site])
        shutil.copy(PINS, stamp)
    return site


class Hunt:
    """One tool on one package. It leaves inputs in the folder's log."""

    def __init__(self, bench: Bench, site: Path, package: str, folder: Path) -> None:
        self.bench, self.site, self.folder = bench, site, folder
        self.parser, self.seconds = PARSERS[package], bench.seconds(SECONDS)
        self.environment = os.environ | {
            "PYTHONPATH": f"{folder}:{site}:{ROOT / 'benchmarks'}",
            "PYTHONHASHSEED": "0",
            "PYTHONUTF8": "1",
        }
        (folder / "goal.py").write_text(GOAL.format(**vars(self.parser)))

    def log(self, inputs: list[Input]) -> None:
        with open(self.folder / fault_log.LOG, "a") as log:
            log.writelines(f"{value!a}\n" for value in inputs)

    def peer(self, driver: str, seconds: float) -> subprocess.Popen[bytes]:
        command = [str(self.bench.peer_python), "-B", "-m", f"drivers.{driver}", str(seconds)]
        with open(self.folder / "peer.log", "ab") as log:
            return subprocess.Popen(
                command, cwd=self.folder, env=self.environment, stdout=log, stderr=log
            )

    def chef(self) -> None:
        command: list[str | Path] = [self.bench.chef, "--function", "goal:goal", "--no-venv"]
        command += ["--interp", self.bench.interp, "--path", self.site, "--out", "run"]
        command += ["--jobs", "1", "--time", str(self.seconds)]
        run = explorer.finish(explorer.start(command, self.folder), self.folder)
        file = run.folder / "findings.json"
        findings = json.loads(file.read_bytes())["findings"] if file.exists() else []
        self.log([explorer.value_of(finding["inputs"]["s"]) for finding in findings])
        explorer.thin(run.folder)

    def atheris(self) -> None:
        """Starts it again on its corpus after each input that ends it."""
        left = self.seconds
        while left > 0 and self.peer("hunt_atheris", left).wait() != 0:
            current = self.folder / "current"
            if not (current.exists() and (content := current.read_bytes())):
                raise BenchError(f"Atheris did not start; see {self.folder}/peer.log")
            data = content[4:][: int.from_bytes(content[:4])]
            self.log([data.decode(errors="replace") if self.parser.hint == "str" else data])
            left -= float((self.folder / "spent").read_text()) + HANG_SECONDS

    def crosshair(self) -> None:
        process = self.peer("hunt_crosshair", self.seconds)
        limit = int(self.seconds) + OVERRUN_SECONDS
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit))
        if process.wait() > 0:
            sys.stderr.write(f"CrossHair ended with an error; see {self.folder}/peer.log\n")

    def faults(self) -> Faults:
        """Those that the logged inputs show natively."""
        command = [sys.executable, "-B", "-m", "drivers.judge_faults"]
        lines = subprocess.check_output(command, cwd=self.folder, env=self.environment)
        inputs, faults = fault_log.read(self.folder), Faults()
        results = sorted(map(json.loads, lines.splitlines()), key=lambda it: len(inputs[it[0]]))
        for index, kind, place, message in results:
            faults.setdefault((kind, place), (inputs[index], message))
        return faults


TOOLS: dict[str, Callable[[Hunt], None]] = {
    "chef-x86": Hunt.chef,
    "Atheris": Hunt.atheris,
    "CrossHair": Hunt.crosshair,
}


def hunt(bench: Bench, site: Path, package: str, tool: str) -> Faults:
    """A peer's finished run is kept, until its goal, its budget or a pinned version changes."""
    pins = (ROOT / "benchmarks/peers.txt").read_text() + PINS.read_text()
    recipe = f"{PARSERS[package]}\n{bench.seconds(SECONDS)}\n{pins}"
    folder = bench.work / "packages" / f"{package}-{tool}"
    stamp = folder / "finished"
    if tool != "chef-x86" and stamp.exists() and stamp.read_text() == recipe:
        return Hunt(bench, site, package, folder).faults()
    run = Hunt(bench, site, package, bench.folder("packages", folder.name))
    TOOLS[tool](run)
    stamp.write_text(recipe)
    return run.faults()


def shown(value: Input) -> str:
    text = ascii(value)
    if len(text) > LONGEST_SHOWN:
        return f"``{text[:LONGEST_SHOWN]}``… ({len(value):,} long)"
    return f"``{text}``" if "`" in text else f"`{text}`"


def packages(bench: Bench) -> list[Table]:
    """faults in ten parsers from PyPI, 5 minutes each, beside Atheris and CrossHair"""
    site, names = install(bench), bench.select(PARSERS)[: 1 if bench.quick else None]
    tools = list(TOOLS)[: None if bench.peer_python else 1]
    cells = [(name, tool) for tool in tools for name in names]
    results = bench.on_cores(lambda cell: hunt(bench, site, *cell), cells)
    found = dict(zip(cells, results, strict=True))
    versions = dict(line.split()[0].split("==") for line in PINS.read_text().splitlines()[1:])
    counts: list[list[object]] = []
    rows: list[list[object]] = []
    for name in names:
        package = f"{name} {versions[name]}"
        faults = sorted({fault for tool in tools for fault in found[name, tool]})
        counts.append([package, len(faults), *(len(found[name, tool]) for tool in tools)])
        for fault in faults:
            finders = [tool for tool in tools if fault in found[name, tool]]
            value = min((found[name, tool][fault][0] for tool in finders), key=len)
            place = fault[1] and f"`{fault[1]}`"
            rows.append([package, fault[0], place, shown(value), ", ".join(finders)])
    totals = [sum(len(found[name, tool]) for name in names) for tool in tools]
    counts.append(["All", len(rows), *totals])
    return [
        Table("Distinct faults", ["Package", "Faults", *tools], counts, "", None),
        Table("Each fault", ["Package", "Fault", "Place", "Input", "Found by"], rows, "", None),
    ]
