//! Backtraces, from the `.eh_frame` sections of the mapped files.

use std::ops::Range;

use chef_vm::{Machine, Memory, Slot};
use gimli::{
    BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameOffset, EndianSlice, LittleEndian, Register,
    RegisterRule, UnwindContext, UnwindSection,
};
use goblin::elf::Elf;

use crate::Kernel;
use crate::guest_memory::GuestMemory;

const MAX_FRAMES: usize = 64;

/// DWARF numbers the general registers in this order, and then the return address.
#[rustfmt::skip]
const DWARF_ORDER: [Slot; 16] = [
    Slot::RAX, Slot::RDX, Slot::RCX, Slot::RBX, Slot::RSI, Slot::RDI, Slot::RBP, Slot::RSP,
    Slot::R8, Slot::R9, Slot::R10, Slot::R11, Slot::R12, Slot::R13, Slot::R14, Slot::R15,
];
const STACK_POINTER: usize = 7;
const RETURN_ADDRESS: usize = 16;

type Registers = [Option<u64>; RETURN_ADDRESS + 1];

#[derive(Default)]
pub(super) struct FrameTable {
    section: Vec<u8>,
    bases: BaseAddresses,
    /// By address: each function, and where the section describes it.
    functions: Vec<(Range<u64>, EhFrameOffset)>,
}

impl FrameTable {
    pub fn parse(elf: &Elf, bytes: &[u8]) -> Option<Self> {
        let header = (elf.section_headers.iter())
            .find(|header| elf.shdr_strtab.get_at(header.sh_name) == Some(".eh_frame"))?;
        let mut table = Self {
            section: bytes.get(header.file_range()?)?.to_vec(),
            bases: BaseAddresses::default().set_eh_frame(header.sh_addr),
            functions: Vec::new(),
        };
        let (section, mut functions) = (table.section(), Vec::new());
        let mut entries = section.entries(&table.bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(EhFrame::cie_from_offset)
            {
                let range = function.initial_address()..function.end_address();
                functions.push((range, EhFrameOffset(function.offset())));
            }
        }
        functions.sort_by_key(|(range, _)| range.start);
        table.functions = functions;
        Some(table)
    }

    fn section(&self) -> EhFrame<EndianSlice<'_, LittleEndian>> {
        EhFrame::new(&self.section, LittleEndian)
    }

    /// `address` counts as in the file, and so does the result.
    fn function_at(&self, address: u64) -> Option<Range<u64>> {
        let after = (self.functions).partition_point(|(range, _)| range.start <= address);
        let (range, _) = &self.functions[after.checked_sub(1)?];
        range.contains(&address).then(|| range.clone())
    }

    /// The registers of the caller of the code at `address`, which counts as in the file.
    fn caller(&self, address: u64, callee: &Registers, memory: &Memory) -> Option<Registers> {
        let after = (self.functions).partition_point(|(range, _)| range.start <= address);
        let (_, offset) = self.functions[after.checked_sub(1)?];
        let (section, mut context) = (self.section(), UnwindContext::new());
        let function = section.fde_from_offset(&self.bases, offset, EhFrame::cie_from_offset);
        let row = (function.ok()?)
            .unwind_info_for_address(&section, &self.bases, &mut context, address)
            .ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return None;
        };
        let value = |Register(number)| *callee.get(usize::from(number))?;
        let frame = value(register)?.wrapping_add_signed(offset);
        let mut caller = *callee;
        (caller[STACK_POINTER], caller[RETURN_ADDRESS]) = (Some(frame), None);
        for (Register(number), rule) in row.registers() {
            if let Some(saved) = caller.get_mut(usize::from(*number)) {
                *saved = match *rule {
                    RegisterRule::Offset(at) => memory.u64_at(frame.wrapping_add_signed(at)).ok(),
                    RegisterRule::Register(other) => value(other),
                    RegisterRule::SameValue => *saved,
                    _ => None,
                };
            }
        }
        Some(caller)
    }
}

impl Kernel {
    /// The current instruction's address, and then the last byte of each call that led to it. It
    /// ends early at a signal frame and at code without unwind tables.
    pub fn frames(&self, machine: &Machine) -> Vec<u64> {
        self.innermost_frames(machine, MAX_FRAMES)
    }

    /// The code of the function that holds `address`, if it has unwind tables.
    pub fn function_at(&self, address: u64) -> Option<Range<u64>> {
        let mapping = self.space.file_at(address)?;
        let table = self.symbol_table(mapping.ino);
        let in_file = table.address_of(mapping.offset_of(address))?;
        let function = table.frames.function_at(in_file)?;
        let start = address.checked_sub(in_file - function.start)?;
        Some(start..address.checked_add(function.end - in_file)?)
    }

    /// The first `most` of [`Kernel::frames`].
    pub fn innermost_frames(&self, machine: &Machine, most: usize) -> Vec<u64> {
        let mut registers: Registers = [None; _];
        for (register, slot) in registers.iter_mut().zip(DWARF_ORDER) {
            *register = machine.cpu.concrete(slot).ok();
        }
        let mut frames = vec![machine.cpu.rip];
        while frames.len() < most
            && let Some(caller) = self.caller(&frames, &registers, &machine.memory)
            && let Some(call) = caller[RETURN_ADDRESS].and_then(|address| address.checked_sub(1))
        {
            frames.push(call);
            registers = caller;
        }
        frames
    }

    fn caller(&self, frames: &[u64], callee: &Registers, memory: &Memory) -> Option<Registers> {
        let address = *frames.last()?;
        if let Some(mapping) = self.space.file_at(address) {
            let table = self.symbol_table(mapping.ino);
            let in_file = table.address_of(mapping.offset_of(address))?;
            return table.frames.caller(in_file, callee, memory);
        }
        // A call through a wild pointer has pushed nothing but its return address.
        let (top, mut caller) = (
            callee[STACK_POINTER].filter(|_| frames.len() == 1)?,
            *callee,
        );
        caller[RETURN_ADDRESS] = memory
            .u64_at(top)
            .ok()
            .filter(|&to| self.space.file_at(to).is_some());
        caller[STACK_POINTER] = top.checked_add(8);
        Some(caller)
    }
}
