//! The optimizations that can be turned off, to measure one or to rule it out as a cause.

macro_rules! optimizations {
    ($($variant:ident $name:literal $summary:literal,)*) => {
        /// Turning one off changes speed, or the order of the search, and never the tests of an
        /// exhausted run.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum Optimization {
            $(#[doc = $summary] $variant,)*
        }

        impl Optimization {
            pub const ALL: &[Optimization] = &[$(Optimization::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Optimization::$variant => $name,)*
                }
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Optimization::$variant => $summary,)*
                }
            }
        }
    };
}

optimizations! {
    // Execution
    Checkpoints "checkpoints" "Start a path from a saved state near its branch",
    LineSnapshots "line-snapshots" "Save the 64-byte lines that a path has changed, not their pages",
    KeptTables "kept-tables" "Reuse the expression for a table that has not changed",
    LargeTables "large-tables" "Read a constant table of up to 256 KiB without a fork for each entry",
    PinnedRegisters "pinned-registers" "Keep the guest's busiest registers in the host's",
    ReturnPrediction "return-prediction" "Make the guest's calls and returns the host's",

    // Solving
    RecentExpressions "recent-expressions" "Find an expression that was built lately in one look-up",
    Prototypes "prototypes" "Tabulate a function of one byte once, whichever byte it is applied to",
    FloatRanges "float-ranges" "Rule branches on floats out by intervals",
    RecentModels "recent-models" "Try the changes that a recent model made, before any search",
    Inversion "inversion" "Read a model off a comparison with a set of strings",
    SolutionLists "solution-lists" "List the solutions of a small problem for later queries",
    Narrowing "narrowing" "Hand intervals from the conditions back to the bytes",
    Descent "descent" "Search by evaluation for floats, and for arithmetic that intervals cannot settle",

    // Search
    Bursts "bursts" "Under `auto`, give half the work to the branches that were met last",
    EarlyBranches "early-branches" "Under `auto`, while no tests come, pick branches where they first occur in the input",
    CheapestFirst "cheapest-first" "Under `auto`, while no tests come, pick the arithmetic that took least work to reach",
    Variation "variation" "Under `auto`, fill the bytes that a branch leaves open from other inputs",
    Mutants "mutants" "With variation, also run edited copies of inputs that reached new code",
    Sweeps "sweeps" "With mutants, while no tests come, make small changes to the inputs that got to rare places",
    ShortFirst "short-first" "Try an input's sizes in rising order, and under `auto` ever more slowly",
    NearMisses "near-misses" "Under `auto`, run an input that meets an unsolved branch's own condition",
    Scouts "scouts" "While paths leave many branches, run some picks concretely and explore them later",

    // Merging
    SmallRegions "small-regions" "Under `--merge dynamic`, join the sides of a short branch in one step, with no history",

    // Workers
    Trading "trading" "Let busy workers take each other's picks, the more so the less they find",
    Folding "folding" "Keep the pending branches that memory has no room for on disk",
    Renewal "renewal" "Start a worker afresh when its expressions take too much memory",
}
