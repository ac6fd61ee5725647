//! The points of the conformance suite, each with its remedy.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    /// Without it, tests are missing or wrong.
    Required,
    /// Without it, exploring is slower.
    Optimization,
    Optional,
}

pub struct Point {
    pub name: &'static str,
    pub rank: Rank,
    pub remedy: &'static str,
}

const fn required(name: &'static str, remedy: &'static str) -> Point {
    point(Rank::Required, name, remedy)
}

const fn point(rank: Rank, name: &'static str, remedy: &'static str) -> Point {
    Point { name, rank, remedy }
}

/// In the order in which they are shown.
pub const ALL: [&Point; 16] = [
    &BUILDS,
    &STARTS,
    &LOG_PC,
    &DECLARES,
    &INPUTS,
    &DISTINCT_HLPCS,
    &HLPCS_ACROSS_PATHS,
    &HLPCS_OVER_TIME,
    &OPCODES,
    &LINES,
    &OUTCOMES,
    &REPLAY,
    &POINTERS,
    &HASHES,
    &FAST_PATHS,
    &CONFIRM,
];

pub const BUILDS: Point = required(
    "build",
    "Correct the descriptor. With no `source`, `executable` is the path of a program that is \
     built already, from the descriptor's folder.",
);
pub const STARTS: Point = required(
    "start in the engine",
    "Build an ELF program for baseline x86-64 (-march=x86-64), and put all the environment that it \
     needs in `run.env`. `chef-x86 exec --interp NAME -- ARGS` shows its output.",
);
pub const LOG_PC: Point = required(
    "log_pc",
    "Include guest/chef.h, and call chef_log_pc(hlpc, opcode) in the dispatch loop, before each \
     instruction. An unpatched build lacks it on purpose: it replays tests, and cannot explore.",
);
pub const DECLARES: Point = required(
    "declared tests",
    "`run.explore` must start a test library that loads {script}, calls chef_begin_test(name) for \
     each test, runs the test where that returns 1, and exits with 0 after the last.",
);
pub const INPUTS: Point = required(
    "symbolic inputs",
    "Make each input with chef_make_input, under a name, and build the language's value from those \
     very bytes. Keep it within its bounds with chef_assume.",
);
pub const DISTINCT_HLPCS: Point = required(
    "distinct HLPCs",
    "Give each instruction an HLPC of its own, such as its function's id plus its offset, and \
     report it on every route through the dispatch loop.",
);
pub const HLPCS_ACROSS_PATHS: Point = required(
    "HLPCs stable across paths",
    "An address is no identity for code that is compiled late. Derive a function's id from its \
     file, line and bytecode. Do not report the instructions of the test library.",
);
pub const HLPCS_OVER_TIME: Point = required(
    "HLPCs stable over time",
    "Turn off quickening, superinstructions and any JIT, or report each instruction that they \
     stand for.",
);
pub const OPCODES: Point = required(
    "opcodes",
    "Pass the instruction's opcode to chef_log_pc. The search learns from it which instructions \
     can branch.",
);
pub const LINES: Point = required(
    "source lines",
    "Call chef_describe_code once for each function, with its file and the line of each HLPC. \
     Crashes, hangs and profiles are placed by it.",
);
pub const OUTCOMES: Point = required(
    "outcomes",
    "After a test, call chef_finish_path. Give an error's type, message and `file:line` to \
     chef_report, with CHEF_EXCEPTION_EXPECTED if it is documented. Then call chef_end_symbolic.",
);
pub const REPLAY: Point = required(
    "replay",
    "`vanilla` must name an unpatched build of the same version, whose `run.replay` runs each \
     test of {tests} and appends its outcome to {results}. If it does, a patch changes the language.",
);
pub const POINTERS: Point = point(
    Rank::Optimization,
    "no hot symbolic pointer",
    "Find where the value became a pointer. Bypass caches of small values and interning unless \
     chef_is_concrete holds, and pass sizes through chef_allocation_size (guest/runtime/chef_patch.h).",
);
pub const HASHES: Point = point(
    Rank::Optimization,
    "no hash of symbolic bytes",
    "Where chef_is_symbolic holds for a key, find it in a table by equality, or by a hash that \
     ignores its content. Leave the hashes of concrete keys alone.",
);
pub const FAST_PATHS: Point = point(
    Rank::Optimization,
    "no forks on fast paths",
    "Replace early exits with loops that fork once, such as chef_equal and chef_occurs \
     (guest/runtime/chef_patch.h), and link in guest/runtime/byte_loops.c. --profile finds more.",
);
pub const CONFIRM: Point = point(
    Rank::Optional,
    "confirming findings",
    "Give the vanilla twin a `run.confirm` that runs one recorded test in the engine \
     (docs/interpreters.md). Until then only `replay` tells a finding from a patch's side effect.",
);
