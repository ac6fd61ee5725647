//! Leads the calls that name a file through the overlay, and refuses those that would get past it.

#![allow(non_upper_case_globals, reason = "the kernel's spelling")]

use super::call::{Answer, Call};
use super::overlay::{Overlay, Purpose};
use libc::*;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// One path among a call's arguments.
struct Name {
    /// The indices of the descriptor that it starts at, and of the path itself.
    at: Option<usize>,
    path: usize,
    purpose: Purpose,
    follows_link: bool,
}

fn name(at: Option<usize>, path: usize, purpose: Purpose, follows_link: bool) -> Name {
    Name {
        at,
        path,
        purpose,
        follows_link,
    }
}

fn opened(at: Option<usize>, path: usize, flags: i32) -> Name {
    let is_exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
    let purpose = match flags {
        _ if flags & O_TMPFILE == O_TMPFILE => Purpose::Scratch,
        _ if is_exclusive => Purpose::Create,
        _ if flags & (O_ACCMODE | O_CREAT | O_TRUNC) != 0 => Purpose::Write,
        _ => Purpose::Read,
    };
    name(at, path, purpose, flags & O_NOFOLLOW == 0 && !is_exclusive)
}

#[rustfmt::skip]
fn names(call: &Call) -> Answer<Vec<Name>> {
    use Purpose::{Change, Create, Read, Remove, Write};
    let flags = |index| call.argument(index) as i32;
    let follows = |index| flags(index) & AT_SYMLINK_NOFOLLOW == 0;
    let (plain, at) = (|purpose, follows| name(None, 0, purpose, follows), Some(0));
    Ok(vec![match call.number() {
        SYS_open => opened(None, 0, flags(1)),
        SYS_openat => opened(at, 1, flags(2)),
        SYS_creat | SYS_truncate => plain(Write, true),
        SYS_stat | SYS_access | SYS_statfs | SYS_chdir | SYS_execve | SYS_getxattr | SYS_listxattr => plain(Read, true),
        SYS_lstat | SYS_readlink | SYS_lgetxattr | SYS_llistxattr => plain(Read, false),
        SYS_newfstatat | SYS_faccessat2 => name(at, 1, Read, follows(3)),
        SYS_statx => name(at, 1, Read, follows(2)),
        SYS_execveat => name(at, 1, Read, follows(4)),
        SYS_faccessat => name(at, 1, Read, true),
        SYS_readlinkat => name(at, 1, Read, false),
        SYS_chmod | SYS_chown | SYS_utime | SYS_utimes => plain(Change, true),
        SYS_lchown => plain(Change, false),
        SYS_fchmodat | SYS_futimesat => name(at, 1, Change, true),
        SYS_fchmodat2 | SYS_utimensat => name(at, 1, Change, follows(3)),
        SYS_fchownat => name(at, 1, Change, follows(4)),
        SYS_mkdir | SYS_mknod => plain(Create, false),
        SYS_mkdirat | SYS_mknodat => name(at, 1, Create, false),
        SYS_symlink => name(None, 1, Create, false),
        SYS_symlinkat => name(Some(1), 2, Create, false),
        SYS_unlink | SYS_rmdir => plain(Remove, false),
        SYS_unlinkat => name(at, 1, Remove, false),
        SYS_rename => return Ok(vec![plain(Remove, false), name(None, 1, Remove, false)]),
        SYS_renameat | SYS_renameat2 => return Ok(vec![name(at, 1, Remove, false), name(Some(2), 3, Remove, false)]),
        SYS_link => return Ok(vec![plain(Change, false), name(None, 1, Create, false)]),
        SYS_linkat => return Ok(vec![name(at, 1, Change, flags(4) & AT_SYMLINK_FOLLOW != 0), name(Some(2), 3, Create, false)]),

        // As in the engine.
        SYS_socket | SYS_bind | SYS_connect => return Err(EACCES),
        SYS_setxattr | SYS_lsetxattr | SYS_fsetxattr | SYS_removexattr | SYS_lremovexattr | SYS_fremovexattr => return Err(EOPNOTSUPP),
        SYS_openat2 | SYS_io_uring_setup => return Err(ENOSYS),
        SYS_open_by_handle_at | SYS_mount | SYS_umount2 | SYS_chroot | SYS_pivot_root | SYS_unshare | SYS_setns
        | SYS_acct | SYS_swapon | SYS_reboot | SYS_settimeofday | SYS_clock_settime => return Err(EPERM),
        // Calls that are newer than this table may name files.
        number if number > SYS_fchmodat2 => return Err(ENOSYS),
        _ => return Ok(Vec::new()),
    }])
}

/// An errno of zero makes the call succeed without effect.
pub fn enter(call: &mut Call, overlay: &mut Overlay) -> Answer<()> {
    let keep_off_host = |call: &Call, overlay: &Overlay| {
        let file = call.target_of(call.argument(0) as i32)?;
        match file.is_absolute() && !overlay.contains(&file) {
            true => Err(0),
            false => Ok(()),
        }
    };
    if [SYS_fchmod, SYS_fchown].contains(&call.number()) {
        return keep_off_host(call, overlay);
    }
    for name in names(call)? {
        let path = match call.argument(name.path) {
            0 => PathBuf::new(),
            _ => call.path(name.path)?,
        };
        if path.as_os_str().is_empty() {
            // The call is about its descriptor, or fails.
            if name.at == Some(0) && name.purpose == Purpose::Change {
                keep_off_host(call, overlay)?;
            }
            continue;
        }
        let start = match name.at {
            _ if path.is_absolute() => "/".into(),
            Some(index) => call.target_of(call.argument(index) as i32)?,
            None => call.target_of(AT_FDCWD)?,
        };
        let whole = start.join(&path);
        let place = overlay.lead(&whole, call.thread, name.purpose, name.follows_link)?;
        if let Some(place) = place {
            let slash = if path.as_os_str().as_bytes().ends_with(b"/") {
                "/\0"
            } else {
                "\0"
            };
            let text = [place.as_os_str().as_bytes(), slash.as_bytes()].concat();
            call.point_argument(name.path, &text)?;
        }
    }
    Ok(())
}
