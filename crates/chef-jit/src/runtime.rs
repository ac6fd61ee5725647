//! Holds compiled code and runs it.

use crate::abi::{self, COUNT_SHIFT, Link, NOT_COMPILED};
use crate::compiler::Compiler;
use crate::{ADDRESS_LIMIT, EdgeLog, GuestMemory, Region, Registers, Reservation};
use std::io;

const CODE_BYTES: usize = 256 << 20;
const CODE_ALIGNMENT: usize = 16;

type Trampoline =
    unsafe extern "sysv64" fn(*mut Registers, *mut u8, *const u8, *const u8, *const u8) -> u64;

pub struct Jit {
    compiler: Compiler,
    code: Reservation<u8>,
    code_used: usize,
    /// For each guest address, the offset of its region in `code`. The stand-in is at zero.
    entries: Reservation<u32>,
    trampoline: usize,
}

/// Where compiled code stopped.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub address: u64,
    pub instructions: u64,
    /// The instruction there needs the interpreter, whether or not it starts a region.
    pub needs_interpreter: bool,
}

/// There is no room for more code; the interpreter must do.
#[derive(Debug)]
pub struct CodeFull;

impl Jit {
    pub fn new() -> io::Result<Jit> {
        let mut jit = Jit {
            compiler: Compiler::new(),
            code: Reservation::executable(CODE_BYTES)?,
            code_used: 0,
            entries: Reservation::sparse(ADDRESS_LIMIT as usize)?,
            trampoline: 0,
        };
        let room = "the first functions fit";
        jit.install(Compiler::missing_region).expect(room);
        jit.trampoline = jit.install(Compiler::trampoline).expect(room);
        Ok(jit)
    }

    pub fn compile(&mut self, region: &Region) -> Result<(), CodeFull> {
        let offset = self.install(|compiler| compiler.region(region))?;
        self.entries[region.block(0).start() as usize] = offset as u32;
        Ok(())
    }

    fn install(&mut self, compile: impl FnOnce(&mut Compiler) -> &[u8]) -> Result<usize, CodeFull> {
        let (bytes, offset) = (compile(&mut self.compiler), self.code_used);
        self.code
            .get_mut(offset..offset + bytes.len())
            .ok_or(CodeFull)?
            .copy_from_slice(bytes);
        self.code_used += bytes.len().next_multiple_of(CODE_ALIGNMENT);
        Ok(offset)
    }

    #[inline]
    pub fn has_region(&self, address: u64) -> bool {
        self.entries
            .get(address as usize)
            .is_some_and(|&offset| offset != 0)
    }

    pub fn forget(&mut self, address: u64) {
        if self.has_region(address) {
            self.entries[address as usize] = 0;
        }
    }

    /// Runs from `address`, which has a region, for at most `fuel` instructions.
    ///
    /// # Safety
    ///
    /// `memory.data` must be valid for reads and writes of [`ADDRESS_LIMIT`] bytes, and each shadow
    /// for reads of as many and its guards, which must be zero. Nothing else may use them meanwhile.
    #[inline]
    pub unsafe fn run(
        &self,
        registers: &mut Registers,
        memory: GuestMemory,
        edges: &mut EdgeLog,
        address: u64,
        fuel: u64,
    ) -> Stop {
        let code = self.code.as_ptr();
        registers.link = Link {
            fuel,
            target: address,
            address_limit: ADDRESS_LIMIT,
            entries: self.entries.as_ptr() as usize,
            code: code as usize,
            test_flags: abi::test_flags as *const () as usize,
            float: crate::sse::float as *const () as usize,
            divide_wide: abi::divide_wide as *const () as usize,
            edges: std::ptr::from_mut(edges) as usize,
            note_edge: crate::edges::note_edge as *const () as usize,
        };
        // SAFETY: both offsets are starts of functions that `install` copied in, with these
        // signatures. Their code touches the registers, the edge log, the entry table within its
        // bounds, and guest bytes whose shadow is `FAST`, which the caller keeps within `data`.
        let result = unsafe {
            let enter = std::mem::transmute::<*const u8, Trampoline>(code.add(self.trampoline));
            let region = code.add(self.entries[address as usize] as usize);
            enter(
                registers,
                memory.data,
                memory.readable,
                memory.writable,
                region,
            )
        };
        let instructions = fuel - registers.link.fuel;
        match result {
            NOT_COMPILED => Stop {
                address: registers.link.target,
                instructions,
                needs_interpreter: false,
            },
            _ => Stop {
                address: result & ((1 << COUNT_SHIFT) - 1),
                instructions: instructions + (result >> COUNT_SHIFT),
                needs_interpreter: true,
            },
        }
    }
}
