//! The calls of `guest/chef.h`.

use crate::support::{explore, guest, input};
use chef_engine::{Cause, Error, InputValue, Outcome};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

#[test]
fn assume_keeps_the_inputs_that_pass_even_if_the_default_does_not() {
    let run = explore("hypercalls", "assumes").exhausted();
    assert_eq!(run.statuses(), [251, 252, 254, 255]);
}

#[test]
fn concretize_fixes_only_its_bytes_and_is_counted() {
    let run = explore("hypercalls", "concretizes");
    assert_eq!(run.statuses(), [2]);
    assert!(run.narrowed_by(Cause::Concretization)[0].starts_with("concretizes+"));
}

#[test]
fn upper_bound_is_exact_under_the_path_condition() {
    assert_eq!(
        explore("hypercalls", "bounds").exhausted().statuses(),
        [120]
    );
}

#[test]
fn a_float_is_a_number_or_a_plain_nan_and_a_bool_has_two_values() {
    let run = explore("hypercalls", "float_and_bool").exhausted();
    assert_eq!(run.statuses(), [0, 10, 11, 20]);
    let values =
        |status| Vec::from_iter(run.with_status(status).inputs.iter().map(|i| i.1.clone()));
    let float = |number: f64| InputValue::Float(number.to_bits());
    assert_eq!(values(11), [float(-2.5), InputValue::Bool(true)]);
    assert!([float(f64::NAN), float(-f64::NAN)].contains(&values(20)[0]));
}

#[test]
fn end_symbolic_ends_the_path() {
    let run = explore("hypercalls", "ends_early").exhausted();
    let outcomes: Vec<_> = run.tests.iter().map(|test| &test.outcome).collect();
    assert_eq!(outcomes, [&Outcome::Ok { status: None }]);
}

#[test]
fn a_log_line_quotes_the_input_of_its_own_test() {
    let run = explore("hypercalls", "logs_its_input").exhausted();
    assert_eq!(run.tests.len(), 2);
    assert_eq!(run.with_status(0).log, ["\0"]);
    assert_eq!(run.with_status(1).log, ["ab"]);
    assert_eq!(input(run.with_status(1)), b"ab");
}

#[test]
fn awkward_arguments_are_served_or_refused_by_name() {
    let (mut guest, mut random) = (guest("hypercalls", "any_call"), SmallRng::seed_from_u64(3));
    let (mut served, mut refused) = (0, 0);
    for call in [3, 4, 6, 7, 10, 12, 13, 15].repeat(25) {
        let choice = call * 625 + random.random_range(0..625);
        guest.launch.env = vec![("CHOICE".into(), choice.to_string().into())];
        match guest.explore_until(|_, _| false) {
            Ok(_) => served += 1,
            Err(Error::Setup(message)) if message.starts_with("bad hypercall: ") => refused += 1,
            Err(error) => panic!("choice {choice}: {error}"),
        }
    }
    assert!(served > 0 && refused > 0);
}
