//! Checks the lifter and both tiers against the host CPU and Unicorn. See `docs/instructions.md`.

mod cases;
mod census;
mod forms;
mod guest;
mod host;
mod programs;
mod sequences;
mod single;
mod specials;
mod state;
mod undefined;
mod unicorn;
mod unicorn_faults;
mod values;

use rand::SeedableRng;
use rand::rngs::SmallRng;

fn setting(variable: &str) -> Option<u64> {
    let text = std::env::var(variable).ok()?;
    Some(
        text.parse()
            .unwrap_or_else(|_| panic!("{variable} must be a number")),
    )
}

/// How many cases the oracle for single instructions runs at least. The other tests scale with it.
fn case_count() -> usize {
    setting("CHEF_X86_ORACLE_CASES").unwrap_or(100_000) as usize
}

fn seeded_rng() -> SmallRng {
    SmallRng::seed_from_u64(setting("CHEF_X86_ORACLE_SEED").unwrap_or(0))
}
