//! Reading descriptors, and the commands that their templates give.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{env, fs};

use chef_setup::Descriptor;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::fixture::{Fixture, assert_error};

#[test]
fn the_python_builds_are_in_order_and_share_a_twin() {
    let all = Descriptor::builtin();
    let pythons: Vec<_> = all
        .iter()
        .filter(|d| d.name().starts_with("python-"))
        .collect();
    let builds: Vec<_> = pythons
        .iter()
        .map(|d| &d.name()["python-".len()..])
        .collect();
    assert_eq!(builds, ["vanilla", "base", "ptr", "hash", "symbex"]);
    for python in pythons {
        assert!(!python.description().is_empty());
        assert_eq!(python.vanilla().unwrap().name(), "python-vanilla");
    }
}

#[test]
fn mistakes_are_named_with_the_nearest_right_word() {
    assert_error(
        Descriptor::find("python-symbx"),
        &["did you mean `python-symbex`?"],
    );
    assert_error(
        Descriptor::find("absent/x.toml"),
        &["cannot read the descriptor absent/x.toml"],
    );
    let fixture = Fixture::new();
    let cases = [
        (
            "patchs = []",
            "variant.toml: line 3: unknown key `patchs` (did you mean `patches`?)",
        ),
        (
            "[build]\nscirpt = ''",
            "line 4: unknown key `scirpt` (did you mean `script`?)",
        ),
        ("patches = 'x'", "line 3: invalid type"),
        ("patches = [", "line 3: "),
        ("patches = ['absent.patch']", "absent.patch: No such file"),
        (
            "patches = ['builtin:absent']",
            "there is no `builtin:absent`",
        ),
        (
            "run.explore = ['{scrpt}']",
            "unknown variable `scrpt` (did you mean `script`?)",
        ),
        (
            "run.env = { A = '{args}' }",
            "`run.env`: unknown variable `args`",
        ),
        ("run.exec = ['{args']", "is not closed"),
        (
            "source = { archive = 'a', sha256 = 'abc' }",
            "64 hexadecimal digits",
        ),
    ];
    for (lines, message) in cases {
        assert_error(fixture.variant(lines), &[message]);
    }
    let whole_files = [
        ("", "must begin with `format = 1`"),
        ("format = 2\nnew = 1", "reads only `format = 1`"),
        ("format = 1", "`executable` is missing"),
        ("format = 1\nextends = 'bad.toml'", "forms a loop"),
    ];
    for (text, message) in whole_files {
        fixture.write("bad.toml", text);
        assert_error(fixture.find("bad.toml"), &[message]);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_do_not_change_the_build() {
    let fixture = Fixture::new();
    fixture
        .build(&fixture.variant("prepare.script = '''\ntrue\n'''").unwrap())
        .unwrap();
    let text = fs::read_to_string(fixture.path("variant.toml")).unwrap();
    fixture.write(
        "variant.toml",
        &format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    assert!(
        fixture
            .find("variant.toml")
            .unwrap()
            .is_built_in(&fixture.cache())
    );
}

#[test]
fn a_link_to_a_descriptor_finds_the_files_beside_the_real_one() {
    let fixture = Fixture::new();
    fs::create_dir(fixture.path("elsewhere")).unwrap();
    symlink("../toy.toml", fixture.path("elsewhere/link.toml")).unwrap();
    let linked = fixture.find("elsewhere/link.toml").unwrap();
    assert!(fixture.build(&linked).unwrap().executable().is_file());
}

#[test]
fn mutated_descriptors_load_or_give_an_error() {
    let fixture = Fixture::new();
    let good = include_bytes!("../../../../interpreters/python-vanilla.toml");
    let mut random = SmallRng::seed_from_u64(1);
    let mut loaded = 0;
    for _ in 0..2000 {
        let mut text = good.to_vec();
        let at = random.random_range(0..text.len() - 4);
        let noise = ["{", "}", "\"", "/", "..", "é", "\0", "\n", "[", "=", ""];
        let noise = noise[random.random_range(0..noise.len())].bytes();
        text.splice(at..at + random.random_range(0..4), noise);
        fs::write(fixture.path("mutant.toml"), text).unwrap();
        loaded += usize::from(fixture.find("mutant.toml").is_ok());
    }
    assert!((100..1900).contains(&loaded), "{loaded} of 2000 loaded");
}

#[test]
fn templates_of_an_executable_that_is_already_built() {
    let fixture = Fixture::new();
    let text = r#"format = 1
        executable = "toy-1/toy.sh"
        run.explore = ["-I{module_paths}", "{{}", "{script}"]
        run.replay = ["{tests}:{results}:{timeout}", "{module_paths}"]
        run.env = { LIB = "{library}/?" }"#;
    fixture.write("ready.toml", text);
    let ready = fixture.build(&fixture.find("ready.toml").unwrap()).unwrap();

    let explore = ready.explore_command(Path::new("t.x"), &["/a".into(), "/b {c}".into()]);
    assert_eq!(explore.program, fixture.path("toy-1/toy.sh"));
    let script = env::current_dir().unwrap().join("t.x");
    assert_eq!(
        explore.args,
        ["-I/a", "-I/b {c}", "{}", script.to_str().unwrap()]
    );
    assert_eq!(
        explore.env,
        [("LIB".into(), ready.library().join("?").into())]
    );

    let replay = ready.replay_command(&script, &[], Path::new("/t"), Path::new("/r"), 1.5);
    assert_eq!(replay.args, ["/t:/r:1.5"]);
    assert_eq!(ready.exec_command(&[OsString::from("-V")]).args, ["-V"]);
}

#[test]
fn an_own_build_takes_the_place_of_the_one_that_it_extends() {
    let fixture = Fixture::new();
    for path in ["toy-1/toy.sh", "./toy-1/toy.sh"] {
        let own = fixture.variant(&format!("executable = '{path}'")).unwrap();
        let own = fixture.build(&own).unwrap();
        assert_eq!(own.executable(), fixture.path("toy-1/toy.sh"));
    }
    let absent = fixture.variant("executable = './absent'").unwrap();
    assert_error(fixture.build(&absent), &["cannot find the interpreter"]);
    let folder = fixture.variant("executable = './toy-1'").unwrap();
    assert_error(fixture.build(&folder), &["toy-1 is not a program"]);
    assert_error(
        fixture.variant("executable = './toy-1/toy.sh'\npatches = ['toy.toml']"),
        &["`patches` would have no effect"],
    );
    assert!(fixture.steps().is_empty());
}

#[test]
fn the_library_is_made_anew_for_an_own_build_that_has_changed() {
    let fixture = Fixture::new();
    let own = fixture.variant("executable = './toy-1/toy.sh'").unwrap();
    let library = || fixture.build(&own).unwrap().library().to_owned();
    let first = library();
    assert_eq!(library(), first);
    let executable = fs::File::open(fixture.path("toy-1/toy.sh")).unwrap();
    executable.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_ne!(library(), first);
}

#[test]
fn slowness_is_inherited_until_it_is_denied() {
    let fixture = Fixture::new();
    assert!(!fixture.variant("").unwrap().is_slow());
    fixture.variant("slow = true").unwrap();
    for (line, is_slow) in [("", true), ("slow = false", false)] {
        let text = format!("format = 1\nextends = 'variant.toml'\n{line}");
        fixture.write("child.toml", &text);
        assert_eq!(fixture.find("child.toml").unwrap().is_slow(), is_slow);
    }
}
