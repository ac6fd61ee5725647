//! Compares two strands at one place, and makes one state that stands for both.

use super::{Machine, Strand};
use crate::code_cache::are_flags_live;
use crate::memory::Word;
use crate::value::Expressions;
use crate::{Cpu, SymbolicByte, Value};
use chef_expr::{BinOp, CastOp, Expr, Pool, Width};
use chef_lift::{Condition, FlagKind, Flags, Slot, SlotSet};
use std::ops::Range;

/// Strands that differ in one of these cannot be joined.
const FIXED: [Slot; 7] = [
    Slot::RSP,
    Slot::FS_BASE,
    Slot::GS_BASE,
    Slot::DIRECTION,
    Slot::MXCSR,
    Slot::PATH_HASH,
    Slot::HLPC,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    Register(Slot),
    Memory(Range<u64>),
}

/// A value that is concrete in both strands, and would be symbolic in their join.
pub struct Difference {
    pub location: Location,
    /// For memory, the aligned words that it lies in.
    pub values: [u64; 2],
}

/// Makes a choice between two values.
struct Chooser<'a, K> {
    pool: &'a mut Pool,
    is_first: Expr,
    known: K,
}

impl<K: FnMut(&Pool, usize, Expr) -> Option<u64>> Chooser<'_, K> {
    fn choose(&mut self, values: [Value; 2], width: Width) -> Value {
        // A strand holds a number where its own condition has pinned an expression down.
        for (side, [own, other]) in [values, [values[1], values[0]]].into_iter().enumerate() {
            if let (Value::Concrete(number), Value::Symbolic(expr)) = (own, other)
                && (self.known)(self.pool, side, expr) == Some(number)
            {
                return other;
            }
        }
        let [a, b] = values.map(|value| value.to_expr(self.pool, width));
        let choice = self.pool.ite(self.is_first, a, b);
        Value::of(self.pool, choice)
    }

    fn choose_word(&mut self, words: &[Word; 2]) -> Word {
        let mut joined = words[0];
        for field in fields(words) {
            let width = Width::new(8 * field.len() as u32);
            let values = (words.each_ref()).map(|word| value_of(self.pool, word, field.clone()));
            let value = self.choose(values, width);
            for (index, at) in field.enumerate() {
                (joined.data[at], joined.symbolic[at]) = match value {
                    Value::Concrete(number) => (number.to_le_bytes()[index], None),
                    Value::Symbolic(expr) => (0, Some(SymbolicByte::new(expr, index))),
                };
            }
        }
        joined
    }

    fn choose_flags(&mut self, cpus: [&Cpu; 2], joined: &mut Cpu) {
        let kinds = cpus.map(|cpu| cpu.registers.slots[Slot::FLAG_KIND.index()]);
        if kinds[0] != kinds[1] {
            let words = cpus.map(|cpu| flags_word(self.pool, cpu));
            joined.set_concrete(Slot::FLAG_KIND, FlagKind::Word.encode(Width::W64));
            return joined.set(Slot::FLAG_OPERANDS[0], self.choose(words, Width::W64));
        }
        let (kind, width) = FlagKind::decode(kinds[0]);
        for (slot, width) in Slot::FLAG_OPERANDS
            .into_iter()
            .zip(kind.operand_widths(width))
        {
            if let Some(width) = width {
                joined.set(slot, self.choose(cpus.map(|cpu| cpu.get(slot)), width));
            }
        }
    }
}

fn flags_word(pool: &mut Pool, cpu: &Cpu) -> Value {
    let kind = cpu.registers.slots[Slot::FLAG_KIND.index()];
    let flags = Flags::load(kind, |index, width| {
        cpu.get(Slot::FLAG_OPERANDS[index]).to_expr(pool, width)
    });
    let mut word = pool.constant(Width::W64, 0);
    for (flag, bit) in Condition::STATUS_BITS {
        let is_set = flags.test(&mut Expressions(pool), flag);
        let wide = pool.cast(CastOp::ZeroExtend, is_set, Width::W64);
        let placed = pool.binary_constant(BinOp::Shl, wide, bit.into());
        word = pool.binary(BinOp::Or, word, placed);
    }
    Value::of(pool, word)
}

/// Whether the byte at `at` goes on with the expression of the one before it.
fn continues(word: &Word, at: usize) -> bool {
    let bytes = word.symbolic[at - 1].zip(word.symbolic[at]);
    bytes.is_some_and(|(low, high)| low.expr() == high.expr() && low.index() + 1 == high.index())
}

/// The parts in which two words differ. No stored expression is cut in two, so that a load finds a
/// choice between whole values.
fn fields([a, b]: &[Word; 2]) -> impl Iterator<Item = Range<usize>> {
    let differs = |at: usize| (a.data[at], a.symbolic[at]) != (b.data[at], b.symbolic[at]);
    let is_number = move |at: usize| differs(at) && a.symbolic[at].or(b.symbolic[at]).is_none();
    let is_inside =
        move |at: usize| continues(a, at) || continues(b, at) || is_number(at - 1) && is_number(at);
    let mut start = 0;
    let ends = (1..=Word::BYTES).filter(move |&at| at == Word::BYTES || !is_inside(at));
    ends.map(move |end| std::mem::replace(&mut start, end)..end)
        .filter(move |field| field.clone().any(differs))
}

fn value_of(pool: &mut Pool, word: &Word, field: Range<usize>) -> Value {
    let (mut whole, mut start) = (None::<Expr>, field.start);
    while start < field.end {
        let end = ((start + 1..field.end).find(|&at| !continues(word, at))).unwrap_or(field.end);
        let width = Width::new(8 * (end - start) as u32);
        let part = match word.symbolic[start] {
            None => pool.constant(width, word.data[start].into()),
            Some(byte) if pool.width(byte.expr()) == width => byte.expr(),
            Some(byte) => pool.extract(byte.expr(), 8 * byte.index() as u32, width),
        };
        whole = Some(whole.map_or(part, |low| pool.concat(part, low)));
        start = end;
    }
    Value::of(pool, whole.expect("a field has a byte"))
}

fn differing_registers([a, b]: [&Cpu; 2]) -> impl Iterator<Item = (Slot, [Value; 2])> {
    let values = (!SlotSet::FLAGS)
        .iter()
        .map(|slot| (slot, [a.get(slot), b.get(slot)]));
    values.filter(|(_, [a, b])| a != b)
}

impl Machine {
    /// Whether the strands can be joined.
    pub fn are_at_one_place(&self, strands: [&Strand; 2]) -> bool {
        let [a, b] = strands.map(|strand| &strand.cpu);
        a.rip == b.rip
            && strands.iter().all(|strand| strand.is_between_blocks())
            && FIXED.iter().all(|&slot| a.get(slot) == b.get(slot))
            && a.registers.slots[Slot::SYMBOLIC_COUNT..]
                == b.registers.slots[Slot::SYMBOLIC_COUNT..]
    }

    /// Whether `may_differ` accepts each difference between the strands, flags aside.
    pub fn differ_only(
        &self,
        strands: [&Strand; 2],
        mut may_differ: impl FnMut(Difference) -> bool,
    ) -> bool {
        let [a, b] = strands.map(|strand| &strand.cpu);
        let mut may_hold = |slot, values: [Value; 2]| match values {
            [Value::Concrete(a), Value::Concrete(b)] => may_differ(Difference {
                location: Location::Register(slot),
                values: [a, b],
            }),
            _ => true,
        };
        if !differing_registers([a, b]).all(|(slot, values)| may_hold(slot, values)) {
            return false;
        }
        let words = (self.memory).differing_words(&strands[0].overlay, &strands[1].overlay);
        words.iter().all(|(address, words)| {
            let is_concrete = |field: &Range<usize>| {
                (words.iter()).all(|word| word.symbolic[field.clone()].iter().all(Option::is_none))
            };
            fields(words).filter(is_concrete).all(|field| {
                may_differ(Difference {
                    location: Location::Memory(
                        address + field.start as u64..address + field.end as u64,
                    ),
                    values: words.map(|word| u64::from_le_bytes(word.data)),
                })
            })
        })
    }

    /// The first strand where `is_first` holds, and else the second. They must be at one
    /// place. `known` gives the value that a strand's own condition leaves an expression.
    pub fn join(
        &mut self,
        pool: &mut Pool,
        [first, second]: [&Strand; 2],
        is_first: Expr,
        known: impl FnMut(&Pool, usize, Expr) -> Option<u64>,
    ) -> Strand {
        let mut chooser = Chooser {
            pool,
            is_first,
            known,
        };
        let (cpus, mut cpu) = ([&first.cpu, &second.cpu], first.cpu.clone());
        for (slot, values) in differing_registers(cpus) {
            cpu.set(slot, chooser.choose(values, Width::W64));
        }
        if are_flags_live(cpu.rip, &mut self.memory) {
            chooser.choose_flags(cpus, &mut cpu);
        }
        let words = self.memory.differing_words(&first.overlay, &second.overlay);
        let words = (words.iter()).map(|(address, words)| (*address, chooser.choose_word(words)));
        Strand {
            cpu,
            overlay: first.overlay.with(&Vec::from_iter(words)),
            suspended: None,
            instructions: first.instructions.max(second.instructions),
        }
    }
}
