//! Large expressions, long paths and hopeless queries.

use crate::support::{explore, guest, input, status};
use chef_engine::Cause;

#[test]
fn deep_expressions_fit_a_small_stack() {
    for test in ["deep_over_one_byte", "deep_over_two_bytes"] {
        let thread = std::thread::Builder::new().stack_size(512 << 10);
        let explored = thread.spawn(|| explore("scale", test).exhausted().statuses());
        assert_eq!(explored.unwrap().join().unwrap(), [0, 1]);
    }
}

#[test]
fn a_long_path_forks_at_any_depth() {
    let guest = guest("scale", "long_history");
    let run = guest.explore_until(|tests, _| tests.len() == 50).unwrap();
    assert_eq!(run.statistics.pending, 20_000 - 49);
    assert!(run.statistics.narrowed.is_empty());
    assert!(
        run.tests[1..]
            .iter()
            .all(|test| input(test).contains(&b'x'))
    );
}

#[test]
fn input_past_the_limit_is_refused() {
    let error = guest("scale", "too_much_input")
        .explore_until(|_, _| false)
        .err();
    assert!(
        error
            .unwrap()
            .to_string()
            .contains("at most 1048576 input bytes")
    );
}

#[test]
fn a_hopeless_query_is_counted_and_holds_nothing_up() {
    let guest = guest("scale", "hopeless_branch");
    let run = guest.explore_until(|tests, explorer| {
        tests.len() == 64 && !explorer.statistics().narrowed.is_empty()
    });
    let run = run.unwrap();
    assert_eq!(run.statuses(), Vec::from_iter(0..64));
    assert!(run.narrowed_by(Cause::UnknownSolverResult)[0].starts_with("hopeless_branch+"));
    let z3 = run.statistics.solver.last().unwrap();
    assert_eq!((z3.name, z3.queries, run.statistics.pending), ("z3", 1, 1));
}

#[test]
fn a_loop_that_builds_an_endless_expression_goes_on_concretely_to_its_hang() {
    let mut guest = guest("scale", "endless_expression");
    guest.options.path_instructions = 50_000_000;
    let run = guest.explore();
    assert_eq!((status(&run.tests[0]), run.findings().len()), (Some(5), 1));
    let causes = Vec::from_iter(run.statistics.narrowed.keys().map(|key| key.0));
    assert_eq!(causes, [Cause::InstructionBudget, Cause::ExpressionBudget]);
}

#[test]
fn only_the_path_that_is_over_its_memory_is_dropped() {
    let mut guest = guest("scale", "hungry_path");
    guest.options.path_bytes = 40 << 20;
    let run = guest.explore();
    assert_eq!(run.statuses(), Vec::from_iter(0..8));
    assert_eq!(run.narrowed_by(Cause::MemoryBudget).len(), 1);
}
