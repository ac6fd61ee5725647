//! The steps of a plan, each of which becomes a host instruction or a few.
//!
//! A value has 64 bits. Those above the width that it is used at may hold anything.

use crate::assembler::{Arithmetic, Code, Shift, Widening};
use crate::detour::{Exit, Span};
use chef_expr::Width;
use chef_lift::{Condition, FloatCall, Slot, SlotSet};

/// The result of the node at this index.
pub(crate) type Id = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Constant(u64),
    /// A result plus a constant, which addressing often adds for free.
    Sum(Id, i32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Integers,
    /// Of the operands' common bits with zero.
    Bits,
    Floats,
}

/// A condition that is worked out wherever it is used, so that it can stay in the host's flags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    pub comparison: Comparison,
    pub code: Code,
    pub width: Width,
    pub a: Operand,
    pub b: Operand,
}

impl Test {
    pub fn negated(self) -> Test {
        let code = self.code.negated();
        Test { code, ..self }
    }
}

/// Unless a node says otherwise, its width is 32 or 64 bits.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Get(Slot),
    Put(Slot, Operand),
    Copy(Operand),
    Arithmetic(Arithmetic, Width, Operand, Operand),
    Multiply(Width, Operand, Operand),
    Shift(Shift, Width, Operand, Operand),
    /// The first plus the second shifted left.
    Scaled(Operand, Operand, u8),
    /// From 8, 16 or 32 bits.
    ZeroExtend(Width, Operand),
    SignExtend(Width, Operand),
    SwapBytes(Operand),
    /// The index of the highest (true) or lowest set bit.
    Scan(bool, Operand),
    Widening {
        op: Widening,
        width: Width,
        /// Whether the result is the product's high half, or the remainder.
        is_high: bool,
        a: Operand,
        b: Operand,
    },
    DivideWide([Operand; 3]),
    Set(Test),
    Select(Test, Operand, Operand),
    /// An SSE2 integer instruction, by its opcode.
    Lanes(u8, Operand, Operand),
    SignBits(Operand),
    Float(FloatCall<Operand>),
    /// On flags of an unknown kind.
    Condition(Condition),
    /// With the key of the edge, and its source, target and opcode.
    LogEdge(Operand, [Operand; 3]),
    /// Leaves unless the access is allowed. Its result is the base's granule, counted from the end
    /// of the shadow, for later checks to take as theirs.
    Check {
        base: Operand,
        granule: Option<Id>,
        span: Span,
        exit: Exit,
    },
    Load(Width, Operand),
    Store(Width, Operand, Operand),
    /// Takes a block's instructions from the fuel, and may leave if there is too little.
    Spend(u16, Option<Exit>),
    RequireConcrete(SlotSet, Exit),
    LeaveIf(Test, Exit),
    Leave(Exit),
    JumpIf(Test, u64),
    Jump(Operand),
    /// With the address that it returns to.
    Call(Operand, u64),
    Return(Operand),
}

impl Node {
    /// Whether something outside the trace may look at the guest's registers here.
    pub fn shows_registers(&self) -> bool {
        use Node::*;
        matches!(
            self,
            Float(_)
                | Condition(_)
                | Check { .. }
                | Spend(_, Some(_))
                | RequireConcrete(..)
                | LeaveIf(..)
                | Leave(_)
                | JumpIf(..)
                | Jump(_)
                | Call(..)
                | Return(_)
        )
    }

    /// Whether it does more than give a result.
    pub fn has_effect(&self) -> bool {
        use Node::*;
        matches!(self, Put(..) | Store(..) | LogEdge(..) | Spend(..)) || self.shows_registers()
    }

    #[inline]
    pub fn for_each_input(&self, mut visit: impl FnMut(Id)) {
        use Node::*;
        let mut each = |operands: &[Operand]| {
            for operand in operands {
                if let Operand::Sum(id, _) = *operand {
                    visit(id);
                }
            }
        };
        match *self {
            Get(_) | Condition(_) | Spend(..) | RequireConcrete(..) | Leave(_) => {}
            Put(_, a) | Copy(a) | ZeroExtend(_, a) | SignExtend(_, a) | SwapBytes(a) => each(&[a]),
            Scan(_, a) | SignBits(a) | Load(_, a) | Jump(a) | Call(a, _) | Return(a) => each(&[a]),
            Arithmetic(_, _, a, b) | Multiply(_, a, b) | Shift(_, _, a, b) => each(&[a, b]),
            Scaled(a, b, _) | Widening { a, b, .. } | Lanes(_, a, b) => each(&[a, b]),
            Store(_, a, b) | Float(FloatCall { a, b, .. }) => each(&[a, b]),
            Set(test) | LeaveIf(test, _) | JumpIf(test, _) => each(&[test.a, test.b]),
            Select(test, a, b) => each(&[test.a, test.b, a, b]),
            DivideWide(operands) => each(&operands),
            LogEdge(key, [from, to, opcode]) => each(&[key, from, to, opcode]),
            Check { base, granule, .. } => {
                each(&[base, granule.map_or(base, |id| Operand::Sum(id, 0))]);
            }
        }
    }
}
