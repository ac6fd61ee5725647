//! Checks the rules of the IR that the interpreter and the compiler rely on.

use crate::{Block, Inst, Op, Temp, Terminator};
use chef_expr::{CastOp, UnOp, Width};

/// Returns the index of the first operation that breaks a rule; the terminator's is one past them.
pub fn verify(block: &Block) -> Result<(), usize> {
    let mut after_put = false;
    for (index, &inst) in block.insts.iter().enumerate() {
        after_put &= !block
            .markers
            .iter()
            .any(|marker| marker.first_inst == index);
        let mut defined = true;
        { inst.op }.visit_operands(|operand| defined &= operand.index() < index);
        let placed = (inst.op == Op::Const) == (index < block.constants.len())
            && (!after_put || matches!(inst.op, Op::Put(..)));
        if !(defined && placed && is_well_typed(block, inst)) {
            return Err(index);
        }
        after_put = matches!(inst.op, Op::Put(..));
    }
    let width = |temp: Temp| block.insts.get(temp.index()).map(|inst| inst.width);
    match block.terminator {
        Terminator::Branch { condition, .. } if width(condition) != Some(Width::BOOL) => {
            Err(block.insts.len())
        }
        Terminator::Indirect(target) if width(target) != Some(Width::W64) => Err(block.insts.len()),
        _ => Ok(()),
    }
}

fn is_well_typed(block: &Block, Inst { op, width, .. }: Inst) -> bool {
    let of = |temp: Temp| block.insts[temp.index()].width;
    let words = |temps: &[Temp]| temps.iter().all(|&temp| of(temp) == Width::W64);
    let typed = match op {
        Op::Unary(UnOp::FSqrt, _) => false,
        Op::Binary(op, ..) if op.is_float_arithmetic() => false,
        Op::Const | Op::Get(_) | Op::IsSymbolic(_) => true,
        Op::Put(_, a) | Op::Unary(_, a) | Op::Concrete(a) | Op::UpperBound(a) => of(a) == width,
        Op::Load { base, .. } => words(&[base]) && width != Width::BOOL,
        Op::Store { base, value, .. } => {
            words(&[base]) && of(value) == width && width != Width::BOOL
        }
        Op::Binary(op, a, b) => of(a) == of(b) && op.result_width(of(a)) == width,
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend, a) => of(a) < width,
        Op::Cast(CastOp::Truncate, a) => of(a) > width,
        Op::Cast(..) => false,
        Op::Float(_, a, b) => of(a) == of(b) && of(a) >= Width::W32 && width >= Width::W32,
        Op::Extract { from, low } => u32::from(low) + width.bits() <= of(from).bits(),
        Op::Insert { into, value, low } => {
            of(into) == width && u32::from(low) + of(value).bits() <= width.bits()
        }
        Op::Select {
            condition,
            then,
            otherwise,
        } => of(condition) == Width::BOOL && of(then) == width && of(otherwise) == width,
        Op::DivideWide { high, low, divisor } => words(&[high, low, divisor]),
        Op::LogEdge { from, to, opcode } => words(&[from, to, opcode]),
        Op::Lanes(_, _, a, b) => words(&[a, b]),
        Op::SignBits(a) => words(&[a]) && width == Width::W8,
        Op::Condition(_) => width == Width::BOOL,
        Op::EscapeIf(condition, _) => of(condition) == Width::BOOL,
    };
    typed && matches!(width.bits(), 1 | 8 | 16 | 32 | 64)
}
