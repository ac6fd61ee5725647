//! A guest changes neither the host nor another path, and nothing of the host's moment reaches it.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::{fs, process};

use chef_linux::Notice::{Denied, Unsupported};
use chef_linux::Step;
use chef_vm::Tiering;

use crate::guest::{Guest, Run};

/// All that could show a change to the files under `path`.
fn inventory(path: &Path) -> Vec<String> {
    let status = path.symlink_metadata().unwrap();
    let changed = (status.ctime(), status.ctime_nsec());
    let mut lines = vec![format!("{path:?} {changed:?} {:?}", fs::read(path).ok())];
    if status.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        lines.extend(entries.flat_map(|entry| inventory(&entry.unwrap().path())));
    }
    lines
}

#[test]
fn changes_to_files_stay_in_the_overlay() {
    let guest = Guest::new("names", &[]);
    let before = inventory(&guest.path(""));
    assert_eq!(guest.boot().unwrap().finish().1, Step::Exited(0));
    assert!(inventory(&guest.path("")) == before);
    guest.run_natively();
    assert!(inventory(&guest.path("")) != before);
}

#[test]
fn ways_out_fail_and_are_counted() {
    let mut guest = Guest::new("sandbox", &["-static"]);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let _socket = UnixListener::bind(guest.path("socket")).unwrap();
    let port = listener.local_addr().unwrap().port();
    guest.launch.args = vec![port.to_string().into(), process::id().to_string().into()];
    let mut run = guest.boot().unwrap();
    let (output, ending) = run.finish();
    assert_eq!(ending, Step::Exited(0));

    let results = output.lines().map(|line| line.rsplit(' ').next().unwrap());
    assert_eq!(
        results.collect::<Vec<_>>().join(" "),
        "EPERM 1 EACCES ESRCH EACCES EACCES EACCES 1 ENOENT EACCES ENOSYS ENOMEM"
    );
    let mut notices = run.kernel.take_notices();
    notices.dedup();
    assert_eq!(
        notices,
        [
            Denied("clone (a new process)".into()),
            Denied("execve".into()),
            Denied("kill (another process)".into()),
            Denied("socket".into()),
            Denied("connect".into()),
            Denied("open (a host's device, FIFO or socket)".into()),
            Unsupported("open (/proc/cpuinfo)".into()),
            Unsupported("open (/dev/absent)".into()),
            Unsupported("inotify_init1".into()),
            Unsupported("mmap (over 1 GiB of guest memory)".into()),
        ]
    );
    assert!(!guest.path("started").exists());
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_clone_sees_no_change_by_its_origin_or_by_the_host() {
    let guest = Guest::new("phases", &[]);
    let mut run = guest.boot().unwrap();
    run.advance().unwrap();
    let (snapshot, clone) = (
        run.machine.snapshot(chef_vm::Grain::Lines),
        run.kernel.clone(),
    );
    let first = run.finish();
    for state in ["\"before\"", "\"queued\"", "\"from the host\""] {
        assert!(first.0.contains(state), "{first:?}");
    }
    fs::write(guest.path("host/file"), "edited meanwhile").unwrap();
    fs::create_dir(guest.path("made")).unwrap();
    for _ in 0..2 {
        run.machine.restore(&snapshot);
        run.kernel = clone.clone();
        assert_eq!(run.finish(), first);
    }
}

#[test]
fn time_randomness_addresses_and_the_schedule_are_fixed() {
    let guest = Guest::new("fixed", &[]);
    let [interpreted, compiled] = [Tiering::InterpretOnly, Tiering::WhenHot]
        .map(|tiering| Run::boot(&guest.launch, tiering).unwrap().finish());
    assert_eq!(interpreted, compiled);
    let expected = "time(NULL): 1735689600\n\
                    sleep(365 * 24 * 3600) + time(NULL): 1767225600\n\
                    clock() / CLOCKS_PER_SEC: 0\n\
                    getpid(): 1000\n\
                    abab";
    assert!(compiled.0.starts_with(expected), "{compiled:?}");
}
