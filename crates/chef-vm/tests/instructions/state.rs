//! The state that every runner starts from and ends in, and the address space that they share.

use chef_vm::{PAGE_SIZE, Protection};
use std::collections::BTreeMap;
use std::ops::Range;

pub const PAGE: usize = PAGE_SIZE as usize;
/// A page of code. Wherever a case has none it holds `int3`, which ends the run.
pub const CODE: u64 = 0x1000_0000;
/// Two writable pages and a read-only one, with nothing mapped on either side.
pub const DATA: u64 = 0x2000_0000;
pub const READ_ONLY: u64 = DATA + 2 * PAGE_SIZE;
pub const DATA_END: u64 = READ_ONLY + PAGE_SIZE;
pub const MAPPINGS: [(Range<u64>, Protection); 3] = [
    (CODE..CODE + PAGE_SIZE, Protection::from_bits(7)),
    (DATA..READ_ONLY, Protection::from_bits(3)),
    (READ_ONLY..DATA_END, Protection::READ),
];
pub const FS_BASE: u64 = 0x1230;
pub const GS_BASE: u64 = 0x4_5670;

pub const INT3: u8 = 0xcc;
pub const STATUS_FLAGS: u64 = 0x8d5;
pub const DIRECTION_FLAG: u64 = 0x400;
pub const MXCSR_FLAGS: u64 = 0x3f;
pub const DEFAULT_MXCSR: u64 = 0x1f80;

/// Indices into [`State::floats`], which is laid out as `fxsave` stores it.
pub const X87_CONTROL: usize = 0;
pub const MXCSR: usize = 3;
pub const X87_STACK: usize = 4;
pub const XMM: usize = 20;
pub const FLOAT_WORDS: usize = 52;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Breakpoint,
    /// With the page that could not be accessed.
    PageFault(u64),
    Protection,
    Divide,
    Invalid,
    Unsupported,
    /// The run can go on.
    Budget,
}

impl Ending {
    pub fn without_page(self) -> Ending {
        match self {
            Ending::PageFault(_) => Ending::Protection,
            _ => self,
        }
    }

    /// The CPU reports an address that is not canonical as a protection fault, and gives no page.
    pub fn page_fault(address: u64) -> Ending {
        match address.wrapping_add(1 << 47) >> 48 {
            0 => Ending::PageFault(address & !(PAGE_SIZE - 1)),
            _ => Ending::Protection,
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct State {
    pub general: [u64; 16],
    pub rip: u64,
    pub flags: u64,
    pub floats: [u64; FLOAT_WORDS],
    /// From [`DATA`] to [`DATA_END`].
    pub data: Vec<u8>,
    pub ending: Ending,
}

impl State {
    /// Clears the bits that are no part of what a program computes.
    pub fn normalized(mut self) -> State {
        self.flags &= STATUS_FLAGS | DIRECTION_FLAG;
        // The last x87 opcode and its two pointers, then the mask of valid MXCSR bits.
        self.floats[X87_CONTROL] &= (1 << 40) - 1;
        self.floats[X87_CONTROL + 1..MXCSR].fill(0);
        self.floats[MXCSR] &= 0xffff;
        for register in self.floats[X87_STACK..XMM].chunks_mut(2) {
            register[1] &= 0xffff;
        }
        self
    }

    /// The part of the range that is mapped.
    pub fn bytes_mut(&mut self, address: u64, len: usize) -> &mut [u8] {
        let [start, end] = [address, address.saturating_add(len as u64)]
            .map(|address| (address.clamp(DATA, DATA_END) - DATA) as usize);
        &mut self.data[start..end]
    }

    pub fn store(&mut self, address: u64, bytes: &[u8]) {
        for (offset, &byte) in (0..).zip(bytes) {
            self.bytes_mut(address.wrapping_add(offset), 1).fill(byte);
        }
    }

    fn words(&self) -> impl Iterator<Item = (String, u64)> {
        let general = (0..16).map(|number| (format!("r{number}"), self.general[number]));
        let floats = self.floats.iter().enumerate().map(|(index, &word)| {
            let name = match index {
                XMM.. => format!("xmm{}.{}", (index - XMM) / 2, index % 2),
                X87_STACK.. => format!("st{}.{}", (index - X87_STACK) / 2, index % 2),
                MXCSR => "mxcsr".into(),
                _ => "x87".into(),
            };
            (name, word)
        });
        let data = (DATA..).step_by(8).zip(self.data.as_chunks().0);
        [("rip".into(), self.rip), ("flags".into(), self.flags)]
            .into_iter()
            .chain(general)
            .chain(floats)
            .chain(
                data.map(|(address, &word)| (format!("[{address:x}]"), u64::from_le_bytes(word))),
            )
    }

    /// How `self` differs from `expected`, with the values that both began with.
    pub fn difference(&self, expected: &State, start: &State) -> String {
        let mut text = format!(
            "  ended {:x?}, expected {:x?}\n",
            self.ending, expected.ending
        );
        let words = self.words().zip(expected.words()).zip(start.words());
        for (((name, found), (_, expected)), (_, start)) in words
            .filter(|((found, expected), _)| found != expected)
            .take(6)
        {
            text += &format!("  {name}: {start:x} became {found:x}, expected {expected:x}\n");
        }
        text
    }
}

/// Machine code with the address of its first byte.
#[derive(Clone)]
pub struct Program {
    pub start: u64,
    pub bytes: Vec<u8>,
}

impl Program {
    pub fn page(&self) -> [u8; PAGE] {
        let mut page = [INT3; PAGE];
        page[(self.start - CODE) as usize..][..self.bytes.len()].copy_from_slice(&self.bytes);
        page
    }

    pub fn listing(&self) -> String {
        let decoder = iced_x86::Decoder::with_ip(64, &self.bytes, self.start, 0);
        let lines = decoder.into_iter().map(|insn| {
            let bytes = &self.bytes[(insn.ip() - self.start) as usize..][..insn.len()];
            format!("  {:x}: {insn}  {bytes:02x?}\n", insn.ip())
        });
        lines.collect()
    }
}

/// Something that runs machine code.
pub trait Runner {
    fn load(&mut self, program: &Program);
    /// Runs up to the first fault or `int3`.
    fn run(&mut self, start: &State) -> State;
}

/// Collects mismatches, so that one run shows every kind: a count and an example for each title.
#[derive(Default)]
pub struct Mismatches(BTreeMap<String, (usize, String)>);

impl Mismatches {
    pub fn add(&mut self, title: String, example: impl FnOnce() -> String) {
        self.0.entry(title).or_insert_with(|| (0, example())).0 += 1;
    }

    pub fn assert_none(self) {
        for (title, (count, example)) in &self.0 {
            println!("{title}, {count} times:\n{example}");
        }
        assert!(self.0.is_empty(), "{} kinds of mismatch", self.0.len());
    }
}

/// As `mmap` and Unicorn take them.
pub fn protection_bits(protection: Protection) -> i32 {
    let allows = |bit: &u8| protection.contains(Protection::from_bits(*bit));
    [1, 2, 4].into_iter().filter(allows).sum::<u8>().into()
}
