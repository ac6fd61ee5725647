//! Random programs with branches, calls and loops, none of which reads an undefined flag.
//!
//! `r14` points at data and `r15` counts a loop; no random instruction changes them or `rsp`.

use crate::cases::number;
use crate::forms::{FORMS, Form, decode};
use crate::state::{CODE, DATA};
use crate::undefined::{DENORMAL_OPERAND, is_shift, operand_bits, rflags, undefined_after_shift};
use crate::values::{self, pick};
use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, OpKind, Register,
};
use rand::Rng;
use rand::rngs::SmallRng;
use std::sync::LazyLock;

pub const R14: usize = 14;
const CARRY: u64 = 1;
const JUMP_TO_NEXT: [u8; 2] = [0xeb, 0];

/// The forms by how much they do with flags: those that test one, those that set one, and all.
static POOLS: LazyLock<[Vec<&Form>; 3]> = LazyLock::new(|| {
    let pool = |wanted: fn(&Instruction) -> bool| {
        FORMS
            .iter()
            .filter(|form| wanted(&form.example()) && !form.always_faults())
            .collect()
    };
    [
        pool(|insn| insn.rflags_read() != 0),
        pool(|insn| {
            insn.rflags_modified() != 0 && insn.fpu_stack_increment_info().increment() == 0
        }),
        pool(|_| true),
    ]
});

pub struct Generator<'a> {
    rng: &'a mut SmallRng,
    pub bytes: Vec<u8>,
    /// The flags that may be undefined here.
    pub undefined: u64,
    modifies_itself: bool,
}

/// Whether it goes on to the next instruction, and touches only free registers and its operand.
fn is_harmless(insn: &Instruction) -> bool {
    use Mnemonic::*;
    let mut factory = InstructionInfoFactory::new();
    let info = factory.info(insn);
    let keeps_reserved = info.used_registers().iter().all(|used| {
        let is_reserved =
            used.register().is_gpr() && matches!(number(used.register()), 4 | 14 | 15);
        !is_reserved || matches!(used.access(), OpAccess::Read | OpAccess::CondRead)
    });
    let stays_near_r14 = info
        .used_memory()
        .iter()
        .all(|memory| memory.base() == Register::R14 && memory.memory_size().size() <= 16);
    let is_predictable = match insn.mnemonic() {
        Ldmxcsr | Stmxcsr | Fldcw | Pause | Dpps | Dppd => false,
        Bt | Bts | Btr | Btc => {
            insn.op0_kind() != OpKind::Memory || insn.op1_kind() != OpKind::Register
        }
        Shld | Shrd => operand_bits(insn) > 16,
        _ => true,
    };
    insn.flow_control() == FlowControl::Next && keeps_reserved && stays_near_r14 && is_predictable
}

impl Generator<'_> {
    /// Some code, a loop of `rounds` and some more code.
    pub fn generate(rng: &mut SmallRng, rounds: u32, modifies_itself: bool) -> Generator<'_> {
        let mut generator = Generator {
            rng,
            bytes: Vec::new(),
            undefined: 0,
            modifies_itself,
        };
        generator.items(1);
        generator.counted_loop(rounds);
        generator.items(1);
        generator
    }

    fn emit(&mut self, bytes: &[u8]) {
        let insn = decode(bytes, CODE);
        let (defined, undefined) = match insn.try_immediate(insn.op_count().max(1) - 1) {
            Ok(count) if is_shift(&insn) => (
                rflags(insn.rflags_modified()),
                undefined_after_shift(&insn, count),
            ),
            // The count may be anything, zero included.
            Err(_) if is_shift(&insn) => (0, undefined_after_shift(&insn, 31)),
            _ if insn.is_string_instruction() => (0, 0),
            _ => (
                rflags(insn.rflags_modified()),
                rflags(insn.rflags_undefined()),
            ),
        };
        self.undefined = self.undefined & !defined | undefined;
        self.bytes.extend(bytes);
    }

    fn can_run(&self, insn: &Instruction) -> bool {
        rflags(insn.rflags_read()) & self.undefined == 0
    }

    fn items(&mut self, depth: u32) {
        for _ in 0..self.rng.random_range(1..=2 + 3 * depth) {
            match self.rng.random_range(0..20) {
                0..=3 if depth > 0 => self.branch(depth - 1),
                4 if depth > 0 => self.call(depth - 1),
                5 if depth > 0 => self.push_and_pop(depth - 1),
                6 | 7 => self.emit(&JUMP_TO_NEXT),
                8 if self.rng.random_bool(0.3) => self.repeated_string(),
                9..=11 if self.modifies_itself => self.modification(),
                12 => self.float_mode_change(),
                _ => self.instruction(),
            }
        }
    }

    fn instruction(&mut self) {
        loop {
            let pool = &POOLS[pick(self.rng, &[0, 1, 1, 2])];
            let form = pick(self.rng, pool);
            let alignment = if form.example().memory_size().size() == 16 {
                !15
            } else {
                !0
            };
            let offset = self.rng.random_range(-24..24) & alignment;
            if let Some((program, insn)) = form.encode_at_r14(self.rng, offset)
                && is_harmless(&insn)
                && self.can_run(&insn)
            {
                return self.emit(&program.bytes);
            }
        }
    }

    /// Emits a jump with a 32-bit distance, and returns where it ends.
    fn jump(&mut self, opcode: &[u8]) -> usize {
        self.emit(&[opcode, &[0; 4]].concat());
        self.bytes.len()
    }

    fn aim(&mut self, jump: usize, target: usize) {
        let distance = target as i32 - jump as i32;
        self.bytes[jump - 4..jump].copy_from_slice(&distance.to_le_bytes());
    }

    fn branch(&mut self, depth: u32) {
        let opcode = [0x0f, 0x80 | self.rng.random_range(0..16)];
        let insn = decode(&[&opcode[..], &[0; 4]].concat(), CODE);
        if self.can_run(&insn) {
            let (jump, undefined_if_taken) = (self.jump(&opcode), self.undefined);
            self.items(depth);
            self.aim(jump, self.bytes.len());
            self.undefined |= undefined_if_taken;
        }
    }

    fn call(&mut self, depth: u32) {
        let function = self.jump(&[0xe9]);
        self.items(depth);
        self.emit(&[0xc3]);
        self.aim(function, self.bytes.len());
        let call = self.jump(&[0xe8]);
        self.aim(call, function);
    }

    fn push_and_pop(&mut self, depth: u32) {
        let saves_flags = self.undefined == 0 && self.rng.random();
        let [pushed, popped] = [(); 2].map(|()| pick(self.rng, &[0, 1, 2, 3, 5, 6, 7]));
        self.emit(&[if saves_flags { 0x9c } else { 0x50 + pushed }]);
        self.items(depth);
        self.emit(&[if saves_flags { 0x9d } else { 0x58 + popped }]);
    }

    fn set(&mut self, register: u8, value: u32) {
        let opcode = [0x40 | register >> 3, 0xb8 | register & 7];
        self.emit(&[&opcode[..], &value.to_le_bytes()].concat());
    }

    fn repeated_string(&mut self) {
        for pointer in [6, 7] {
            let address = DATA as u32 + 0x1000 + self.rng.random_range(0..32) - 16;
            self.set(pointer, address);
        }
        let count = self.rng.random_range(0..4);
        self.set(1, count);
        let bytes = [
            pick(self.rng, &[0xf2, 0xf3]),
            pick(self.rng, &[0xa4, 0xa5, 0xa6, 0xaa, 0xae]),
        ];
        self.emit(&bytes);
    }

    /// A division on each side of a new MXCSR, with the exceptions of the first saved in `edx`.
    fn float_mode_change(&mut self) {
        let mxcsr = (values::mxcsr(self.rng) as u32).to_le_bytes();
        let divide = [0xf2, 0x0f, 0x5e, 0xc0 | self.rng.random_range(0..64)];
        self.emit(&divide);
        self.emit(&[0x41, 0x0f, 0xae, 0x5e, 0x40]); // stmxcsr [r14 + 0x40]
        self.emit(&[0x41, 0x8b, 0x56, 0x40]); // mov edx, [r14 + 0x40]
        self.emit(&[0x83, 0xe2, !DENORMAL_OPERAND as u8]); // and edx, ...
        self.emit(&[&[0x41, 0xc7, 0x46, 0x40], &mxcsr[..]].concat()); // mov [r14 + 0x40], ...
        self.emit(&[0x41, 0x0f, 0xae, 0x56, 0x40]); // ldmxcsr [r14 + 0x40]
        self.emit(&divide);
    }

    /// Sets the flags, and then flips an `add al, 1` just ahead to `adc al, 1` or back.
    fn modification(&mut self) {
        let gap = &JUMP_TO_NEXT[..pick(self.rng, &[0, 2])];
        // mov dl, [rip + opcode]; xor dl, 0x10; cmp al, bl; mov [rip + opcode], dl
        let load = self.jump(&[0x8a, 0x15]);
        self.emit(&[0x80, 0xf2, 0x10]);
        self.emit(&[0x38, 0xd8]);
        let store = self.jump(&[0x88, 0x15]);
        self.bytes.extend(gap);
        self.aim(load, self.bytes.len());
        self.aim(store, self.bytes.len());
        self.emit(&[0x04, 1]);
    }

    fn counted_loop(&mut self, rounds: u32) {
        self.set(15, rounds);
        // `dec r15` passes the carry on to the next round; `sub r15, 1` does not.
        let (head, keeps_carry) = (self.bytes.len(), self.rng.random());
        let undefined_at_head = self.undefined;
        self.items(2);
        match keeps_carry && self.undefined & CARRY & !undefined_at_head == 0 {
            true => self.emit(&[0x49, 0xff, 0xcf]),
            false => self.emit(&[0x49, 0x83, 0xef, 1]),
        }
        let jump = self.jump(&[0x0f, 0x85]);
        self.aim(jump, head);
    }
}
