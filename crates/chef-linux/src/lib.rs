//! The Linux that a guest runs on: ELF loading, system calls and a private file system.
//!
//! A [`Kernel`] holds all the operating system state of one path. It is deterministic, cheap to
//! clone, and never changes the host. `docs/linux.md` describes what the guest sees.

#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
compile_error!("the guest's ABI constants come from `libc`, so the host must be x86-64 Linux");

mod address_space;
mod bytes;
mod clock;
mod elf;
mod fs;
mod guest_memory;
mod io;
mod kernel;
mod launch;
mod outcome;
pub mod outside;
mod process;
mod raw_path;
mod shared;
mod syscalls;
mod task;

pub use elf::lines::SourceFrame;
pub use elf::{LoadError, LoadProblem};
pub use fs::question::{Answer, Question};
pub use fs::view::{HostView, Sighting};
pub use kernel::{Kernel, Notice, Step};
pub use launch::{Launch, Stdio};
pub use task::signal::Signal;
