"""The coverage driver's set-up. The tests of `chef-x86` check its data, with coverage.py."""

import subprocess
import sys

from tests.support import LIBRARY, ReplayCase, run_test


class CoverageTest(ReplayCase):
    def test_a_build_without_sqlite3_is_told_the_package(self) -> None:
        self.write(run_test("pass"), {})
        entry = "import sys; sys.modules['_sqlite3'] = None; import chef._main as m; m.coverage()"
        arguments = [self.folder, self.folder, self.tests, self.results, 1, self.script]
        process = subprocess.run(
            [sys.executable, "-BSP", "-c", entry, *map(str, arguments)],
            env={"PYTHONPATH": str(LIBRARY), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(process.returncode, 2)
        self.assertIn("install libsqlite3-dev", process.stderr)
