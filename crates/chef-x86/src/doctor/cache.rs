//! Whether the cache can take new entries, and whether those that it has are whole.

use super::{Point, Verdict, quoted};
use chef_setup::Cache;
use nix::sys::statvfs::{FsFlags, statvfs};
use std::path::Path;

const MOVE: &str = "export CHEF_X86_CACHE=ANOTHER_FOLDER";
/// CPython's source, a patched copy of it, two builds and Z3, with some to spare.
const MEGABYTES_TO_BUILD: u64 = 600;

pub fn check(cache: &Cache, must_write: bool, must_compile: bool) -> Vec<Point> {
    let mut points = vec![place(cache.root(), must_write, must_compile)];
    let (damaged, unchecked) = cache.verify();
    points.extend(damaged.iter().map(|damage| {
        let entry = damage
            .entry
            .strip_prefix(cache.root())
            .unwrap_or(&damage.entry);
        let text = format!("{} is damaged: {}", entry.display(), damage.problem);
        let remedy = format!("rm -r {}", quoted(&damage.entry));
        Verdict::Fails.on("cache", text).mend(remedy)
    }));
    let whole = cache
        .entries()
        .len()
        .saturating_sub(damaged.len() + unchecked);
    let text = match unchecked {
        0 => format!("entries that match their hashes: {whole}"),
        _ => format!("entries that match their hashes: {whole}; made without hashes: {unchecked}"),
    };
    points.extend((whole + unchecked > 0).then(|| Verdict::Sound.on("cache", text)));
    points
}

fn place(root: &Path, must_write: bool, must_compile: bool) -> Point {
    let say =
        |verdict: Verdict, text: &str| verdict.on("cache", format!("{} {text}", root.display()));
    let fails_if = |needed| {
        if needed {
            Verdict::Fails
        } else {
            Verdict::Note
        }
    };

    // The first run makes the folder, in the nearest one above it that exists.
    let existing = root.ancestors().find(|path| path.exists()).unwrap_or(root);
    if !existing.is_dir() {
        let text = format!("cannot be made: {} is not a folder", existing.display());
        return say(Verdict::Fails, &text).mend(MOVE);
    }
    let disk = match statvfs(existing) {
        Ok(disk) => disk,
        Err(cause) => return say(Verdict::Fails, &format!("cannot be read: {cause}")).mend(MOVE),
    };
    if disk.flags().contains(FsFlags::ST_NOEXEC) {
        return say(Verdict::Fails, "is on a file system that runs no programs").mend(MOVE);
    }
    if let Err(cause) = tempfile::tempfile_in(existing) {
        let point = say(
            fails_if(must_write),
            &format!("cannot be written: {}", cause.kind()),
        );
        return match existing == root && cause.kind() == std::io::ErrorKind::PermissionDenied {
            true => point.mend(format!(
                "sudo chown -R \"$USER\" {0} && chmod -R u+w {0}, or {MOVE}",
                quoted(root)
            )),
            false => point.mend(MOVE),
        };
    }
    let free = (disk.blocks_available() * disk.fragment_size()) >> 20;
    if free < MEGABYTES_TO_BUILD {
        let text = format!("has {free} MB free, and a build may take {MEGABYTES_TO_BUILD}");
        let remedy = format!("rm -r {}, or {MOVE}", quoted(&root.join("trees")));
        let remedy = if root.join("trees").exists() {
            &remedy
        } else {
            MOVE
        };
        return say(fails_if(must_compile), &text).mend(remedy);
    }
    say(
        Verdict::Sound,
        &format!("is writable, with {:.1} GB free", free as f64 / 1024.0),
    )
}
