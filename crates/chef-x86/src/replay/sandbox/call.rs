//! A system call at which a traced thread has stopped: its registers, and the memory they point at.

use libc::{EFAULT, ENAMETOOLONG, PATH_MAX, user_regs_struct as Registers};
use nix::unistd::Pid;
use std::ffi::OsString;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// The bytes under the stack pointer that a function may use.
const RED_ZONE: u64 = 128;

/// The error is an errno.
pub type Answer<T> = Result<T, i32>;

/// What is left to do when a call returns.
pub enum Sequel {
    Nothing,
    /// It returns this, whatever the kernel made of it.
    Returns(i64),
    /// The same, and the socket at this path gets a datagram: this one, or else the input.
    Datagram(i64, PathBuf, Option<Vec<u8>>),
    /// With the guest's room for an address, which the kernel overwrites.
    Names(u32),
}

pub struct Call<'a> {
    pub thread: Pid,
    registers: &'a mut Registers,
    /// The bytes of the stack that hold new arguments.
    lent: u64,
}

impl<'a> Call<'a> {
    pub fn new(thread: Pid, registers: &'a mut Registers) -> Call<'a> {
        Call {
            thread,
            registers,
            lent: 0,
        }
    }

    pub fn number(&self) -> i64 {
        self.registers.orig_rax as i64
    }

    pub fn set_number(&mut self, number: i64) {
        self.registers.orig_rax = number as u64;
    }

    pub fn result(&self) -> i64 {
        self.registers.rax as i64
    }

    pub fn set_result(&mut self, result: i64) {
        self.registers.rax = result as u64;
    }

    pub fn argument(&self, index: usize) -> u64 {
        let r = &self.registers;
        [r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9][index]
    }

    pub fn set_argument(&mut self, index: usize, value: u64) {
        let Registers {
            rdi,
            rsi,
            rdx,
            r10,
            r8,
            r9,
            ..
        } = self.registers;
        *[rdi, rsi, rdx, r10, r8, r9][index] = value;
    }

    /// Points an argument at a copy of `bytes` on the unused part of the stack.
    pub fn point_argument(&mut self, index: usize, bytes: &[u8]) -> Answer<()> {
        self.lent += (bytes.len() as u64).next_multiple_of(8);
        let address = self.registers.rsp.wrapping_sub(RED_ZONE + self.lent);
        self.write(address, bytes)?;
        self.set_argument(index, address);
        Ok(())
    }

    /// Keeps the call from the kernel.
    pub fn skip(&mut self, result: i64) -> Sequel {
        self.set_number(-1);
        Sequel::Returns(result)
    }

    /// Gives the thread its own arguments back, unless it has become another program.
    pub fn leave(&mut self, original: &Registers, sequel: &Sequel) {
        let is_exec = [libc::SYS_execve, libc::SYS_execveat].contains(&self.number());
        if is_exec && self.result() == 0 || original.orig_rax == libc::SYS_rt_sigreturn as u64 {
            return;
        }
        let mut original = *original;
        let before = Call::new(self.thread, &mut original);
        (0..6).for_each(|index| self.set_argument(index, before.argument(index)));
        self.set_number(before.number());
        if let Sequel::Returns(result) | Sequel::Datagram(result, ..) = *sequel {
            self.registers.rax = result as u64;
        }
    }

    fn memory(&self) -> Answer<File> {
        let path = format!("/proc/{}/mem", self.thread);
        let memory = File::options().read(true).write(true).open(path);
        memory.map_err(|_| EFAULT)
    }

    pub fn read(&self, address: u64, len: usize) -> Answer<Vec<u8>> {
        let mut bytes = vec![0; len];
        let read = self.memory()?.read_exact_at(&mut bytes, address);
        read.map(|()| bytes).map_err(|_| EFAULT)
    }

    /// A number of `len` bytes.
    pub fn read_number(&self, address: u64, len: usize) -> Answer<u64> {
        let bytes = self.read(address, len)?.into_iter();
        Ok(bytes.rfold(0, |high, low| high << 8 | u64::from(low)))
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Answer<()> {
        (self.memory()?.write_all_at(bytes, address)).map_err(|_| EFAULT)
    }

    pub fn path(&self, index: usize) -> Answer<PathBuf> {
        let mut bytes = vec![0; PATH_MAX as usize];
        let len = self.memory()?.read_at(&mut bytes, self.argument(index));
        let len = memchr::memchr(0, &bytes[..len.map_err(|_| EFAULT)?]);
        bytes.truncate(len.ok_or(ENAMETOOLONG)?);
        Ok(OsString::from_vec(bytes).into())
    }

    /// What a descriptor refers to, as `/proc` names it.
    pub fn target_of(&self, fd: i32) -> Answer<PathBuf> {
        let link = match fd {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread),
            _ => format!("/proc/{}/fd/{fd}", self.thread),
        };
        std::fs::read_link(link).map_err(|_| libc::EBADF)
    }
}
