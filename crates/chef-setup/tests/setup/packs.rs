//! Packs of the toy interpreter, whole and spoilt, and damage to a cache.

use std::fs;
use std::io::Read;
use std::process::Command;

use chef_setup::{Cache, Descriptor, Pack, SetupError, Unpacked, unpack};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::fixture::{Fixture, assert_error, contents};

const RICH: &str = r#"vanilla = "toy.toml"
    build.script = '''cp toy.sh "$PREFIX/toy"; cd "$PREFIX"; mkdir -p a/empty
        cp toy a/copy; chmod -x a/copy; ln -s ../toy a/link'''"#;

fn packed(fixture: &Fixture, descriptor: &Descriptor) -> Result<Vec<u8>, SetupError> {
    let (cache, mut bytes) = (fixture.cache(), Vec::new());
    let mut pack = Pack::new(&cache);
    pack.add_interpreter(descriptor, &mut |_| {})?;
    pack.write(&mut bytes).unwrap();
    Ok(bytes)
}

fn rich_pack(fixture: &Fixture) -> Vec<u8> {
    packed(fixture, &fixture.variant(RICH).unwrap()).unwrap()
}

fn other(fixture: &Fixture) -> Cache {
    Cache::at(&fixture.path("other"))
}

fn unpacked(fixture: &Fixture, pack: &[u8]) -> Result<Unpacked, SetupError> {
    unpack(pack, &other(fixture), &mut |_| {})
}

#[track_caller]
fn assert_refused(fixture: &Fixture, pack: &[u8], parts: &[&str]) {
    assert_error(unpacked(fixture, pack), parts);
    assert!(contents(other(fixture).root()).is_empty());
}

type Members = Vec<(String, Vec<u8>)>;

/// The pack after a change to its table of contents or its other members.
fn edited(pack: &[u8], edit: impl FnOnce(&mut Value, &mut Members)) -> Vec<u8> {
    let mut members = Members::new();
    for member in tar::Archive::new(GzDecoder::new(pack)).entries().unwrap() {
        let (mut member, mut content) = (member.unwrap(), Vec::new());
        member.read_to_end(&mut content).unwrap();
        members.push((member.path().unwrap().display().to_string(), content));
    }
    let (name, json) = members.remove(0);
    let mut contents = serde_json::from_slice(&json).unwrap();
    edit(&mut contents, &mut members);
    members.insert(0, (name, contents.to_string().into()));

    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, &*content).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn another_cache_gets_a_build_and_its_twin_with_no_step_run() {
    let fixture = Fixture::new();
    let descriptor = fixture.variant(RICH).unwrap();
    let pack = packed(&fixture, &descriptor).unwrap();
    assert_eq!(pack, packed(&fixture, &descriptor).unwrap());
    fs::remove_dir_all(fixture.cache().root()).unwrap();

    let first = unpacked(&fixture, &pack).unwrap();
    assert_eq!(first.builds, ["variant", "toy"]);
    assert_eq!((first.added, first.kept), (4, 0));
    let again = unpacked(&fixture, &pack).unwrap();
    assert_eq!((again.added, again.kept), (0, 4));

    let cache = other(&fixture);
    for descriptor in [&descriptor, &descriptor.vanilla().unwrap()] {
        let built = descriptor.build_in(&cache, &mut |step| panic!("{step}"));
        let output = Command::new(built.unwrap().executable()).output().unwrap();
        assert_eq!(output.stdout, b"plain\n");
    }
    let folder = descriptor.executable_in(&cache).with_file_name("a");
    assert!(folder.join("empty").is_dir() && folder.join("link").is_symlink());
    assert_eq!(
        fs::read(folder.join("copy")).unwrap(),
        fs::read(folder.join("link")).unwrap()
    );
    assert!(Command::new(folder.join("copy")).output().is_err());
    assert_eq!(cache.verify(), (vec![], 0));
}

#[test]
fn a_pack_that_is_cut_or_changed_anywhere_adds_nothing() {
    let fixture = Fixture::new();
    let pack = rich_pack(&fixture);
    for length in (0..pack.len()).rev().step_by(7) {
        assert_refused(&fixture, &pack[..length], &["pack"]);
    }
    // The gzip header has bytes that mean nothing, and so may the last before the trailer.
    for place in (10..pack.len() - 10).step_by(7).chain([pack.len() - 6]) {
        let mut changed = pack.clone();
        changed[place] ^= 0xff;
        assert_refused(&fixture, &changed, &["pack"]);
    }
    let changed = edited(&pack, |_, members| members[0].1.push(b'!'));
    assert_refused(&fixture, &changed, &["damaged", "has the wrong hash"]);
    let short = edited(&pack, |_, members| members.clear());
    assert_refused(&fixture, &short, &["damaged", "it lacks interpreters/"]);
    let long = edited(&pack, |_, members| members.push(("more".into(), vec![])));
    assert_refused(&fixture, &long, &["damaged", "\"more\" is not listed"]);
    assert_refused(
        &fixture,
        &fs::read(fixture.path("toy.tar")).unwrap(),
        &["not a pack"],
    );
}

#[test]
fn a_pack_for_another_version_is_refused() {
    let fixture = Fixture::new();
    let pack = rich_pack(&fixture);
    let later = edited(&pack, |contents, _| *contents = json!({"format": 2}));
    assert_refused(&fixture, &later, &["has format 2", "only format 1"]);
    let stale = edited(&pack, |contents, _| {
        contents["builds"][0]["name"] = "lua-symbex".into();
        contents["builds"][0]["builtin"] = true.into();
    });
    assert_refused(
        &fixture,
        &stale,
        &["lua-symbex is for another build of chef-x86"],
    );
}

#[test]
fn a_pack_cannot_reach_outside_its_entries() {
    let fixture = Fixture::new();
    let (pack, outside) = (rich_pack(&fixture), fixture.path("outside"));
    let absolute = outside.to_str().unwrap();
    for (entry, items) in [
        ("../outside", json!({})),
        (absolute, json!({})),
        ("libraries/..", json!({})),
        ("libraries/a/b", json!({})),
        ("downloads/a", json!({})),
        ("libraries/a", json!({"../../../../outside": "folder"})),
        ("libraries/a", json!({absolute: "folder"})),
        ("libraries/a", json!({"b": {"link": absolute}})),
        ("libraries/a", json!({"b": {"link": "../b"}})),
        (
            "libraries/a",
            json!({"b": {"link": "."}, "c": {"link": "b/.."}}),
        ),
        (
            "libraries/a",
            json!({"b": {"link": "."}, "b/c": {"link": ".."}}),
        ),
    ] {
        let pack = edited(&pack, |contents, _| contents["entries"][entry] = items);
        assert_refused(&fixture, &pack, &[entry, "is refused"]);
        assert!(!outside.exists());
    }
}

#[test]
fn a_build_whose_library_the_host_lacks_is_refused() {
    let fixture = Fixture::new();
    let script = r#"build.script = '''echo 'int f(void) { return 0; }' >f.c
        cc -shared f.c -o libgone.so
        echo 'int f(void); int main(void) { return f(); }' >main.c
        cc main.c -L. -lgone -o "$PREFIX/toy"'''"#;
    let pack = packed(&fixture, &fixture.variant(script).unwrap()).unwrap();
    assert_refused(
        &fixture,
        &pack,
        &["cannot run on this system", "libgone.so"],
    );
}

#[test]
fn damage_to_an_entry_is_found_and_is_not_packed() {
    let fixture = Fixture::new();
    let descriptor = fixture.find("toy.toml").unwrap();
    let executable = fixture.build(&descriptor).unwrap().executable().to_owned();
    fs::write(executable.with_file_name("left-by-a-run"), "").unwrap();
    assert_eq!(fixture.cache().verify(), (vec![], 0));

    fs::write(&executable, "#!/bin/sh\necho other\n").unwrap();
    let (damaged, _) = fixture.cache().verify();
    assert_eq!(damaged.len(), 1);
    assert_eq!(damaged[0].entry, executable.parent().unwrap());
    assert_error(
        packed(&fixture, &descriptor),
        &["cannot pack", "toy has changed"],
    );
}

#[test]
fn a_build_outside_the_cache_is_not_packed() {
    let fixture = Fixture::new();
    let descriptor = fixture.variant("executable = '/bin/sh'").unwrap();
    assert_error(
        packed(&fixture, &descriptor),
        &["variant", "outside the cache"],
    );
}
