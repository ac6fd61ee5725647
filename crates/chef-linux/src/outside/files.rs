//! Standard input and data files as inputs. A file's bytes turn symbolic in the overlay just before
//! the first call that reads or changes them, so it can be read again, mapped and written as usual.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chef_vm::Bytes;
use libc::{AT_FDCWD, O_PATH, O_RDONLY};

use super::{MOST_INPUT_BYTES, Request, names, resolver};
use crate::bytes::BytesExt;
use crate::fs::contents::Contents;
use crate::fs::inode::{Body, Directory, Ino, Inode};
use crate::fs::path::LastLink;
use crate::io::descriptors::Object;
use crate::outcome::Outcome;
use crate::{Kernel, Notice};

/// Past this, the further files that a path opens stay concrete.
const MOST_FOUND_BYTES: u64 = 8 * MOST_INPUT_BYTES as u64;

#[derive(Clone, Default)]
pub struct Files {
    pub stdin: Option<Ino>,
    pub working_folder: PathBuf,
    /// The threads whose next `open` is a script's own.
    pub marked_threads: BTreeSet<i32>,
    /// The dynamic loader, whose reads are of code.
    loader: Option<Rc<[u8]>>,
    /// The inputs that have yet to be made, with their names.
    waiting: BTreeMap<Ino, String>,
    /// Whoever opens a file first settles whether it is an input, so all see the same bytes.
    settled: BTreeSet<Ino>,
    /// The files that stand in for the host's, as they were put in.
    stand_ins: Vec<Rc<Inode>>,
    found_bytes: u64,
}

impl Kernel {
    /// Comes before the program is loaded. An error names the file.
    pub(crate) fn install_files(&mut self, folder: &Path) -> Result<(), (PathBuf, i32)> {
        let Some(outside) = self.outside.setting.clone() else {
            return Ok(());
        };
        let at = |path: &Path, result: Outcome<Ino>| {
            result.map_err(|stop| (path.to_owned(), stop.errno().unwrap_or(libc::EIO)))
        };
        at(folder, self.make_folders(folder))?;
        self.outside.files.working_folder = folder.to_owned();
        for file in &outside.files {
            let path = folder.join(&file.path);
            let ino = at(&path, self.put_file(&path, &file.first))?;
            if file.is_chosen {
                self.outside.files.settled.insert(ino);
                (self.outside.files.waiting).insert(ino, names::file(&file.path));
            } else if let Ok(inode) = self.inode(ino) {
                self.outside.files.stand_ins.push(inode);
            }
        }
        if let Some(first) = &outside.stdin {
            let path = Path::new("/dev/stdin");
            let ino = at(path, self.add_file(&Bytes::plain(first.clone())))?;
            // With a link, it outlives its descriptors.
            _ = self.fs.update(ino, |inode| {
                inode.links = 1;
                Ok(())
            });
            _ = self.close(0);
            (self.descriptors).open(0, Object::node(ino, b"/dev/stdin"), O_RDONLY);
            self.outside.files.stdin = Some(ino);
            self.outside.files.waiting.insert(ino, names::STDIN.into());
        }
        for (path, content) in resolver::FILES.iter().filter(|_| outside.recv.is_some()) {
            if let Ok(ino) = self.put_file(Path::new(path), content.as_bytes()) {
                self.outside.files.settled.insert(ino);
            }
        }
        Ok(())
    }

    pub(crate) fn note_loader(&mut self, path: Option<Rc<[u8]>>) {
        self.outside.files.loader = path;
    }

    pub(super) fn add_file(&mut self, content: &Bytes) -> Outcome<Ino> {
        let mut contents = Contents::default();
        contents.write(0, content)?;
        self.add_unnamed(0o644, Body::File(contents))
    }

    fn make_folders(&mut self, path: &Path) -> Outcome<Ino> {
        let bytes = path.as_os_str().as_bytes();
        let locate = |kernel: &Kernel| kernel.locate(AT_FDCWD, bytes, LastLink::Follow);
        if let Some(parent) = path.parent().filter(|_| locate(self).is_err()) {
            self.make_folders(parent)?;
        }
        let place = locate(self)?;
        let body = Body::Directory(Directory::empty(place.directory, &place.name));
        (place.found).map_or_else(|| self.create(&place, 0o755, body), Ok)
    }

    fn put_file(&mut self, path: &Path, content: &[u8]) -> Outcome<Ino> {
        self.make_folders(path.parent().unwrap_or(path))?;
        let place = self.locate(AT_FDCWD, path.as_os_str().as_bytes(), LastLink::Follow)?;
        let ino = match place.found {
            Some(ino) => ino,
            None => self.create(&place, 0o644, Body::File(Contents::default()))?,
        };
        self.replace_content(ino, &Bytes::plain(content.to_vec()))?;
        Ok(ino)
    }

    fn replace_content(&mut self, ino: Ino, content: &Bytes) -> Outcome<()> {
        self.fs.update(ino, |inode| {
            let contents = inode.contents_mut()?;
            contents.resize(0);
            contents.write(0, content)
        })
    }

    /// Comes before a call uses the bytes of a file.
    pub(crate) fn make_file_input(&mut self, ino: Ino) -> Outcome<()> {
        let Some(name) = self.outside.files.waiting.get(&ino).cloned() else {
            return Ok(());
        };
        let first = self.inode(ino)?.contents()?.read(0, usize::MAX)?;
        let content = self.input(Request::bytes(name, first.concrete))?;
        self.outside.files.waiting.remove(&ino);
        self.replace_content(ino, &content)
    }

    /// A file that is emptied before it is read is no input.
    pub(crate) fn before_resizing(&mut self, ino: Ino, size: u64) -> Outcome<()> {
        if size == 0 && self.outside.files.waiting.contains_key(&ino) {
            self.outside.files.waiting.remove(&ino);
        }
        self.make_file_input(ino)
    }

    /// Comes after each `open`, with the descriptor that it gave and the address of its caller.
    pub(super) fn note_open(&mut self, fd: Option<i32>, caller: u64) {
        let outside = self.outside.setting();
        let (files, thread) = (&self.outside.files, self.threads.current().id);
        let is_programs = match outside.is_hosted {
            true => {
                files.marked_threads.contains(&thread)
                    && self.outside.files.marked_threads.remove(&thread)
            }
            false => (self.space.file_at(caller))
                .is_none_or(|code| Some(&code.path) != files.loader.as_ref()),
        };
        let file = fd.and_then(|fd| self.descriptors.get(fd).ok());
        let file = file.filter(|file| file.is_readable() && file.flags & O_PATH == 0);
        let Some(node) = file.and_then(|file| file.node()).cloned() else {
            return;
        };
        let (ino, path) = (node.ino, Path::new(OsStr::from_bytes(&node.path)));
        if outside.holds_data(path)
            && let Some(size) = self.original_size(ino)
            && self.outside.files.settled.insert(ino)
            && is_programs
        {
            self.adopt(ino, path, size);
        }
    }

    /// The size of a regular file that the guest has not made or changed.
    fn original_size(&self, ino: Ino) -> Option<u64> {
        let inode = self.inode(ino).ok()?;
        let mut stand_ins = self.outside.files.stand_ins.iter();
        let is_original = self.fs.is_pristine(ino) || stand_ins.any(|s| Rc::ptr_eq(s, &inode));
        let size = inode.contents().ok()?.size();
        is_original.then_some(size)
    }

    fn adopt(&mut self, ino: Ino, path: &Path, size: u64) {
        let files = &mut self.outside.files;
        let path = path.strip_prefix(&files.working_folder).unwrap_or(path);
        let obstacle = match path.to_str() {
            _ if size > MOST_INPUT_BYTES as u64 => format!("over {} KiB", MOST_INPUT_BYTES >> 10),
            _ if files.found_bytes + size > MOST_FOUND_BYTES => {
                format!("past {} KiB of files on one path", MOST_FOUND_BYTES >> 10)
            }
            None => "not named in UTF-8".into(),
            Some(path) => {
                files.found_bytes += size;
                files.waiting.insert(ino, names::file(path));
                return;
            }
        };
        let text = format!("the file {}, which is {obstacle}", path.display());
        self.notify(Notice::KeptConcrete(text));
    }
}
