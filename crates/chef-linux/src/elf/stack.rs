//! The stack that a program starts with: arguments, environment and auxiliary vector.

use chef_vm::{Memory, PAGE_SIZE, Protection};
use libc::*;

use super::image::PROGRAM_HEADER_SIZE;
use super::{LoadProblem, Loaded};
use crate::Kernel;
use crate::address_space::{STACK_SIZE, STACK_TOP};
use crate::guest_memory::Record;
use crate::task::delivery::MIN_SIGNAL_STACK;

/// `CPUID.1:EDX` of baseline x86-64: FPU, TSC, CX8, CMOV, MMX, FXSR, SSE and SSE2.
const HARDWARE_CAPABILITIES: u64 = 0x0780_8111;
pub const TICKS_PER_SECOND: u64 = 100;

struct Stack<'a> {
    memory: &'a mut Memory,
    pointer: u64,
}

impl Stack<'_> {
    fn push(&mut self, data: &[u8]) -> u64 {
        self.pointer -= data.len() as u64;
        self.memory.initialize(self.pointer, data);
        self.pointer
    }

    fn push_string(&mut self, string: &[u8]) -> u64 {
        self.push(&[0]);
        self.push(string)
    }

    /// Lays the strings out in ascending order, and returns their null-terminated array, which
    /// ends with `more`.
    fn push_strings(&mut self, strings: &[Vec<u8>], more: &[u64]) -> Vec<u64> {
        let mut addresses = vec![0];
        addresses.extend(more.iter().rev());
        addresses.extend(strings.iter().rev().map(|string| self.push_string(string)));
        addresses.reverse();
        addresses
    }
}

impl Kernel {
    /// Maps and fills the stack, and returns the stack pointer.
    pub(super) fn build_stack(
        &mut self,
        memory: &mut Memory,
        program: &Loaded,
        loader: Option<&Loaded>,
    ) -> Result<u64, LoadProblem> {
        let [more_arguments, more_variables] = self.place_strings(memory)?;
        let process = &*self.process;
        let strings = || process.arguments.iter().chain(&process.environment);
        if strings().any(|string| string.contains(&0)) {
            return Err(LoadProblem::NulInArguments);
        }
        let size_with_pointer = |string: &Vec<u8>| string.len() as u64 + 1 + 8;
        if strings().map(size_with_pointer).sum::<u64>() > STACK_SIZE / 4 {
            return Err(LoadProblem::ArgumentsTooLong);
        }
        let mut protection = Protection::READ | Protection::WRITE;
        if program.image.executable_stack {
            protection = protection | Protection::EXECUTE;
        }
        memory.map(STACK_TOP - STACK_SIZE, STACK_SIZE, protection);
        self.space.stack_size = STACK_SIZE;

        let pointer = STACK_TOP - 8;
        let mut stack = Stack { memory, pointer };
        let file_name = stack.push_string(&process.arguments[0]);
        let environment = stack.push_strings(&process.environment, &more_variables);
        let arguments = stack.push_strings(&process.arguments, &more_arguments);
        let auxiliary = [
            [AT_MINSIGSTKSZ, MIN_SIGNAL_STACK],
            [AT_HWCAP, HARDWARE_CAPABILITIES],
            [AT_PAGESZ, PAGE_SIZE],
            [AT_CLKTCK, TICKS_PER_SECOND],
            [AT_PHDR, program.address(program.image.program_headers)],
            [AT_PHENT, PROGRAM_HEADER_SIZE],
            [AT_PHNUM, program.image.program_header_count],
            [AT_BASE, loader.map_or(0, |loader| loader.bias)],
            [AT_FLAGS, 0],
            [AT_ENTRY, program.address(program.image.entry)],
            [AT_UID, process.user.id.into()],
            [AT_EUID, process.user.id.into()],
            [AT_GID, process.user.group.into()],
            [AT_EGID, process.user.group.into()],
            [AT_SECURE, 0],
            [AT_RANDOM, stack.push(&self.random.bytes(16))],
            [AT_HWCAP2, 0],
            [AT_EXECFN, file_name],
            [AT_PLATFORM, stack.push_string(b"x86_64")],
            [AT_NULL, 0],
        ];
        let Record(table) = Record::default()
            .u64(arguments.len() as u64 - 1)
            .words(&arguments)
            .words(&environment)
            .words(auxiliary.as_flattened());
        // The ABI wants `argc` on a 16-byte boundary.
        stack.pointer -= (stack.pointer - table.len() as u64) % 16;
        Ok(stack.push(&table))
    }
}
