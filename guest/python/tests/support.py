"""Replays recorded tests in a child interpreter, as chef-x86 does."""

import json
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import Any

LIBRARY = Path(__file__).resolve().parent.parent
HEADER = "import chef, os, sys\nfrom chef import SymbolicTest\n"


def run_test(body: str) -> str:
    """A script whose test `T` has this body, from line 5 on."""
    lines = textwrap.indent(textwrap.dedent(body).strip(), " " * 8)
    return f"class T(SymbolicTest):\n    def runTest(self):\n{lines}\n"


class ReplayCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))
        self.script = self.folder / "probe.py"
        self.tests = self.folder / "tests.jsonl"
        self.results = self.folder / "results.jsonl"
        self.module_paths: list[Path] = []
        self.timeout = 20.0

    def write(self, source: str, *inputs: dict[str, Any], test: str = "T", **extra: Any) -> None:
        """Write the script, after the two lines of `HEADER`, and a test for each of `inputs`."""
        self.script.write_text(HEADER + textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
        records = [{"id": i, "test": test, "inputs": v, **extra} for i, v in enumerate(inputs)]
        self.tests.write_text("".join(json.dumps(record) + "\n" for record in records))

    def launch(self) -> subprocess.CompletedProcess[str]:
        self.results.unlink(missing_ok=True)
        arguments = [self.tests, self.results, self.timeout, self.script, *self.module_paths]
        entry = "from chef._main import replay; replay()"
        return subprocess.run(
            [sys.executable, "-BSP", "-c", entry, *map(str, arguments)],
            env={"PYTHONPATH": str(LIBRARY), "PYTHONUTF8": "1"},
            cwd=self.script.parent,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )

    def replay(self) -> list[dict[str, Any]]:
        process = self.launch()
        self.assertEqual((process.returncode, process.stdout, process.stderr), (0, "", ""))
        return [json.loads(line) for line in self.results.read_text().splitlines()]

    def outcomes(self, key: str) -> list[Any]:
        return [result["outcome"].get(key) for result in self.replay()]

    def setup_error(self) -> str:
        process = self.launch()
        self.assertEqual(process.returncode, 2, process.stderr)
        self.assertEqual(len(process.stderr.splitlines()), 1, process.stderr)
        return process.stderr.strip()
