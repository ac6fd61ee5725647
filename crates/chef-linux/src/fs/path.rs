//! Path resolution, as in path_resolution(7).

use std::rc::Rc;

use libc::{AT_FDCWD, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, X_OK};

use super::inode::{Body, Ino, Inode};
use super::proc;
use crate::Kernel;
use crate::outcome::{Outcome, Stop, require};

const MAX_SYMLINKS: usize = 40;
pub const MAX_NAME: usize = 255;

/// What to do about a symbolic link in a path's last component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LastLink {
    Follow,
    /// Follow it only if the path ends with a slash, as `lstat` does.
    Inspect,
    /// Never follow it: the call is about the name itself.
    Keep,
}

/// The last component of a path, and the directory that holds it.
pub struct Place {
    pub directory: Ino,
    pub name: Vec<u8>,
    pub found: Option<Ino>,
    pub ends_with_slash: bool,
}

impl Place {
    pub fn existing(&self) -> Outcome<Ino> {
        self.found.ok_or(Stop::Errno(ENOENT))
    }

    pub fn is_dot_or_dot_dot(&self) -> bool {
        self.name == b"." || self.name == b".."
    }
}

fn components_in_reverse(path: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let names = path.rsplit(|&byte| byte == b'/');
    names.filter(|name| !name.is_empty()).map(<[u8]>::to_vec)
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

impl Kernel {
    pub(crate) fn inode(&self, ino: Ino) -> Outcome<Rc<Inode>> {
        match proc::owns(ino) {
            true => self.proc_inode(ino).map(Rc::new),
            false => self.fs.inode(ino),
        }
    }

    /// Resolves `path`, which if relative starts at the descriptor `at`. Only its last component
    /// may be missing.
    pub(crate) fn locate(&self, at: i32, path: &[u8], last_link: LastLink) -> Outcome<Place> {
        require(!path.is_empty(), ENOENT)?;
        let mut directory = match at {
            _ if path.starts_with(b"/") => self.fs.root,
            AT_FDCWD => self.fs.cwd,
            _ => (self.descriptors.get(at)?.ino()).ok_or(Stop::Errno(ENOTDIR))?,
        };
        let mut remaining: Vec<_> = components_in_reverse(path).collect();
        let mut ends_with_slash = path.ends_with(b"/");
        let mut links = 0;
        loop {
            let name = remaining.pop().unwrap_or_else(|| b".".to_vec());
            let mut found = self.step(directory, &name)?;
            let is_last = remaining.is_empty();
            let follows = !is_last
                || last_link == LastLink::Follow
                || last_link == LastLink::Inspect && ends_with_slash;
            if let Some(ino) = found.filter(|_| follows) {
                if let Some(fd) = proc::descriptor_of(ino) {
                    // This link leads to the open file itself, which may have no name.
                    found = self.descriptors.get(fd)?.ino().or(found);
                } else if let Body::Symlink(target) = &self.inode(ino)?.body {
                    links += 1;
                    require(links <= MAX_SYMLINKS, ELOOP)?;
                    if target.starts_with(b"/") {
                        directory = self.fs.root;
                    }
                    ends_with_slash |= is_last && target.ends_with(b"/");
                    remaining.extend(components_in_reverse(target));
                    continue;
                }
            }
            if is_last {
                if let Some(ino) = found.filter(|_| ends_with_slash && follows) {
                    self.inode(ino)?.directory()?;
                }
                return Ok(Place {
                    directory,
                    name,
                    found,
                    ends_with_slash,
                });
            }
            directory = found.ok_or(Stop::Errno(ENOENT))?;
        }
    }

    fn step(&self, from: Ino, name: &[u8]) -> Outcome<Option<Ino>> {
        let inode = self.inode(from)?;
        let directory = inode.directory()?;
        self.process.user.check_access(&inode, X_OK)?;
        require(name.len() <= MAX_NAME, ENAMETOOLONG)?;
        Ok(match name {
            b"." => Some(from),
            b".." => Some(directory.parent),
            _ => self.fs.child(directory, name),
        })
    }

    /// A directory and those above it, without the root.
    pub(crate) fn ancestry(&self, mut ino: Ino) -> Outcome<Vec<(Ino, Rc<Inode>)>> {
        let mut chain = Vec::new();
        while ino != self.fs.root {
            let inode = self.inode(ino)?;
            require(inode.links > 0, ENOENT)?;
            let parent = inode.directory()?.parent;
            chain.push((ino, inode));
            ino = parent;
        }
        Ok(chain)
    }

    pub(crate) fn directory_path(&self, ino: Ino) -> Outcome<Vec<u8>> {
        let mut path = Vec::new();
        for (_, inode) in self.ancestry(ino)?.iter().rev() {
            path.push(b'/');
            path.extend_from_slice(&inode.directory()?.name);
        }
        Ok(if path.is_empty() { b"/".into() } else { path })
    }

    /// The absolute path of a place, without symbolic links.
    pub(crate) fn path_of(&self, place: &Place) -> Vec<u8> {
        if let Some(ino) = place.found.filter(|_| place.is_dot_or_dot_dot()) {
            return self.directory_path(ino).unwrap_or_default();
        }
        let directory = self.directory_path(place.directory).unwrap_or_default();
        let directory = directory.strip_suffix(b"/").unwrap_or(&directory);
        [directory, b"/", &place.name].concat()
    }

    /// Frees a node once it has no name and nothing uses it.
    pub(crate) fn release_if_unused(&mut self, ino: Ino) {
        let unused = self.fs.inode(ino).is_ok_and(|inode| inode.links == 0)
            && self.fs.cwd != ino
            && !self
                .descriptors
                .files()
                .any(|(_, file)| file.ino() == Some(ino))
            && !self.space.files().iter().any(|mapping| mapping.ino == ino);
        if unused {
            self.fs.remove(ino);
        }
    }
}
