"""`cargo xtask bench`."""

from harness import ablation, concrete, mac_learning, patch_size, paths, resources, search, start
from harness.command import Checks, run

# Soundness comes last, to replay the tests of the others.
BENCHMARKS: Checks = {
    "patch-size": patch_size.patch_size,
    "start": start.start,
    "exec": concrete.concrete_speed,
    "faults": search.faults,
    "puzzles": search.puzzles,
    "paths": paths.paths,
    "ablation": ablation.ablation,
    "mac-learning": mac_learning.mac_learning,
    "memory": resources.memory,
    "soundness": search.soundness,
}

run("bench", BENCHMARKS, [*search.case_names(), *mac_learning.case_names()])
