//! A file that cannot run gets an error that says why, and addresses get names.

use std::fs;

use crate::guest::Guest;

#[track_caller]
fn assert_refused(guest: &mut Guest, cause: &str) {
    // The files have changed since the last launch looked at them.
    guest.launch.host = Default::default();
    let message = guest.boot().err().expect(cause).to_string();
    assert!(message.contains(cause), "{cause:?} is not in {message:?}");
}

#[test]
fn each_bad_file_is_named_with_its_problem() {
    let mut guest = Guest::new("endings", &["-pie", "-fpie"]);
    let good = fs::read(&guest.launch.program).unwrap();
    let edited = |offset: usize, bytes: &[u8]| {
        let mut file = good.clone();
        file[offset..][..bytes.len()].copy_from_slice(bytes);
        file
    };
    let find = |text: &[u8]| good.windows(text.len()).position(|at| at == text).unwrap();
    let first_segment = (64..).step_by(56).find(|&at| good[at] == 1).unwrap();
    guest.launch.program = "bad".into();
    assert_refused(&mut guest, "bad: no such file");
    for (file, cause) in [
        (vec![], "bad: is not an ELF file"),
        (b"#!/bin/sh\n".to_vec(), "is a script"),
        (good[..40].to_vec(), "truncated"),
        (good[..5000].to_vec(), "truncated"),
        (edited(4, &[1]), "32-bit"),
        (edited(16, &[1]), "is an object file"),
        (edited(18, &[183]), "is built for AARCH64"),
        (edited(54, &[57]), "wrong size of program headers"),
        (edited(56, &[0]), "nothing to load"),
        (edited(24, &[0xff; 5]), "entry point"),
        (edited(first_segment + 16, &[1]), "misaligned"),
        (edited(first_segment + 40, &[0xff; 5]), "does not fit"),
        (
            edited(find(b"ld-linux"), b"no"),
            "no-linux-x86-64.so.2: no such file",
        ),
    ] {
        fs::write(guest.path("bad"), file).unwrap();
        assert_refused(&mut guest, cause);
    }
    guest.compile("plugin", &["-shared", "-fpic"]);
    for (program, cause) in [
        ("host", "is a folder"),
        ("/dev/null", "not a regular file"),
        ("plugin", "is a shared library"),
    ] {
        guest.launch.program = program.into();
        assert_refused(&mut guest, cause);
    }
}

#[test]
fn bad_surroundings_are_named() {
    let mut guest = Guest::new("endings", &[]);
    guest.launch.args = vec!["a\0b".into()];
    assert_refused(&mut guest, "NUL byte");
    guest.launch.args = vec!["x".repeat(3 << 20).into()];
    assert_refused(&mut guest, "over 2 MiB");
    guest.launch.cwd = guest.path("absent");
    assert_refused(&mut guest, "absent: cannot be the working folder");
}

#[test]
fn a_crash_has_a_backtrace_by_symbol() {
    let flags = ["-fno-inline", "-fno-optimize-sibling-calls"];
    let mut guest = Guest::new("endings", &flags);
    for (way, wanted) in [
        ("segfault", &["fault", "main", "_start"][..]),
        ("abort", &["abort", "main", "_start"]),
        ("wild call", &["?", "main", "_start"]),
        ("overflow", &["descend"; 20]),
    ] {
        guest.launch.args = vec![way.into()];
        let mut run = guest.boot().unwrap();
        run.finish();
        let places: Vec<_> = (run.kernel.frames(&run.machine).into_iter().take(20))
            .map(|address| run.kernel.symbolize(address).unwrap_or("?".into()))
            .collect();
        // What libc's inner functions are called depends on its build.
        let names = (places.iter())
            .filter_map(|place| place.split(['+', ' ', '.']).next())
            .filter(|name| wanted.contains(name));
        assert_eq!(names.collect::<Vec<_>>(), wanted, "{places:?}");
        assert!(places.last().unwrap().ends_with(" (endings)"));
    }
}
