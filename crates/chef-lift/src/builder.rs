//! Builds a block one guest instruction at a time, forwarding registers and folding constants.

use crate::{Algebra, Condition, Escape, FlagKind, Flags, FloatOp, Inst, Op, Slot, SlotSet, Temp};
use chef_expr::{BinOp, CastOp, UnOp, Width};

/// What pruning needs to know about one guest instruction.
pub(crate) struct Span {
    pub address: u64,
    pub first_inst: usize,
    pub reads_flags: bool,
    pub writes_flags: bool,
}

/// The latest known content of a slot.
#[derive(Clone, Copy)]
enum Known {
    /// The whole slot is this value, zero-extended.
    Whole(Temp),
    /// Only its low bits have been read.
    Low(Temp),
}

pub(crate) struct Builder {
    pub insts: Vec<Inst>,
    /// By index of `insts`; zero for operations other than `Const`.
    pub constants: Vec<u64>,
    pub spans: Vec<Span>,
    slots: [Option<Known>; Slot::COUNT],
    pending_puts: Vec<(Slot, Temp)>,
    flags: Option<Flags<Temp>>,
}

impl Builder {
    pub fn new() -> Builder {
        Builder {
            insts: Vec::with_capacity(128),
            constants: Vec::with_capacity(128),
            spans: Vec::with_capacity(16),
            slots: [None; Slot::COUNT],
            pending_puts: Vec::new(),
            flags: None,
        }
    }

    pub fn begin_instruction(&mut self, address: u64) {
        let first_inst = self.insts.len();
        self.spans.push(Span {
            address,
            first_inst,
            reads_flags: false,
            writes_flags: false,
        });
    }

    pub fn end_instruction(&mut self) {
        for index in 0..self.pending_puts.len() {
            let (slot, value) = self.pending_puts[index];
            self.emit(Op::Put(slot, value), self.width(value));
        }
        self.pending_puts.clear();
    }

    /// Forgets the current instruction's effects. The block must end with it.
    pub fn abandon_instruction(&mut self) {
        let first = self.span().first_inst;
        self.span().writes_flags = false;
        self.insts.truncate(first);
        self.constants.truncate(first);
        self.pending_puts.clear();
    }

    pub fn has_just_stored(&self) -> bool {
        let first = self.spans.last().map_or(0, |span| span.first_inst);
        self.insts[first..]
            .iter()
            .any(|inst| matches!(inst.op, Op::Store { .. }))
    }

    fn span(&mut self) -> &mut Span {
        self.spans.last_mut().expect("an instruction has begun")
    }

    pub fn emit(&mut self, mut op: Op, width: Width) -> Temp {
        let mut operand_width = None;
        op.visit_operands(|operand| {
            operand_width.get_or_insert(self.insts[operand.index()].width);
        });
        self.insts.push(Inst {
            op,
            width,
            operand_width: operand_width.unwrap_or(width),
        });
        self.constants.push(0);
        Temp(u16::try_from(self.insts.len() - 1).expect("a block spans few instructions"))
    }

    pub fn width(&self, value: Temp) -> Width {
        self.insts[value.index()].width
    }

    pub fn as_constant(&self, value: Temp) -> Option<u64> {
        (self.insts[value.index()].op == Op::Const).then(|| self.constants[value.index()])
    }

    pub fn number(&mut self, width: Width, value: u64) -> Temp {
        let temp = self.emit(Op::Const, width);
        self.constants[temp.index()] = value & width.mask();
        temp
    }

    pub fn get(&mut self, slot: Slot, width: Width) -> Temp {
        match self.slots[slot.index()] {
            Some(Known::Whole(value)) => self.resize(value, width),
            Some(Known::Low(value)) if self.width(value) >= width => self.resize(value, width),
            _ => {
                let value = self.emit(Op::Get(slot), width);
                self.slots[slot.index()] = Some(Known::Low(value));
                value
            }
        }
    }

    pub fn put(&mut self, slot: Slot, value: Temp) {
        self.slots[slot.index()] = Some(Known::Whole(value));
        self.pending_puts.push((slot, value));
    }

    pub fn op(&mut self, op: BinOp, a: Temp, b: Temp) -> Temp {
        use BinOp::*;
        let width = self.width(a);
        match (op, self.as_constant(a), self.as_constant(b)) {
            (_, Some(x), Some(y)) => self.number(op.result_width(width), op.apply(width, x, y)),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) => a,
            (Add | Or | Xor, Some(0), _) => b,
            (And | Or, ..) if a == b => a,
            (Xor | Sub, ..) if a == b => self.number(width, 0),
            _ => self.emit(Op::Binary(op, a, b), op.result_width(width)),
        }
    }

    /// `a op constant`.
    pub fn op_with(&mut self, op: BinOp, a: Temp, constant: u64) -> Temp {
        let b = self.number(self.width(a), constant);
        self.op(op, a, b)
    }

    pub fn apply(&mut self, op: UnOp, a: Temp) -> Temp {
        match self.insts[a.index()].op {
            Op::Unary(UnOp::Not, inner) if op == UnOp::Not => inner,
            _ => self.emit(Op::Unary(op, a), self.width(a)),
        }
    }

    pub fn not(&mut self, a: Temp) -> Temp {
        self.apply(UnOp::Not, a)
    }

    pub fn negate(&mut self, a: Temp) -> Temp {
        let zero = self.number(self.width(a), 0);
        self.op(BinOp::Sub, zero, a)
    }

    pub fn convert(&mut self, op: CastOp, a: Temp, to: Width) -> Temp {
        self.emit(Op::Cast(op, a), to)
    }

    pub fn float_op(&mut self, op: FloatOp, [a, b]: [Temp; 2], to: Width) -> Temp {
        for slot in SlotSet::FLOAT_STATUS.iter() {
            self.slots[slot.index()] = None;
        }
        self.emit(Op::Float(op, a, b), to)
    }

    /// Truncates or zero-extends.
    pub fn resize(&mut self, a: Temp, to: Width) -> Temp {
        match self.as_constant(a) {
            _ if self.width(a) == to => a,
            Some(value) => self.number(to, value),
            None if self.width(a) > to => self.convert(CastOp::Truncate, a, to),
            None => self.convert(CastOp::ZeroExtend, a, to),
        }
    }

    pub fn sign_extend(&mut self, a: Temp, to: Width) -> Temp {
        if self.width(a) == to {
            a
        } else {
            self.convert(CastOp::SignExtend, a, to)
        }
    }

    pub fn extend(&mut self, signed: bool, a: Temp, to: Width) -> Temp {
        if signed {
            self.sign_extend(a, to)
        } else {
            self.resize(a, to)
        }
    }

    pub fn bits(&mut self, from: Temp, low: u32, width: Width) -> Temp {
        match low {
            0 => self.resize(from, width),
            _ => self.emit(
                Op::Extract {
                    from,
                    low: low as u8,
                },
                width,
            ),
        }
    }

    pub fn top_bit(&mut self, a: Temp) -> Temp {
        self.op_with(BinOp::SLt, a, 0)
    }

    pub fn insert(&mut self, into: Temp, value: Temp, low: u32) -> Temp {
        if self.width(into) == self.width(value) {
            return value;
        }
        self.emit(
            Op::Insert {
                into,
                value,
                low: low as u8,
            },
            self.width(into),
        )
    }

    pub fn choose(&mut self, condition: Temp, then: Temp, otherwise: Temp) -> Temp {
        match self.as_constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => self.emit(
                Op::Select {
                    condition,
                    then,
                    otherwise,
                },
                self.width(then),
            ),
        }
    }

    pub fn concrete(&mut self, a: Temp) -> Temp {
        self.emit(Op::Concrete(a), self.width(a))
    }

    pub fn escape_if(&mut self, condition: Temp, escape: Escape) {
        self.emit(Op::EscapeIf(condition, escape), Width::BOOL);
    }

    pub fn set_flags(&mut self, kind: FlagKind, recorded: &[Temp]) {
        let width = self.width(recorded[0]);
        let code = self.number(Width::W64, kind.encode(width));
        self.put(Slot::FLAG_KIND, code);
        let mut operands = [recorded[0]; 3];
        for (index, &operand) in recorded.iter().enumerate() {
            operands[index] = operand;
            self.put(Slot::FLAG_OPERANDS[index], operand);
        }
        self.flags = Some(Flags {
            kind,
            width,
            operands,
        });
        self.span().writes_flags = true;
    }

    pub fn test(&mut self, condition: Condition) -> Temp {
        if !self.span().writes_flags {
            self.span().reads_flags = true;
        }
        match self.flags {
            Some(flags) => flags.test(self, condition),
            None => self.emit(Op::Condition(condition), Width::BOOL),
        }
    }

    /// The status flags as a 16-bit RFLAGS, with `changes` in place of their present values.
    pub fn flag_word(&mut self, changes: &[(Condition, Temp)]) -> Temp {
        let mut word = self.number(Width::W16, 0);
        for (flag, position) in Condition::STATUS_BITS {
            let bit = match changes.iter().find(|(changed, _)| *changed == flag) {
                Some(&(_, bit)) => bit,
                None => self.test(flag),
            };
            word = self.insert(word, bit, position);
        }
        word
    }

    /// Sets some flags and clears the others.
    pub fn set_only_flags(&mut self, flags: &[(Condition, Temp)]) {
        let clear = self.number(Width::BOOL, 0);
        let others = Condition::STATUS_BITS.map(|(flag, _)| (flag, clear));
        self.change_flags(&[flags, &others].concat());
    }

    /// Sets some flags and keeps the others.
    pub fn change_flags(&mut self, changes: &[(Condition, Temp)]) {
        let word = self.flag_word(changes);
        self.set_flags(FlagKind::Word, &[word]);
    }
}

impl Algebra for Builder {
    type Value = Temp;

    fn constant(&mut self, width: Width, value: u64) -> Temp {
        self.number(width, value)
    }

    fn binary(&mut self, op: BinOp, _: Width, a: Temp, b: Temp) -> Temp {
        self.op(op, a, b)
    }

    fn unary(&mut self, op: UnOp, _: Width, a: Temp) -> Temp {
        self.apply(op, a)
    }

    fn cast(&mut self, op: CastOp, _: Width, to: Width, a: Temp) -> Temp {
        self.convert(op, a, to)
    }

    fn extract(&mut self, _: Width, a: Temp, low: u32, to: Width) -> Temp {
        self.bits(a, low, to)
    }
}
