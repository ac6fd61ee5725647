"""`cargo xtask bench`."""

from harness import mac_learning, patch_size, resources, search
from harness.command import run

# Soundness comes last, to replay the tests of the others.
BENCHMARKS = {
    "patch-size": patch_size.patch_size,
    "start": resources.start,
    "exec": resources.concrete_speed,
    "faults": search.faults,
    "puzzles": search.puzzles,
    "paths": search.paths,
    "mac-learning": mac_learning.mac_learning,
    "memory": resources.memory,
    "soundness": search.soundness,
}

run("bench", BENCHMARKS, [*search.case_names(), *mac_learning.case_names()])
