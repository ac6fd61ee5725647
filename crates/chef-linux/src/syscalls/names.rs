//! Making, removing and moving the names in directories.

use libc::*;

use crate::Kernel;
use crate::fs::contents::Contents;
use crate::fs::inode::{Body, Directory, Ino};
use crate::fs::path::{LastLink, Place};
use crate::outcome::{Outcome, denied, fail, require, unsupported};

/// A path, and the descriptor at which it starts if it is relative.
type PathAt<'a> = (i32, &'a [u8]);

impl Kernel {
    pub(super) fn check_may_change(&self, directory: Ino) -> Outcome<()> {
        let inode = self.inode(directory)?;
        inode.directory()?;
        require(inode.links > 0, ENOENT)?;
        require(!self.fs.is_kernel_directory(directory), EACCES)?;
        self.process.user.check_access(&inode, W_OK | X_OK)
    }

    fn check_may_remove(&self, place: &Place) -> Outcome<()> {
        self.check_may_change(place.directory)?;
        let ino = place.existing()?;
        require(!self.fs.is_kernel_directory(ino), EBUSY)?;
        let (directory, inode) = (self.inode(place.directory)?, self.inode(ino)?);
        let user = &self.process.user;
        let is_sticky = directory.permissions & S_ISVTX != 0;
        require(
            !is_sticky || user.controls(&directory) || user.controls(&inode),
            EPERM,
        )
    }

    /// Checks that a name can be removed by a call that expects a directory, or does not.
    fn check_may_replace(&self, place: &Place, expects_directory: bool) -> Outcome<()> {
        self.check_may_remove(place)?;
        match &self.inode(place.existing()?)?.body {
            Body::Directory(directory) => {
                require(expects_directory, EISDIR)?;
                require(self.fs.children(directory).is_empty(), ENOTEMPTY)
            }
            _ => require(!expects_directory && !place.ends_with_slash, ENOTDIR),
        }
    }

    fn check_vacant(&self, place: &Place, for_directory: bool) -> Outcome<()> {
        require(place.found.is_none(), EEXIST)?;
        require(for_directory || !place.ends_with_slash, ENOENT)?;
        self.check_may_change(place.directory)?;
        self.fs.check_room(0)
    }

    /// Points a name at another node or at none, and keeps link counts right.
    fn rebind(&mut self, place: &Place, target: Option<Ino>) -> Outcome<()> {
        let now = self.clock.timestamp();
        self.fs
            .set_entry(place.directory, &place.name, target, now)?;
        if let Some(ino) = target {
            self.fs.update(ino, |inode| {
                (inode.links, inode.changed) = (inode.links + 1, now);
                if let Body::Directory(directory) = &mut inode.body {
                    (directory.parent, directory.name) = (place.directory, place.name.clone());
                }
                Ok(())
            })?;
        }
        if let Some(ino) = place.found {
            self.fs.update(ino, |inode| {
                (inode.links, inode.changed) = (inode.links.saturating_sub(1), now);
                Ok(())
            })?;
            self.release_if_unused(ino);
        }
        Ok(())
    }

    pub(crate) fn create(&mut self, place: &Place, mode: u32, body: Body) -> Outcome<Ino> {
        self.check_vacant(place, matches!(body, Body::Directory(_)))?;
        let ino = self.add_unnamed(mode, body)?;
        self.rebind(place, Some(ino))?;
        Ok(ino)
    }

    pub(super) fn mkdir(&mut self, at: i32, path: &[u8], mode: u32) -> Outcome {
        let place = self.locate(at, path, LastLink::Keep)?;
        let directory = Directory::empty(place.directory, &place.name);
        self.create(
            &place,
            mode & 0o1777 & !self.process.umask,
            Body::Directory(directory),
        )?;
        Ok(0)
    }

    pub(super) fn mknod(&mut self, at: i32, path: &[u8], mode: u32) -> Outcome {
        let place = self.locate(at, path, LastLink::Keep)?;
        self.check_vacant(&place, false)?;
        let body = match mode & S_IFMT {
            0 | S_IFREG => Body::File(Contents::default()),
            S_IFCHR | S_IFBLK => return denied("mknod (a device)", EPERM),
            S_IFIFO | S_IFSOCK => return unsupported("mknod (a FIFO or socket)", EPERM),
            S_IFDIR => return fail(EPERM),
            _ => return fail(EINVAL),
        };
        self.create(&place, mode & !self.process.umask, body)?;
        Ok(0)
    }

    pub(super) fn symlink(&mut self, target: &[u8], at: i32, path: &[u8]) -> Outcome {
        require(!target.is_empty(), ENOENT)?;
        let place = self.locate(at, path, LastLink::Keep)?;
        self.create(&place, 0o777, Body::Symlink(target.to_vec()))?;
        Ok(0)
    }

    pub(super) fn link(&mut self, old: PathAt, new: PathAt, flags: i32) -> Outcome {
        require(flags & !(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH) == 0, EINVAL)?;
        let follow = if flags & AT_SYMLINK_FOLLOW != 0 {
            0
        } else {
            AT_SYMLINK_NOFOLLOW
        };
        let (ino, inode) =
            self.status(self.subject(old.0, old.1, flags & AT_EMPTY_PATH | follow)?)?;
        let place = self.locate(new.0, new.1, LastLink::Keep)?;
        self.check_vacant(&place, false)?;
        require(self.fs.inode(ino).is_ok(), EXDEV)?;
        require(!inode.is_directory(), EPERM)?;
        self.rebind(&place, Some(ino))?;
        Ok(0)
    }

    pub(super) fn unlink(&mut self, at: i32, path: &[u8], flags: i32) -> Outcome {
        require(flags & !AT_REMOVEDIR == 0, EINVAL)?;
        let place = self.locate(at, path, LastLink::Keep)?;
        match (&*place.name, flags) {
            (b"." | b"..", 0) => return fail(EISDIR),
            (b".", _) => return fail(EINVAL),
            (b"..", _) => return fail(ENOTEMPTY),
            _ => place.existing()?,
        };
        self.check_may_replace(&place, flags == AT_REMOVEDIR)?;
        self.rebind(&place, None)?;
        Ok(0)
    }

    pub(super) fn rename(&mut self, old: PathAt, new: PathAt, flags: u32) -> Outcome {
        if flags & !RENAME_NOREPLACE != 0 {
            return unsupported(format!("renameat2 (flags {flags:#x})"), EINVAL);
        }
        let old = self.locate(old.0, old.1, LastLink::Keep)?;
        let new = self.locate(new.0, new.1, LastLink::Keep)?;
        require(!old.is_dot_or_dot_dot() && !new.is_dot_or_dot_dot(), EBUSY)?;
        let ino = old.existing()?;
        require(flags == 0 || new.found.is_none(), EEXIST)?;
        let is_directory = self.inode(ino)?.is_directory();
        require(
            is_directory || !(old.ends_with_slash || new.ends_with_slash),
            ENOTDIR,
        )?;
        let ancestors = self.ancestry(new.directory)?;
        require(ancestors.iter().all(|(above, _)| *above != ino), EINVAL)?;
        if new.found == Some(ino) {
            return Ok(0);
        }
        self.check_may_remove(&old)?;
        match new.found {
            Some(_) => self.check_may_replace(&new, is_directory)?,
            None => self.check_vacant(&new, is_directory)?,
        }
        self.rebind(&new, Some(ino))?;
        self.rebind(&old, None)?;
        Ok(0)
    }
}
