//! Each guest prints the same, and ends alike, on the host's Linux and on ours.

use chef_linux::{Signal, Step};

use crate::guest::Guest;

#[track_caller]
fn assert_same_as_native(guest: &Guest, ending: Step) {
    // Ours goes first: it leaves the folder as it was.
    let (ours, our_ending) = guest.boot().unwrap().finish();
    let (native, native_ending) = guest.run_natively();
    let differences: Vec<_> = (native.lines().zip(ours.lines()))
        .filter(|(native, ours)| native != ours)
        .map(|(native, ours)| format!("native {native}\n  ours {ours}"))
        .collect();
    assert!(differences.is_empty(), "\n{}", differences.join("\n"));
    assert_eq!((our_ending, native_ending), (ending, ending), "{ours}");
    assert_eq!(ours, native);
}

macro_rules! subjects {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            assert_same_as_native(&Guest::new(stringify!($name), &[]), Step::Exited(0));
        }
    )*};
}

subjects!(files descriptors names memory channels polling threads signals process);

#[test]
fn every_way_of_linking() {
    for flags in [
        ["-static", "-fno-pie"],
        ["-static-pie", "-fpie"],
        ["-pie", "-fpie"],
        ["-no-pie", "-fno-pie"],
    ] {
        let guest = Guest::new("startup", &[flags[0], flags[1], "-lm"]);
        assert_same_as_native(&guest, Step::Exited(42));
    }
}

#[test]
fn dlopen() {
    let guest = Guest::new("dlopen", &["-ldl"]);
    guest.compile("plugin", &["-shared", "-fpic"]);
    assert_same_as_native(&guest, Step::Exited(0));
}

#[test]
fn every_way_of_ending() {
    let killed = |number| Step::Killed(Signal::from_number(number).unwrap());
    let mut guest = Guest::new("endings", &[]);
    for (way, ending) in [
        ("abort", killed(libc::SIGABRT)),
        ("segfault", killed(libc::SIGSEGV)),
        ("wild call", killed(libc::SIGSEGV)),
        ("division", killed(libc::SIGFPE)),
        ("trap", killed(libc::SIGILL)),
        ("overflow", killed(libc::SIGSEGV)),
        ("fault in handler", killed(libc::SIGSEGV)),
        ("ignored fault", killed(libc::SIGSEGV)),
        ("broken pipe", killed(libc::SIGPIPE)),
        ("alarm", killed(libc::SIGALRM)),
        ("killed by thread", killed(libc::SIGKILL)),
        ("main thread killed", killed(libc::SIGKILL)),
        ("exit in thread", Step::Exited(7)),
    ] {
        guest.launch.args = vec![way.into()];
        assert_same_as_native(&guest, ending);
    }
    guest.launch.args = vec!["deadlock".into()];
    assert_eq!(guest.boot().unwrap().finish().1, Step::Deadlock);
}
