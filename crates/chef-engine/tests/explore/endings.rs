//! Crashes, hangs and instructions that the engine cannot run.

use crate::support::{Run, explore, guest, input};
use chef_engine::{Cause, Outcome};

struct Crash<'a> {
    input: &'a [u8],
    signal: &'a str,
    location: &'a str,
    functions: Vec<&'a str>,
}

#[track_caller]
fn only_crash(run: &Run) -> Crash<'_> {
    let [test] = run.findings()[..] else {
        panic!("not one finding: {:?}", run.tests)
    };
    let Outcome::Crash {
        signal,
        location,
        backtrace,
        ..
    } = &test.outcome
    else {
        panic!("no crash: {test:?}")
    };
    let functions = backtrace
        .iter()
        .filter_map(|frame| frame.split(['+', ' ']).next());
    Crash {
        input: input(test),
        signal,
        location,
        functions: functions.collect(),
    }
}

#[test]
fn a_possible_division_by_zero_is_a_branch() {
    let run = explore("endings", "division").exhausted();
    let crash = only_crash(&run);
    assert_eq!(crash.signal, "SIGFPE");
    assert_eq!(crash.input, 123456_i32.to_le_bytes());
}

#[test]
fn all_the_wild_values_of_an_address_are_one_path() {
    for test in ["wild_read", "wild_write"] {
        let run = explore("endings", test).exhausted();
        let crash = only_crash(&run);
        assert_eq!((crash.signal, crash.functions[0]), ("SIGSEGV", test));
        assert_eq!(crash.input[4..], 0xc0ffee_u32.to_le_bytes());
    }
}

#[test]
fn a_wild_jump_is_placed_at_its_call() {
    let run = explore("endings", "wild_jump").exhausted();
    let crash = only_crash(&run);
    assert_eq!(crash.functions[1..3], ["wild_jump", "declare_wild_jump"]);
    assert!(crash.location.starts_with("wild_jump+"));
}

#[test]
fn a_handler_that_could_tell_wild_addresses_apart_narrows_the_search() {
    let run = explore("endings", "handled_wild_write");
    assert_eq!(run.statuses().last(), Some(&11));
    assert_eq!(run.narrowed_by(Cause::Concretization).len(), 1);
}

#[test]
fn the_backtrace_of_an_abort_leads_through_libc_to_the_program() {
    let run = explore("endings", "aborts").exhausted();
    let crash = only_crash(&run);
    assert_eq!((crash.signal, crash.input), ("SIGABRT", &b"x"[..]));
    assert!(crash.location.starts_with("give_up+"));
    let calls = ["abort", "give_up", "aborts", "declare_aborts"];
    assert!(crash.functions.windows(4).any(|frames| frames == calls));
}

#[test]
fn a_stack_overflow_is_a_crash() {
    let run = explore("endings", "stack_overflow").exhausted();
    let crash = only_crash(&run);
    assert_eq!((crash.signal, crash.input), ("SIGSEGV", &b"("[..]));
    assert_eq!(crash.functions, ["descend"; 64]);
}

#[test]
fn hangs_in_one_loop_are_placed_at_its_head() {
    let mut guest = guest("endings", "hangs");
    guest.options.path_instructions = 2_000_000;
    let run = guest.explore();
    assert_eq!((run.findings().len(), run.statuses().len()), (64, 64));
    let hang = Outcome::Hang {
        location: "script:11".into(),
    };
    assert!(run.findings().iter().all(|test| test.outcome == hang));
    assert_eq!(run.narrowed_by(Cause::InstructionBudget), ["script:11"]);
}

#[test]
fn hangs_do_not_starve_the_paths_that_end() {
    let mut guest = guest("endings", "hangs");
    guest.options.path_instructions = u64::MAX;
    let run = guest.explore_until(|tests, _| tests.len() == 8).unwrap();
    assert_eq!(run.statuses(), [0; 8]);
}

#[test]
fn an_unsupported_instruction_ends_its_path_only() {
    let run = explore("endings", "unsupported_instruction");
    assert_eq!(run.statuses(), [0]);
    let [place] = run.narrowed_by(Cause::UnsupportedInstruction)[..] else {
        panic!("{:?}", run.statistics)
    };
    assert!(place.contains("`vzeroupper` at 0x") && place.contains("unsupported_instruction+"));
}

#[test]
fn a_denied_call_is_counted_once_and_marks_the_paths_that_follow_it() {
    let run = explore("endings", "denied_call");
    let marked = [0, 1, 2].map(|status| run.with_status(status).refused_call.is_some());
    assert_eq!(marked, [false, true, true]);
    assert_eq!(run.narrowed_by(Cause::DeniedCall).len(), 1);
    assert_eq!(run.statistics.denied.values().sum::<u64>(), 1);
}
