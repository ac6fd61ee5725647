//! Starting a program: what `execve` does with an ELF file.

mod image;
pub mod lines;
pub mod stack;
pub mod symbols;
mod unwind;

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use chef_vm::{Cpu, Machine, Memory, Protection, Slot};
use libc::{AT_FDCWD, EIO, ENOENT};

use self::image::{Image, Segment};
use crate::address_space::{FileMapping, LOWEST_ADDRESS, MAPPINGS_TOP, PIE_BASE, Sharing};
use crate::fs::inode::{Body, Ino};
use crate::fs::path::LastLink;
use crate::guest_memory::{page_ceil, page_floor};
use crate::outcome::{Outcome, Stop};
use crate::{Kernel, Launch};

/// Why a program could not be started.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct LoadError {
    pub path: PathBuf,
    pub problem: LoadProblem,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadProblem {
    #[error("no such file")]
    Missing,
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("is a folder, not a program")]
    Folder,
    #[error("is not a regular file")]
    NotRegular,
    #[error("is not an ELF file")]
    NotElf,
    #[error("is a script, not an ELF file; run its interpreter instead")]
    Script,
    #[error("is a 32-bit ELF file; only x86-64 is supported")]
    ThirtyTwoBit,
    #[error("is built for {0}; only x86-64 is supported")]
    OtherArchitecture(String),
    #[error("is an object file or a core dump, not a program")]
    NotExecutable,
    #[error("is a shared library, not a program")]
    Library,
    #[error("is a truncated ELF file")]
    Truncated,
    #[error("is a malformed ELF file: {0}")]
    Malformed(&'static str),
    #[error("cannot load its dynamic loader {0}")]
    Loader(Box<LoadError>),
    #[error("does not fit in the guest's 16 GiB of addresses")]
    DoesNotFit,
    #[error("its arguments and environment are over 2 MiB")]
    ArgumentsTooLong,
    #[error("an argument or environment variable contains a NUL byte")]
    NulInArguments,
    #[error("cannot be the working folder: {0}")]
    WorkingFolder(io::Error),
    #[error("cannot be set up for the program: {0}")]
    Input(io::Error),
}

fn io_error(stop: &Stop) -> io::Error {
    io::Error::from_raw_os_error(stop.errno().unwrap_or(EIO))
}

impl From<Stop> for LoadProblem {
    fn from(stop: Stop) -> Self {
        match stop.errno() {
            Some(ENOENT) => LoadProblem::Missing,
            _ => LoadProblem::Unreadable(io_error(&stop)),
        }
    }
}

/// An ELF file in memory.
struct Loaded {
    image: Image,
    path: Rc<[u8]>,
    /// What was added to each address in the file.
    bias: u64,
}

impl Loaded {
    fn address(&self, in_file: u64) -> u64 {
        in_file.wrapping_add(self.bias)
    }
}

#[derive(Clone, Copy)]
enum Role {
    Program,
    Loader,
}

impl Kernel {
    pub(crate) fn load(&mut self, launch: &Launch, machine: &mut Machine) -> Result<(), LoadError> {
        let blame = |path: &Path, problem| LoadError {
            path: path.to_owned(),
            problem,
        };
        self.install_files(&launch.cwd).map_err(|(path, errno)| {
            let cause = io::Error::from_raw_os_error(errno);
            blame(&path, LoadProblem::Input(cause))
        })?;
        (self.enter_working_folder(&launch.cwd))
            .map_err(|error| blame(&launch.cwd, LoadProblem::WorkingFolder(error)))?;
        (self.load_program(&launch.program, machine)).map_err(|cause| blame(&launch.program, cause))
    }

    fn enter_working_folder(&mut self, path: &Path) -> io::Result<()> {
        let path = std::path::absolute(Path::new(".").join(path))?;
        let entered = self.chdir(path.as_os_str().as_bytes());
        entered.map(drop).map_err(|stop| io_error(&stop))
    }

    fn load_program(&mut self, path: &Path, machine: &mut Machine) -> Result<(), LoadProblem> {
        let memory = &mut machine.memory;
        let program = self.load_file(memory, path.as_os_str().as_bytes(), Role::Program)?;
        let loader = (program.image.loader.as_ref())
            .map(|path| {
                self.load_file(memory, path, Role::Loader)
                    .map_err(|problem| {
                        let path = OsStr::from_bytes(path).into();
                        LoadProblem::Loader(Box::new(LoadError { path, problem }))
                    })
            })
            .transpose()?;
        self.note_loader(loader.as_ref().map(|loader| loader.path.clone()));
        let heap = program.address(program.image.span.end);
        self.space.heap = heap..heap;
        self.process.executable = program.path.to_vec();
        let stack_pointer = self.build_stack(memory, &program, loader.as_ref())?;

        let first = loader.as_ref().unwrap_or(&program);
        // glibc asks `cpuid` here, once. Its SSE2 string functions give the plainest conditions.
        let span = &first.image.span;
        machine.baseline_code = first.address(span.start)..first.address(span.end);
        machine.cpu = Cpu::new();
        machine.cpu.rip = first.address(first.image.entry);
        machine.cpu.set_concrete(Slot::RSP, stack_pointer);
        Ok(())
    }

    fn load_file(
        &mut self,
        memory: &mut Memory,
        path: &[u8],
        role: Role,
    ) -> Result<Loaded, LoadProblem> {
        let place = self.locate(AT_FDCWD, path, LastLink::Follow)?;
        let ino = place.existing()?;
        let image = match &self.inode(ino)?.body {
            Body::File(contents) => Image::parse(contents)?,
            Body::Directory(_) => return Err(LoadProblem::Folder),
            _ => return Err(LoadProblem::NotRegular),
        };
        let start = choose_start(memory, &image, role).ok_or(LoadProblem::DoesNotFit)?;
        let loaded = Loaded {
            bias: start.wrapping_sub(image.span.start),
            path: self.path_of(&place).into(),
            image,
        };
        for segment in &loaded.image.segments {
            self.map_segment(memory, ino, &loaded, segment)?;
        }
        Ok(loaded)
    }

    fn map_segment(
        &mut self,
        memory: &mut Memory,
        ino: Ino,
        file: &Loaded,
        segment: &Segment,
    ) -> Outcome<()> {
        let address = file.address(segment.address);
        let start = page_floor(address);
        let length = page_ceil(address + segment.memory_size) - start;
        memory.map(start, length, Protection::from_bits(segment.protection));
        if segment.file_size == 0 {
            return Ok(());
        }
        let data_end = address + segment.file_size;
        let mut mapping = FileMapping {
            range: start..page_ceil(data_end),
            ino,
            path: file.path.clone(),
            offset: page_floor(segment.offset),
            sharing: Sharing::Private,
        };
        self.space.record(mapping.clone());
        if segment.memory_size > segment.file_size {
            // The rest of the last page is the start of .bss.
            mapping.range.end = data_end;
        }
        self.fill_mapping(memory, &mapping)
    }
}

fn choose_start(memory: &Memory, image: &Image, role: Role) -> Option<u64> {
    let length = image.span.end - image.span.start;
    let start = match role {
        _ if !image.relocatable => image.span.start,
        Role::Program => PIE_BASE,
        Role::Loader if length < MAPPINGS_TOP => memory.find_free(length, MAPPINGS_TOP)?,
        Role::Loader => return None,
    };
    let fits = start >= LOWEST_ADDRESS && start.checked_add(length)? <= MAPPINGS_TOP;
    (fits && memory.is_free(start, length)).then_some(start)
}
