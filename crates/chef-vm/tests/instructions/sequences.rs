//! Whole programs: flags that cross blocks, traces, fuel, snapshots and code that changes itself.

use crate::cases::{RSP, random_state};
use crate::guest::Guest;
use crate::host::Host;
use crate::programs::{Generator, R14};
use crate::state::*;
use crate::undefined::DENORMAL_OPERAND;
use crate::values::pick;
use crate::{case_count, seeded_rng};
use chef_vm::{Exit, Features, PAGE_SIZE, Slot, Tiering};
use rand::Rng;
use rand::rngs::SmallRng;

/// Enough for a loop to get hot, so that traces of several blocks form.
const MANY_ROUNDS: u32 = 4000;
/// Compiled code needs about a hundred instructions of room to start.
const LEAST_SLICE: u64 = 500;

struct Trial {
    program: Program,
    start: State,
    undefined_flags: u64,
}

impl Trial {
    fn new(rng: &mut SmallRng, rounds: u32, modifies_itself: bool) -> Trial {
        let (rip, float_bits) = (
            CODE + rng.random_range(0..256),
            pick(rng, &[None, Some(32), Some(64)]),
        );
        let mut start = random_state(rng, rip, float_bits);
        start.general[RSP] = DATA + 0x400;
        start.general[R14] = DATA + PAGE_SIZE;
        let Generator {
            bytes, undefined, ..
        } = Generator::generate(rng, rounds, modifies_itself);
        Trial {
            program: Program { start: rip, bytes },
            start,
            undefined_flags: undefined,
        }
    }

    /// Anywhere but at the end, flags that nothing will read may be stale.
    fn mask(&self, mut state: State) -> State {
        let is_done = state.rip == self.program.start + self.program.bytes.len() as u64;
        state.flags &= if is_done {
            !self.undefined_flags
        } else {
            DIRECTION_FLAG
        };
        state.floats[MXCSR] &= !DENORMAL_OPERAND;
        state
    }

    fn compare(&self, who: &str, found: State, expected: &State, mismatches: &mut Mismatches) {
        let (found, expected) = (self.mask(found), self.mask(expected.clone()));
        if found != expected {
            mismatches.add(who.into(), || {
                self.program.listing() + &found.difference(&expected, &self.start)
            });
        }
    }

    /// Runs both tiers in slices, and checks that they stop at the same places with the same
    /// counts. Now and then the compiled one runs ahead and is put back.
    fn run_in_step(
        &self,
        rng: &mut SmallRng,
        guests: &mut [Guest; 2],
        slice: u64,
        mismatches: &mut Mismatches,
    ) -> State {
        let before = guests.each_mut().map(|guest| {
            guest.load(&self.program);
            guest.begin(&self.start);
            guest.machine.instructions()
        });
        loop {
            if rng.random_bool(0.2) {
                let snapshot = guests[1].machine.snapshot(chef_vm::Grain::Lines);
                guests[1].advance(rng.random_range(1..=slice));
                guests[1].machine.restore(&snapshot);
            }
            let instructions = rng.random_range(1..=slice);
            let stops = [0, 1].map(|tier| {
                let exit = guests[tier].advance(instructions);
                (exit, guests[tier].machine.instructions() - before[tier])
            });
            assert_eq!(stops[0], stops[1], "\n{}", self.program.listing());
            let [interpreted, compiled] = guests.each_mut().map(|guest| guest.state_at(stops[0].0));
            self.compare("compiled code", compiled, &interpreted, mismatches);
            if stops[0].0 != Exit::Budget {
                return interpreted;
            }
        }
    }
}

fn check_programs(programs: usize, guest: Guest, rounds: u32, modifies_itself: bool) {
    let (mut rng, mut mismatches, mut host) = (seeded_rng(), Mismatches::default(), Host::new());
    let mut guests = [Guest::new(Tiering::InterpretOnly), guest];
    if modifies_itself {
        guests.iter_mut().for_each(Guest::make_code_writable);
    }
    let mut completed = 0;
    for _ in 0..programs {
        let trial = Trial::new(&mut rng, rounds, modifies_itself);
        host.load(&trial.program);
        let cpu = host.run(&trial.start);
        let end = trial.run_in_step(
            &mut rng,
            &mut guests,
            (20 * u64::from(rounds)).max(LEAST_SLICE),
            &mut mismatches,
        );
        trial.compare("interpreter", end, &cpu, &mut mismatches);
        completed += usize::from(cpu.ending == Ending::Breakpoint);
    }
    mismatches.assert_none();
    assert!(
        2 * completed > programs,
        "only {completed} of {programs} programs ran to their end"
    );
    let counters = guests[1].machine.counters();
    println!("{programs} programs, {completed} without a fault: {counters:?}");
    // The interpreter does the end of each slice, and what comes before a loop gets hot.
    assert!(counters.compiled > counters.interpreted);
}

#[test]
fn short_loops_agree_with_the_cpu() {
    check_programs(case_count() / 100, Guest::new(Tiering::Eager), 3, false);
}

#[test]
fn hot_loops_agree_with_the_cpu() {
    check_programs(
        case_count() / 500,
        Guest::new(Tiering::WhenHot),
        MANY_ROUNDS,
        false,
    );
}

#[test]
fn loops_agree_with_the_cpu_without_the_compiler_s_features() {
    let features = Features {
        pins_registers: false,
        predicts_returns: false,
    };
    let guest = Guest::with_features(Tiering::WhenHot, features);
    check_programs(case_count() / 500, guest, MANY_ROUNDS / 10, false);
}

#[test]
fn code_that_modifies_itself_agrees_with_the_cpu() {
    check_programs(case_count() / 1000, Guest::new(Tiering::Eager), 3, true);
}

#[test]
fn symbolic_programs_give_the_concrete_results() {
    let (mut rng, mut mismatches) = (seeded_rng(), Mismatches::default());
    let [mut concrete, mut symbolic] = [Tiering::InterpretOnly, Tiering::Eager].map(Guest::new);
    let general = (0..16).map(Slot::general);
    let slots: Vec<_> = general
        .chain((0..32).map(|half| Slot::xmm(half / 2, half % 2)))
        .collect();
    for _ in 0..case_count() / 100 {
        let trial = Trial::new(&mut rng, 3, false);
        concrete.load(&trial.program);
        symbolic.load(&trial.program);
        symbolic.begin(&trial.start);
        // With few symbolic values, compiled code runs between their uses.
        let share = pick(&mut rng, &[0.1, 0.5, 1.0]);
        let hidden: Vec<_> = slots
            .iter()
            .copied()
            .filter(|_| rng.random_bool(share))
            .collect();
        let data = trial.start.general[R14];
        symbolic.hide(
            &mut rng,
            &hidden,
            std::slice::from_ref(&(data - 32..data + 32)),
        );
        trial.compare(
            "symbolic",
            symbolic.finish(),
            &concrete.run(&trial.start),
            &mut mismatches,
        );
    }
    mismatches.assert_none();
    assert!(symbolic.machine.counters().compiled > 0);
}
