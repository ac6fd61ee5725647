"""An exhausted run of Lua against brute force over every short input."""

import re
from collections import defaultdict

from harness import explorer
from harness.bench import TARGETS, Bench, blindly_merged, in_parallel, merged, output_of
from harness.table import Table
from oracles import missed
from oracles.missed import Case

FUNCTIONS = re.findall(r"^function cases\.(\w+)", (TARGETS / "short_inputs.lua").read_text(), re.M)
SECONDS = 3600

# Each build's twin, and its input lengths. The quick form tries only the last. To intern an input,
# `lua-base` forks on its hash, which for two bytes is too slow to exhaust.
BUILDS = {
    "lua-base": ("lua-vanilla", (1,)),
    "lua-ptr": ("lua-vanilla", (1, 2)),
    "lua-hash": ("lua-vanilla", (1, 2)),
    "lua-symbex": ("lua-vanilla", (1, 2)),
    "lua5.2-symbex": ("lua5.2-vanilla", (1, 2)),
    **dict.fromkeys(merged("lua-ptr"), ("lua-vanilla", (1, 2))),
    blindly_merged("lua-ptr"): ("lua-vanilla", (1,)),
}

SCRIPT = """\
local chef = require "chef"
local cases = require "short_inputs"

for name, length in ("{cases}"):gmatch("(%S+)_(%d)") do
  local default = ("\\0"):rep(tonumber(length))
  chef.test(name .. "_" .. length, function(t)
    cases[name](t:getstring("s", default))
  end, {{ expected = "" }})
end
"""


def _plan(bench: Bench, build: str) -> list[Case]:
    lengths = BUILDS[build][1][-1:] if bench.quick else BUILDS[build][1]
    return [(name, length) for length in lengths for name in bench.select(FUNCTIONS)]


def _name(case: Case) -> str:
    return f"{case[0]}_{case[1]}"


def _word(build: str) -> str:
    return build.replace(" ", "")


def completeness(bench: Bench) -> Table:
    """exhausted runs of Lua against all inputs of one or two bytes"""
    plans = {build: plan for build in BUILDS if (plan := _plan(bench, build))}

    def explore(build: str) -> explorer.Run:
        folder = bench.folder("lua-completeness", build)
        script = SCRIPT.format(cases=" ".join(map(_name, plans[build])))
        return explorer.explore_script(bench.on(build), script, folder, SECONDS, suffix=".lua")

    runs = dict(zip(plans, in_parallel(explore, plans), strict=True))
    # One brute force serves all the builds of a twin.
    inputs: dict[tuple[str, Case], list[str]] = defaultdict(list)
    for build, run in runs.items():
        tests = run.tests()
        for case in plans[build]:
            found = [test["inputs"]["s"]["bytes"] for test in tests if test["test"] == _name(case)]
            inputs[BUILDS[build][0], case] += [f"{_word(build)} {digits}\n" for digits in found]
    twins = {twin: bench.executable(twin) for twin in {twin for twin, _ in inputs}}

    def compare(key: tuple[str, Case]) -> list[str]:
        twin, (function, length) = key
        script, lists = TARGETS / "brute_force.lua", "".join(inputs[key])
        return output_of([twins[twin], "-E", script, function, str(length)], lists).splitlines()

    answers = dict(zip(inputs, in_parallel(compare, inputs), strict=True))

    def answer(build: str, case: Case) -> tuple[int, list[bytes]]:
        count, *lacks = answers[BUILDS[build][0], case]
        missing = [digits for name, digits in map(str.split, lacks) if name == _word(build)]
        return int(count), list(map(bytes.fromhex, missing))

    return missed.table("Completeness of Lua against brute force", runs, plans, answer)
