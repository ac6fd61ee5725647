"""`cargo xtask bench`."""

from harness import (
    ablation,
    cluster,
    concolic,
    concrete,
    growth,
    mac_learning,
    merge_coreutils,
    merge_echo,
    merge_interpreters,
    packages,
    patch_size,
    paths,
    report_page,
    scaling,
    search,
    smt_solvers,
    solver,
    start,
)
from harness.command import Checks, run

# Soundness comes last, to replay the tests of the others.
BENCHMARKS: Checks = {
    "patch-size": patch_size.patch_size,
    "start": start.start,
    "exec": concrete.concrete_speed,
    "faults": search.faults,
    "puzzles": search.puzzles,
    "more-puzzles": search.more_puzzles,
    "paths": paths.paths,
    "ablation": ablation.ablation,
    "solver": solver.solver,
    "bitwuzla": smt_solvers.bitwuzla,
    "growth": growth.growth,
    "mac-learning": mac_learning.mac_learning,
    "concolic": concolic.concolic,
    "merge-echo": merge_echo.merge_echo,
    "merge-coreutils": merge_coreutils.merge_coreutils,
    "merge-operations": merge_interpreters.merge_operations,
    "merge-targets": merge_interpreters.merge_targets,
    "packages": packages.packages,
    "jobs": scaling.jobs,
    "cluster": cluster.cluster,
    "pending": scaling.pending,
    "long-run": scaling.long_run,
    "report": report_page.report_page,
    "soundness": search.soundness,
}

cases = [*search.case_names(), *mac_learning.case_names(), *concolic.case_names()]
run("bench", BENCHMARKS, [*cases, *merge_coreutils.PROGRAMS, *packages.PARSERS])
