//! Encodes the few forms of x86-64 instruction that compiled code is made of.

use chef_expr::Width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u8);

impl Register {
    pub const RAX: Register = Register(0);
    pub const RCX: Register = Register(1);
    pub const RDX: Register = Register(2);
    pub const RBX: Register = Register(3);
    pub const RSP: Register = Register(4);
    pub const RBP: Register = Register(5);
    pub const RSI: Register = Register(6);
    pub const RDI: Register = Register(7);
    pub const R8: Register = Register(8);
    pub const R9: Register = Register(9);
    pub const R10: Register = Register(10);
    pub const R11: Register = Register(11);
    pub const R12: Register = Register(12);
    pub const R13: Register = Register(13);
    pub const R14: Register = Register(14);
    pub const R15: Register = Register(15);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// The operand that a ModRM byte can put in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Register),
    Memory {
        base: Register,
        /// With the logarithm of its scale.
        index: Option<(Register, u8)>,
        displacement: i32,
    },
}

impl Place {
    pub fn at(base: Register, displacement: i32) -> Place {
        Place::Memory {
            base,
            index: None,
            displacement,
        }
    }

    pub fn indexed(base: Register, index: Register, shift: u8, displacement: i32) -> Place {
        Place::Memory {
            base,
            index: Some((index, shift)),
            displacement,
        }
    }
}

impl From<Register> for Place {
    fn from(register: Register) -> Place {
        Place::Register(register)
    }
}

/// The low four bits of `jcc`, `setcc` and `cmovcc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Code(u8);

impl Code {
    pub const BELOW: Code = Code(2);
    pub const EQUAL: Code = Code(4);
    pub const ABOVE: Code = Code(7);
    pub const PARITY: Code = Code(10);
    pub const LESS: Code = Code(12);
    pub const GREATER: Code = Code(15);

    pub fn negated(self) -> Code {
        Code(self.0 ^ 1)
    }
}

/// The operations that share the encodings of `add`, by their number among them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left = 4,
    Right = 5,
    RightSigned = 7,
}

/// The operations on `rdx:rax`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Widening {
    Multiply = 4,
    MultiplySigned = 5,
    Divide = 6,
    DivideSigned = 7,
}

/// Code that will lie at a known position of the code buffer.
#[derive(Default)]
pub(crate) struct Assembler {
    pub start: u32,
    pub bytes: Vec<u8>,
}

/// Most opcodes come in a pair: for bytes, and then for the other widths.
fn sized(byte_opcode: u8, width: Width) -> [u8; 1] {
    [byte_opcode | u8::from(width != Width::W8)]
}

impl Assembler {
    pub fn restart(&mut self, start: u32) {
        self.start = start;
        self.bytes.clear();
    }

    pub fn position(&self) -> u32 {
        self.start + self.bytes.len() as u32
    }

    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// An instruction with a ModRM byte. `field` is a register's number, or more of the opcode.
    #[inline]
    pub fn encode(&mut self, width: Width, opcode: &[u8], field: u8, place: impl Into<Place>) {
        let place = place.into();
        if width == Width::W16 {
            self.bytes.push(0x66);
        }
        let (base, index) = match place {
            Place::Register(register) => (register.0, 0),
            Place::Memory { base, index, .. } => (base.0, index.map_or(0, |index| index.0.0)),
        };
        let rex =
            u8::from(width == Width::W64) << 3 | field >> 3 << 2 | index >> 3 << 1 | base >> 3;
        // Without a REX prefix, byte registers 4 to 7 would be `ah` to `bh`.
        let is_high = field >= 4 || matches!(place, Place::Register(Register(4..)));
        if rex != 0 || (width == Width::W8 && is_high) {
            self.bytes.push(0x40 | rex);
        }
        self.raw(opcode);
        self.operands((field & 7) << 3, place);
    }

    fn operands(&mut self, field: u8, place: Place) {
        let (base, index, displacement) = match place {
            Place::Register(register) => return self.bytes.push(0xc0 | field | register.0 & 7),
            Place::Memory {
                base,
                index,
                displacement,
            } => (base.0 & 7, index, displacement),
        };
        let (mode, len) = match displacement {
            0 if base != Register::RBP.0 => (0, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        match index {
            None if base != Register::RSP.0 => self.bytes.push(mode | field | base),
            _ => {
                let (index, shift) = index.unwrap_or((Register::RSP, 0));
                self.raw(&[mode | field | 4, shift << 6 | (index.0 & 7) << 3 | base]);
            }
        }
        self.raw(&displacement.to_le_bytes()[..len]);
    }

    fn immediate(&mut self, width: Width, value: i32) {
        self.raw(&value.to_le_bytes()[..width.bytes().min(4)]);
    }

    /// An instruction with its register in the opcode.
    fn short(&mut self, is_wide: bool, escape: &[u8], opcode: u8, register: Register) {
        if let rex @ 1.. = u8::from(is_wide) << 3 | register.0 >> 3 {
            self.bytes.push(0x40 | rex);
        }
        self.raw(escape);
        self.bytes.push(opcode | register.0 & 7);
    }

    /// Zero-extends.
    pub fn load(&mut self, width: Width, to: Register, from: impl Into<Place>) {
        match width {
            Width::W8 => self.encode(width, &[0x0f, 0xb6], to.0, from),
            Width::W16 => self.encode(Width::W32, &[0x0f, 0xb7], to.0, from),
            _ => self.encode(width, &[0x8b], to.0, from),
        }
    }

    /// Extends to 64 bits.
    pub fn load_signed(&mut self, width: Width, to: Register, from: Place) {
        let opcode: &[u8] = match width {
            Width::W8 => &[0x0f, 0xbe],
            Width::W16 => &[0x0f, 0xbf],
            _ => &[0x63],
        };
        self.encode(Width::W64, opcode, to.0, from);
    }

    /// Leaves the flags alone.
    pub fn load_constant(&mut self, to: Register, value: u64) {
        match (u32::try_from(value), i32::try_from(value as i64)) {
            (Err(_), Ok(negative)) => self.store_constant(Width::W64, to, negative),
            (narrow, _) => {
                self.short(narrow.is_err(), &[], 0xb8, to);
                self.raw(&value.to_le_bytes()[..if narrow.is_ok() { 4 } else { 8 }]);
            }
        }
    }

    pub fn load_address(&mut self, width: Width, to: Register, of: Place) {
        self.encode(width, &[0x8d], to.0, of);
    }

    pub fn store(&mut self, width: Width, to: Place, from: Register) {
        self.encode(width, &sized(0x88, width), from.0, to);
    }

    pub fn store_constant(&mut self, width: Width, to: impl Into<Place>, value: i32) {
        self.encode(width, &sized(0xc6, width), 0, to);
        self.immediate(width, value);
    }

    pub fn arithmetic(&mut self, op: Arithmetic, width: Width, to: Register, from: Place) {
        self.encode(width, &sized((op as u8) << 3 | 2, width), to.0, from);
    }

    pub fn arithmetic_constant(&mut self, op: Arithmetic, width: Width, to: Place, value: i32) {
        if width != Width::W8 && i8::try_from(value).is_ok() {
            self.encode(width, &[0x83], op as u8, to);
            return self.bytes.push(value as u8);
        }
        self.encode(width, &sized(0x80, width), op as u8, to);
        self.immediate(width, value);
    }

    pub fn test(&mut self, width: Width, a: Register, b: Place) {
        self.encode(width, &sized(0x84, width), a.0, b);
    }

    pub fn test_constant(&mut self, width: Width, place: Place, value: i32) {
        self.encode(width, &sized(0xf6, width), 0, place);
        self.immediate(width, value);
    }

    pub fn multiply(&mut self, width: Width, to: Register, by: Place) {
        self.encode(width, &[0x0f, 0xaf], to.0, by);
    }

    pub fn multiply_constant(&mut self, width: Width, to: Register, from: Place, by: i32) {
        self.encode(width, &[0x69], to.0, from);
        self.immediate(width, by);
    }

    pub fn widening(&mut self, op: Widening, width: Width, operand: Place) {
        self.encode(width, &[0xf7], op as u8, operand);
    }

    /// By `cl` if there is no amount.
    pub fn shift(&mut self, op: Shift, width: Width, register: Register, amount: Option<u8>) {
        let opcode = if amount.is_some() { 0xc1 } else { 0xd3 };
        self.encode(width, &[opcode], op as u8, register);
        self.bytes.extend(amount);
    }

    pub fn swap_bytes(&mut self, register: Register) {
        self.short(true, &[0x0f], 0xc8, register);
    }

    /// Finds the highest or the lowest set bit.
    pub fn scan(&mut self, from_top: bool, to: Register, from: Place) {
        self.encode(Width::W64, &[0x0f, 0xbc | u8::from(from_top)], to.0, from);
    }

    pub fn set_if(&mut self, code: Code, to: Register) {
        self.encode(Width::W8, &[0x0f, 0x90 | code.0], 0, to);
        self.load(Width::W8, to, to);
    }

    pub fn load_if(&mut self, code: Code, to: Register, from: Place) {
        self.encode(Width::W64, &[0x0f, 0x40 | code.0], to.0, from);
    }

    /// An SSE instruction. `width` is that of an integer operand, if there is one.
    pub fn vector(
        &mut self,
        prefix: Option<u8>,
        width: Width,
        opcode: u8,
        field: u8,
        place: Place,
    ) {
        self.bytes.extend(prefix);
        self.encode(width, &[0x0f, opcode], field, place);
    }

    pub fn push(&mut self, register: Register) {
        self.short(false, &[], 0x50, register);
    }

    pub fn push_constant(&mut self, value: i32) {
        self.bytes.push(0x68);
        self.immediate(Width::W32, value);
    }

    pub fn pop(&mut self, register: Register) {
        self.short(false, &[], 0x58, register);
    }

    fn relative(&mut self, opcode: &[u8], target: u32) {
        self.raw(opcode);
        self.raw(&target.wrapping_sub(self.position() + 4).to_le_bytes());
    }

    pub fn jump(&mut self, target: u32) {
        self.relative(&[0xe9], target);
    }

    pub fn jump_if(&mut self, code: Code, target: u32) {
        self.relative(&[0x0f, 0x80 | code.0], target);
    }

    pub fn call(&mut self, target: u32) {
        self.relative(&[0xe8], target);
    }

    pub fn jump_through(&mut self, place: impl Into<Place>) {
        self.encode(Width::W32, &[0xff], 4, place);
    }

    pub fn call_through(&mut self, place: impl Into<Place>) {
        self.encode(Width::W32, &[0xff], 2, place);
    }

    /// Returns, and drops this many words from the stack.
    pub fn ret(&mut self, words: u8) {
        match words {
            0 => self.raw(&[0xc3]),
            _ => self.raw(&[0xc2, 8 * words, 0]),
        }
    }
}
