"""Uses an installed chef-x86 from outside the project. `cargo xtask installs` runs this."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

PYTEST = Path(__file__).resolve().parents[1] / "keeping/pytest.txt"
WHEELS = Path(os.environ["WHEELS"])

SCRIPT = """\
from {} import SymbolicTest


class TagTest(SymbolicTest):
    def runTest(self) -> None:
        assert self.getString("tag", "\\0" * 3) != "<q>"
"""

TYPED = """\
import chef
import chef_x86
from chef import SymbolicTest, light
from chef.symbex import assumeascii

reveal_type(SymbolicTest().getString("a", ""))
reveal_type(light.SymbolicTest().getInt("a", 0))
reveal_type(chef.symbolize(1.5))
reveal_type(chef_x86.SymbolicTest().getBytes("a", b""))
"""


class Project(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é")))
        self.venv = self.folder / "env"
        self.env = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")}

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def call(self, *command, status=0):
        ran = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)
        return ran.stdout

    def assert_finds_and_replays(self, tool, package):
        self.write("tag.py", SCRIPT.format(package))
        options = ["--jobs", "1", "--time", "10m", "--out", "out"]
        self.call(tool, "--interp", "python-symbex", "--script", "tag.py", *options, status=1)
        tests = map(json.loads, (self.folder / "out/tests.jsonl").read_text().splitlines())
        self.assertEqual([test["inputs"] for test in tests if test["finding"]], [{"tag": "<q>"}])
        self.assertIn("Replayed 2 tests", self.call(tool, "replay", "out"))


class ByCargo(Project):
    def test_it_explores_and_replays(self):
        self.assert_finds_and_replays(os.environ["BY_CARGO"], "chef")

    def test_it_has_the_sources_to_build_from(self):
        tool = os.environ["BY_CARGO"]
        archive = Path(self.call(tool, "interp", "source", "lua-vanilla").strip())
        downloads = self.folder / "cache/downloads"
        downloads.mkdir(parents=True)
        (downloads / archive.name).write_bytes(archive.read_bytes())
        self.env["CHEF_X86_CACHE"] = str(downloads.parent)
        lua = self.call(tool, "interp", "path", "lua-base").strip()
        self.assertEqual(self.call(lua, "-e", "print(6 * 7)"), "42\n")


class ByPip(Project):
    def setUp(self):
        super().setUp()
        self.call(sys.executable, "-m", "venv", "--without-pip", self.venv)
        self.env["VIRTUAL_ENV"] = str(self.venv)
        self.env["PATH"] = f"{self.venv}/bin:{self.env['PATH']}"
        self.site_packages = next(self.venv.glob("lib/*/site-packages"))

    def pip(self, *arguments):
        self.call(os.environ["PIP"], "--python", self.venv / "bin/python", *arguments)

    def install(self, *names):
        self.pip("install", "--no-index", "--no-compile", "--find-links", WHEELS, *names)

    def python(self, code, status=0):
        return self.call("python", "-c", code, status=status).strip()

    def test_it_explores_by_itself_and_in_pytest(self):
        self.install("chef-x86", "pytest")
        self.assertIn("no other `chef` package", self.call("chef-x86", "doctor"))
        self.assert_finds_and_replays("chef-x86", "chef")
        self.write("test_tag.py", SCRIPT.format("chef"))
        self.assertIn("1 passed", self.call("pytest", "test_tag.py"))
        for options in (["--chef"], []):
            output = self.call("pytest", "test_tag.py", *options, status=1)
            self.assertIn("<q>", output)
            self.assertNotIn("another package", output)

    def test_both_names_are_one_typed_package(self):
        self.install("chef-x86")
        self.write("chef/cookbooks/default.rb", "")
        same = "import chef.light, chef_x86.light; print(chef.light is chef_x86.light)"
        self.assertEqual(self.python(same), "True")
        self.write("typed/use.py", TYPED)
        python = ["--python-executable", self.venv / "bin/python"]
        output = self.call(os.environ["MYPY"], "--strict", *python, "typed/use.py")
        revealed = [line.split('"')[1].split(".")[-1] for line in output.splitlines()[:-1]]
        self.assertEqual(revealed, ["str", "int", "float", "bytes"])

    def test_another_chef_keeps_its_files_and_its_name(self):
        self.install("other-chef")
        before = self.files()
        self.install("chef-x86")
        self.assertEqual(self.python("import chef; print(chef.OWNER)"), "other")
        self.pip("uninstall", "--yes", "chef-x86")
        self.assertEqual(self.files(), before)

        self.install("chef-x86")
        self.pip("uninstall", "--yes", "other-chef")
        self.python("from chef import SymbolicTest")

    def test_another_chef_is_pointed_out_and_there_is_a_way_round(self):
        self.install("chef-x86", "other-chef", "pytest")
        way_round = "write `from chef_x86 import SymbolicTest`"
        self.assertIn(way_round, self.call("chef-x86", "doctor"))
        self.write("test_theirs.py", "import chef\n\ndef test(): assert chef.OWNER == 'other'\n")
        self.write("test_tag.py", SCRIPT.format("chef_x86"))
        output = self.call("pytest")
        self.assertIn(way_round, output)
        self.assertIn("2 passed", output)
        self.assertIn("<q>", self.call("pytest", "--chef", "test_tag.py", status=1))

    def test_another_chef_wins_from_later_on_the_path(self):
        self.install("chef-x86")
        for number, file in enumerate(["chef/__init__.py", "chef.py", "chef/part.py"]):
            self.write(f"later{number}/{file}", "OWNER = 'other'")
            (self.site_packages / "later.pth").write_text(f"../../../../later{number}")
            module = "chef.part" if "part" in file else "chef"
            self.assertEqual(self.python(f"import {module}; print({module}.OWNER)"), "other")

    def files(self):
        files = (file for file in self.venv.rglob("*") if "__pycache__" not in file.parts)
        return {file: file.read_bytes() for file in files if file.is_file()}


def setUpModule():
    download = ["download", "--quiet", "--only-binary", ":all:", "--python-version", "3.11"]
    pinned = ["--require-hashes", "--requirement", PYTEST]
    subprocess.run([os.environ["PIP"], *download, *pinned, "--dest", WHEELS], check=True)

    info = "other_chef-1.dist-info"
    files = {
        "chef/__init__.py": "OWNER = 'other'\n",
        f"{info}/METADATA": "Metadata-Version: 2.1\nName: other-chef\nVersion: 1\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(WHEELS / "other_chef-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)


if __name__ == "__main__":
    unittest.main()
