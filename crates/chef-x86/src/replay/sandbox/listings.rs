//! Ends the listing of a host's folder with the names that only the overlay has there.

use super::call::{Answer, Call};
use super::overlay::Overlay;
use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The part of a `linux_dirent64` before the name.
const ENTRY_HEADER_SIZE: usize = 19;

/// The added names that each listing has had, by its folder and descriptor.
#[derive(Default)]
pub struct Listings(HashMap<(PathBuf, i32), HashSet<OsString>>);

impl Listings {
    /// Comes as `getdents64` returns.
    pub fn complete(&mut self, call: &mut Call, overlay: &Overlay) -> Answer<()> {
        let fd = call.argument(0) as i32;
        let Ok(folder) = call.target_of(fd) else {
            return Ok(());
        };
        if call.result() != 0 {
            // The host's names come first, `.` at least, so this listing has had none of ours.
            if call.result() > 0 {
                self.0.remove(&(folder, fd));
            }
            return Ok(());
        }
        let added = overlay.added_to(&folder);
        let listed = self.0.entry((folder, fd)).or_default();
        let (room, mut entries) = (call.argument(2) as u32 as usize, Vec::new());
        for (name, status) in added {
            if listed.contains(&name) {
                continue;
            }
            let entry = entry(&name, &status);
            match entries.len() + entry.len() <= room {
                true => entries.extend(entry),
                false if entries.is_empty() => return Err(libc::EINVAL),
                false => break,
            }
            listed.insert(name);
        }
        if !entries.is_empty() {
            call.write(call.argument(1), &entries)?;
            call.set_result(entries.len() as i64);
        }
        Ok(())
    }
}

fn entry(name: &OsStr, status: &Metadata) -> Vec<u8> {
    let len = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
    let mut entry = [status.ino().to_le_bytes(), i64::MAX.to_le_bytes()].concat();
    entry.extend((len as u16).to_le_bytes());
    // A `DT_*` value is the file's type bits, shifted down.
    entry.push((status.mode() >> 12) as u8);
    entry.extend(name.as_bytes());
    entry.resize(len, 0);
    entry
}
