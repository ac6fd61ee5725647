"""How many lines it takes to turn each interpreter into an engine, from its descriptor."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from harness.bench import ROOT, Bench, BenchError
from harness.table import Table

GROUPS = {"base": "HLPC", "ptr": "Symbolic pointers", "hash": "Hashes", "symbex": "Fast paths"}
# Table 2 of the paper, which does not split its optimizations by kind.
PAPER: list[list[object]] = [
    ["Chef: CPython 2.7.3", 47, "", "", "", 321, "", 1320, 103],
    ["Chef: Lua 5.2.2", 44, "", "", "", 277, "", 154, 87],
]


def patch_size(_: Bench) -> Table:
    """lines that the patches change in each interpreter; explores nothing"""
    names = sorted(file.stem for file in (ROOT / "interpreters").glob("*-symbex.toml"))
    header = ["Interpreter", *GROUPS.values(), "Added", "Removed", "Our own C", "Test library"]
    rows = [*sorted(map(_row, names), key=str), *PAPER]
    return Table("Non-blank lines, comments included", header, rows, "", None)


def _row(name: str) -> list[object]:
    chain = _lineage(name)
    patches = _files(path for each in chain for path in each.get("patches", []))
    if strays := [str(patch) for patch in patches if patch.parent.name not in GROUPS]:
        raise BenchError(f"not in a folder named {', '.join(GROUPS)}: {', '.join(strays)}")
    linked = _sources(chain, "build")
    library = _sources(chain, "library") - linked
    title = next(each["description"] for each in chain if "source" in each).split(",")[0]
    return [
        title,
        *(_changed((p for p in patches if p.parent.name == group), "+") for group in GROUPS),
        f"**{_changed(patches, '+')}**",
        _changed(patches, "-"),
        _lines(linked),
        _lines(library),
    ]


def _lineage(name: str) -> list[dict[str, Any]]:
    """A descriptor, and then those that it extends."""
    descriptor = tomllib.loads((ROOT / f"interpreters/{name}.toml").read_text())
    return [descriptor, *(_lineage(descriptor["extends"]) if "extends" in descriptor else [])]


def _sources(chain: list[dict[str, Any]], step: str) -> set[Path]:
    """The files of a step, less its shell scripts."""
    files = _files(path for each in chain for path in each.get(step, {}).get("files", []))
    return {file for file in files if file.suffix != ".sh"}


def _files(references: Iterable[str]) -> set[Path]:
    tops = [ROOT / reference.removeprefix("builtin:") for reference in references]
    paths = (path for top in tops for path in (top, *top.rglob("*")))
    return {path for path in paths if path.is_file() and "__pycache__" not in path.parts}


def _changed(patches: Iterable[Path], sign: str) -> int:
    count = 0
    for patch in patches:
        _reason, _, diff = patch.read_text().partition("\n--- ")
        lines = (line for line in diff.splitlines() if not line.startswith(("--- a/", "+++ b/")))
        count += sum(line.startswith(sign) and bool(line[1:].strip()) for line in lines)
    return count


def _lines(files: Iterable[Path]) -> int:
    return sum(bool(line.strip()) for file in files for line in file.read_text().splitlines())
