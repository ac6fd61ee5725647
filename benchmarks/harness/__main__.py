"""`cargo xtask bench`."""

from harness import resources, search
from harness.command import run

# Soundness comes last, to replay the tests of the others.
BENCHMARKS = {
    "start": resources.start,
    "exec": resources.concrete_speed,
    "faults": search.faults,
    "puzzles": search.puzzles,
    "paths": search.paths,
    "memory": resources.memory,
    "soundness": search.soundness,
}

run("bench", BENCHMARKS, search.case_names())
