"""The long forms of the oracles that are Rust tests."""

import os
import re
import subprocess

from harness.bench import ROOT, Bench
from harness.table import Table


def instructions(bench: Bench) -> Table:
    """a million cases against the host CPU and Unicorn, and symbolic against concrete"""
    return _cargo_test(bench, "instructions", ["chef-vm"], CHEF_X86_ORACLE_CASES="1000000")


def expressions(bench: Bench) -> Table:
    """the simplifier, the value sets and the caches against brute force and Z3"""
    return _cargo_test(bench, "expressions", ["chef-expr", "chef-solver"], CHEF_TEST_SCALE="20")


def merging(bench: Bench) -> Table:
    """every way of merging against brute force, on random C programs"""
    only = "random_programs"
    return _cargo_test(bench, "merging", ["chef-engine"], only, CHEF_RANDOM_PROGRAMS="600")


def _cargo_test(
    bench: Bench, name: str, crates: list[str], only: str = "", **settings: str
) -> Table:
    log = bench.folder(name, "cargo") / "log"
    command = [os.environ.get("CARGO", "cargo"), "test", "--release", "--locked"]
    command += [f"--package={crate}" for crate in crates]
    with open(log, "wb") as stream:
        status = subprocess.run(
            [*command, "--no-fail-fast", "--", "--show-output", only],
            cwd=ROOT,
            env=os.environ | settings,
            stdout=stream,
            stderr=stream,
        ).returncode
    text = log.read_text(errors="replace")
    passed, failed = (
        sum(map(int, re.findall(rf"(\d+) {word};", text))) for word in ("passed", "failed")
    )
    setting = " ".join(f"{key}={value}" for key, value in settings.items())
    return Table(
        f"{name.title()}: `{setting}`",
        ["Crates", "Tests passed", "Tests failed"],
        [[", ".join(f"`{crate}`" for crate in crates), passed, failed]],
        "every test passes",
        status == 0 and passed > 0,
        [f"the tests' own counts are in {log}"],
    )
