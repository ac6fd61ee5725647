//! Unpacking each kind of archive into the cache.

use std::fs;
use std::process::Command;

use chef_setup::Source;

use crate::fixture::Fixture;

#[test]
fn each_kind_of_archive_unpacks_to_its_top() {
    let fixture = Fixture::new();
    let control =
        "Package: toy\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: toy\n";
    fixture.write("deb/DEBIAN/control", control);
    fixture.write("deb/usr/toy.sh", "");
    let zip = "python3 -m zipfile -c \"$0\" toy-1";
    // A source archive's one folder is wrapping. That of a wheel or a binary package is content.
    for (archive, pack, file) in [
        ("toy.tar.gz", "tar czf \"$0\" toy-1", "toy.sh"),
        ("toy.zip", zip, "toy.sh"),
        ("toy-1-py3-none-any.whl", zip, "toy-1/toy.sh"),
        (
            "toy.deb",
            "chmod 755 deb/DEBIAN; dpkg-deb -b deb \"$0\" >&2",
            "usr/toy.sh",
        ),
    ] {
        let packed = Command::new("sh")
            .args(["-ec", &format!("{pack}; sha256sum \"$0\""), archive])
            .current_dir(fixture.path(""))
            .output()
            .unwrap();
        assert!(packed.status.success(), "{packed:?}");
        let source = Source {
            archive: archive.to_owned(),
            sha256: String::from_utf8_lossy(&packed.stdout[..64]).into_owned(),
            path: Some(fixture.path(archive)),
            debian: None,
            pypi: None,
            urls: Vec::new(),
        };
        let tree = source.install(&fixture.cache(), &mut |_| {}).unwrap();
        assert!(tree.join(file).is_file(), "{archive}");

        fs::remove_file(fixture.path(archive)).unwrap();
        let again = source.install(&fixture.cache(), &mut |step| panic!("{step}"));
        assert_eq!(again.unwrap(), tree);
    }
}
