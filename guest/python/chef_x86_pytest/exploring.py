"""Runs chef-x86 on one test class, and reads what it found."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from . import settings
from .settings import Trouble
from .store import Stored, printable

RUN_FORMAT = 1

# Importing the file, and not running it, lets it be part of a package.
_SCRIPT = """\
import importlib

Test = getattr(importlib.import_module({module!a}), {name!a})
"""


@dataclass
class Finding:
    test: Stored
    headline: str
    traceback: str
    command: str
    # Natively, such a test would make the call that the engine's sandbox refused.
    refused_call: str | None


@dataclass
class Run:
    folder: Path
    output: str
    # Why the run proves nothing, if it broke off.
    error: str | None
    tests: int = 0
    exhausted: bool = False
    findings: list[Finding] = field(default_factory=list)
    new_code: list[Stored] = field(default_factory=list)


def explore(config: pytest.Config, file: Path, name: str, folder: Path) -> Run:
    """`folder` is empty, and gets the script and the run folder."""
    root, module = _import_name(file)
    script, out = folder / f"explore_{name}.py", folder / "run"
    script.write_text(_SCRIPT.format(module=module, name=name))
    chosen = settings.options(config)
    command = [str(settings.binary(config)), "--script", str(script), "--out", str(out)]
    command += [*_environment(chosen), *chosen]
    for path in _module_path(root):
        command += ["--path", path]

    status, output, errors = _execute(command, config.rootpath)
    problem = None
    if status not in (0, 1):
        problem = errors.strip() or output.strip() or f"chef-x86 ended with status {status}"
    run = Run(out, errors + output, problem)
    if (out / "summary.json").exists():
        _read(run)
    elif problem is None:
        run.error = f"chef-x86 left no run folder\n{run.output}"
    return run


def _import_name(file: Path) -> tuple[Path, str]:
    root, parts = file.parent, [file.stem]
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, parts = root.parent, [root.name, *parts]
    return root, ".".join(parts)


def _environment(chosen: list[str]) -> list[str]:
    """That of this pytest, whichever is active."""
    given = {word.partition("=")[0] for word in chosen}
    if given & {"--venv", "--no-venv"}:
        return []
    if sys.prefix != sys.base_prefix:
        return ["--venv", sys.prefix]
    is_313 = sys.version_info[:2] == (3, 13) and "--interp" not in given
    return ["--no-venv", *(["--interp", "python3.13-symbex"] if is_313 else [])]


def _module_path(root: Path) -> list[str]:
    """What pytest, its configuration and conftest.py have made importable."""
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    own = {standard, standard / "lib-dynload"}
    paths = [Path(entry or os.curdir).resolve() for entry in sys.path if isinstance(entry, str)]
    if root.resolve() not in paths:
        paths.insert(0, root.resolve())
    return [str(path) for path in dict.fromkeys(paths) if path.exists() and path not in own]


def _execute(command: list[str], folder: Path) -> tuple[int, str, str]:
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise Trouble(f"cannot run {command[0]}: {error.strerror}") from None
    try:
        output, errors = process.communicate()
    except BaseException:
        # As at Ctrl-C, or at the alarm of pytest-timeout.
        process.send_signal(signal.SIGTERM)
        try:
            process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            process.kill()
        raise
    return process.returncode, output, errors


def _document(file: Path) -> Any:
    document = json.loads(file.read_bytes())
    if document["format"] != RUN_FORMAT:
        raise Trouble(f"{file} has format {document['format']}; the plugin reads {RUN_FORMAT}")
    return document


def _read(run: Run) -> None:
    summary = _document(run.folder / "summary.json")
    run.tests, run.exhausted = summary["tests"], summary["exhausted"]
    if summary["ended"] == "interrupt":
        run.error = run.error or "chef-x86 was interrupted"
    described = {}
    if (run.folder / "findings.json").exists():
        described = {it["id"]: it for it in _document(run.folder / "findings.json")["findings"]}

    groups: dict[tuple[str, ...], dict[str, Any]] = {}
    with open(run.folder / "tests.jsonl", "rb") as lines:
        for test in (json.loads(line) for line in lines if line.endswith(b"\n")):
            outcome = test["outcome"]
            if test["finding"]:
                group = tuple(outcome.get(key, "") for key in ("kind", "type", "location"))
                if group not in groups or test["id"] in described:
                    groups[group] = test | described.get(test["id"], {})
            elif test.get("new_code") and not test.keys() & {"divergence", "refused_call"}:
                run.new_code.append(Stored(test["inputs"], None, _needs_isolation(outcome)))
    run.findings = [_finding(test) for test in groups.values()]


def _needs_isolation(outcome: dict[str, Any]) -> bool:
    return (
        outcome["kind"] in ("crash", "hang")
        or "status" in outcome
        or outcome.get("type") in ("KeyboardInterrupt", "MemoryError")
    )


def _finding(test: dict[str, Any]) -> Finding:
    outcome = test["outcome"]
    fault = outcome.get("type") or outcome["kind"]
    if place := outcome.get("location"):
        fault += f" at {os.path.basename(place) if os.path.isabs(place) else place}"
    message = outcome.get("message")
    return Finding(
        test=Stored(test["inputs"], fault, _needs_isolation(outcome)),
        headline=printable(f"{fault}: {message}" if message else fault),
        traceback=test.get("traceback") or "\n".join(outcome.get("backtrace", ())),
        command=test.get("command") or "",
        refused_call=test.get("refused_call"),
    )
