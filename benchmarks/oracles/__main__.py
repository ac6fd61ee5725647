"""`cargo xtask verify`."""

from harness import search
from harness.bench import listing
from harness.command import run
from oracles import completeness, crates, lua_completeness, regression, runs, values

# Soundness comes last, to replay the tests of the others.
ORACLES = {
    "instructions": crates.instructions,
    "expressions": crates.expressions,
    "merging": crates.merging,
    "regression": regression.regression,
    "completeness": completeness.completeness,
    "value-completeness": values.completeness,
    "lua-completeness": lua_completeness.completeness,
    "determinism": runs.determinism,
    "memory-limit": runs.memory_limit,
    "growth": runs.growth,
    "soundness": runs.soundness,
}

modules = [*regression.PLAN["quick"], *regression.PLAN["long"]]
functions = [*listing("short_inputs", "FUNCTIONS"), *lua_completeness.FUNCTIONS]
run(
    "verify",
    ORACLES,
    [*search.case_names(), *functions, *listing("small_values", "CASES"), *modules],
)
