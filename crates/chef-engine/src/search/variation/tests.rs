use super::*;
use std::collections::BTreeSet;

#[test]
fn only_strings_vary_and_only_within_their_domains() {
    let mut variation = Variation::new(0);
    variation.note_donor(&Rc::new(Model::from_bytes(*b"xy")));
    variation.note_letter(Var(0), b'a');
    let model = Model::from_bytes(*b"....");
    let domain = |var: Var| match var.0 {
        1 => ByteSet::from_iter(*b".y"),
        _ => ByteSet::FULL,
    };
    let mut propose = |_| variation.propose(&model, std::iter::once(0..3), domain);
    assert_eq!((0..PLAIN_TICKETS).find_map(&mut propose), None);
    let varied = (0..2000).filter_map(propose).map(|it| it.bytes().to_vec());
    let own = [b"a.a.", b"a...", b"..a.", b"...."];
    let donated = [b"xyx.", b"y.y.", b"aya.", b"x.x."];
    let expected = own.into_iter().chain(donated).map(Vec::from);
    assert_eq!(BTreeSet::from_iter(varied), expected.collect());
}

#[test]
fn the_way_that_gives_tests_is_taken_most() {
    for best in [0, 4] {
        let (mut variation, model) = (Variation::new(0), Rc::default());
        let taken = (0..10_000).filter(|_| {
            let is_best = variation.choose_way() == Some(best);
            variation.learn(is_best.then_some(&model));
            is_best
        });
        assert!(taken.count() > 7000);
    }
}

#[test]
fn letters_that_gave_tests_are_used_most() {
    let (mut variation, model) = (Variation::new(0), Rc::default());
    for letter in 0..100 {
        variation.note_letter(Var(0), letter);
        variation.learn((letter == 7).then_some(&model));
    }
    let (letters, random) = (&variation.letters, &mut variation.random);
    let sevens = (0..1000).filter(|_| any_of(letters.alphabet(random), random) == Some(&7));
    assert!((800..950).contains(&sevens.count()));
}

#[test]
fn an_input_that_gets_somewhere_with_fewer_bytes_is_mutated() {
    let mut variation = Variation::new(0);
    variation.note_letter(Var(0), b'x');
    for (input, byte) in [(b"aaa/....", 3), (b"bbbbb/..", 5), (b"c/......", 1)] {
        let place = Place {
            byte,
            ..Place::default()
        };
        variation.note_fork(&place, &Rc::new(Model::from_bytes(*input)));
    }
    let mutants = Vec::from_iter((0..5000).filter_map(|_| variation.mutant()));
    assert!(mutants.iter().all(|mutant| !mutant.bytes().contains(&b'b')));
    assert!(mutants.iter().any(|mutant| mutant.bytes() == b"c/c/c/c/"));
}
