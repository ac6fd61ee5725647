//! The IR as text.

use crate::{Block, Op, Temp, Terminator};
use std::fmt::{Display, Formatter, Result};

impl Display for Temp {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "t{}", self.0)
    }
}

impl Display for Block {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut markers = self.markers.iter().peekable();
        for index in 0..=self.insts.len() {
            while let Some(marker) = markers.next_if(|marker| marker.first_inst <= index) {
                writeln!(f, "{:#x}:", marker.address)?;
            }
            if index < self.insts.len() {
                self.write_inst(f, index)?;
            }
        }
        match self.terminator {
            Terminator::Jump(target) => writeln!(f, "  jump {target:#x}"),
            Terminator::Branch { condition, target } => {
                writeln!(f, "  branch {condition} {target:#x} {:#x}", self.end)
            }
            Terminator::Indirect(target) => writeln!(f, "  jump {target}"),
            Terminator::Service(service) => writeln!(f, "  {service:?}"),
            Terminator::Escape(escape) => writeln!(f, "  escape {escape:?}"),
        }
    }
}

impl Block {
    fn write_inst(&self, f: &mut Formatter, index: usize) -> Result {
        let inst = self.insts[index];
        let value = match inst.op {
            Op::Put(slot, value) => return writeln!(f, "  r{} = {value}", slot.index()),
            Op::Store {
                base,
                offset,
                value,
            } => {
                return writeln!(f, "  [{base}{offset:+}] = {value}");
            }
            Op::EscapeIf(condition, escape) => {
                return writeln!(f, "  escape {escape:?} if {condition}");
            }
            Op::LogEdge { from, to, opcode } => {
                return writeln!(f, "  log {from} -> {to}, opcode {opcode}");
            }
            Op::Const => format!("{:#x}", self.constants[index]),
            Op::Get(slot) => format!("r{}", slot.index()),
            Op::Load { base, offset } => format!("[{base}{offset:+}]"),
            Op::Binary(op, a, b) => format!("{op:?} {a} {b}"),
            Op::Float(op, a, b) => format!("{op:?} {a} {b}"),
            Op::Unary(op, a) => format!("{op:?} {a}"),
            Op::Cast(op, a) => format!("{op:?} {a}"),
            Op::Extract { from, low } => format!("Extract {from} @{low}"),
            Op::Insert { into, value, low } => format!("Insert {into} {value} @{low}"),
            Op::Select {
                condition,
                then,
                otherwise,
            } => {
                format!("{condition} ? {then} : {otherwise}")
            }
            Op::DivideWide { high, low, divisor } => format!("{high}:{low} / {divisor}"),
            Op::Lanes(op, lane, a, b) => format!("{op:?}x{} {a} {b}", lane.bits()),
            Op::SignBits(a) => format!("SignBits {a}"),
            Op::Condition(condition) => format!("{condition:?}"),
            Op::Concrete(a) => format!("Concrete {a}"),
            Op::UpperBound(a) => format!("UpperBound {a}"),
            Op::IsSymbolic(a) => format!("IsSymbolic {a}"),
        };
        writeln!(f, "  t{index}:{} = {value}", inst.width.bits())
    }
}
