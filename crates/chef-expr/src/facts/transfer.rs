//! How each operator turns facts about its operands into facts about its result.

use super::{Facts, Progression, Range, gcd, step};
use crate::{BinOp, CastOp, Expr, Node, Pool, TableId, UnOp, Width};

/// A table read over more indices than this takes the facts of the whole table.
const MAX_SCANNED_ENTRIES: u64 = 64;

impl Facts {
    /// The facts of a node, given those of its operands.
    pub fn of_node(pool: &Pool, node: Node, width: Width, of: impl Fn(Expr) -> Facts) -> Facts {
        match node {
            Node::Var(_) | Node::Member(..) => Facts::unknown(width),
            _ if node.operands().all(|e| of(e).value().is_some()) => {
                Facts::constant(width, pool.apply(node, width, |e| of(e).ones))
            }
            Node::Binary(op, a, b) if op.is_on_floats() && !pool.ignores_floats => {
                (of(a).float_binary(op, &of(b))).unwrap_or(Facts::unknown(width))
            }
            Node::Cast(op, a) if !op.is_extension() && !pool.ignores_floats => {
                (of(a).float_cast(op, width)).unwrap_or(Facts::unknown(width))
            }
            Node::Binary(op, a, b) => of(a).binary(op, &of(b)),
            Node::Unary(UnOp::Not, a) => of(a).complement(),
            Node::Unary(UnOp::LeadingZeros | UnOp::TrailingZeros | UnOp::CountOnes, _) => {
                Facts::arc(width, 0, width.bits().into())
            }
            Node::Cast(CastOp::ZeroExtend, a) => Facts::constant(width, 0).above(&of(a), width),
            Node::Cast(CastOp::SignExtend, a) => of(a).sign_extend(width),
            Node::Extract(a, low_bit) => of(a).extract(low_bit, width),
            Node::Concat(high, low) => of(high).above(&of(low), width),
            Node::Ite(condition, a, b) => match of(condition).value() {
                Some(0) => of(b),
                Some(_) => of(a),
                None => of(a).union(&of(b)),
            },
            Node::Table(table, index) => Facts::of_table(pool, table, of(index).range(), width),
            _ => Facts::unknown(width),
        }
    }

    fn of_table(pool: &Pool, table: TableId, index: Range, width: Width) -> Facts {
        let values = pool.table_values(table);
        if index.count() <= MAX_SCANNED_ENTRIES {
            let entry = |k| {
                values
                    .get((index.low + k * index.stride) as usize)
                    .map_or(0, |&v| v)
            };
            Facts::of_values(width, (0..index.count()).map(entry))
        } else if index.high < values.len() as u64 {
            pool.table_facts(table)
        } else {
            pool.table_facts(table).union(&Facts::constant(width, 0))
        }
    }

    pub fn binary(&self, op: BinOp, other: &Facts) -> Facts {
        let (a, b, width) = (self, other, self.width);
        let (x, y) = (a.range(), b.range());
        let signs_clear = a.is_non_negative() && b.is_non_negative();
        let bits = |ones, possible| Facts::new(width, ones, possible, None);
        match op {
            BinOp::Add => a.add(b),
            BinOp::Sub => a.add(&b.negate()),
            BinOp::Mul => a.multiply(b),
            BinOp::UMulHigh => Facts::arc(
                width,
                op.apply(width, x.low, y.low),
                op.apply(width, x.high, y.high),
            ),
            BinOp::SMulHigh if signs_clear => a.binary(BinOp::UMulHigh, b),
            BinOp::UDiv if y.low > 0 => Facts::arc(width, x.low / y.high, x.high / y.low),
            BinOp::SDiv if signs_clear && y.low > 0 => a.binary(BinOp::UDiv, b),
            BinOp::URem if x.high < y.low => *a,
            BinOp::URem if y.low > 0 && y.low == y.high && x.low / y.low == x.high / y.low => {
                Facts::arc(width, x.low % y.low, x.high % y.low)
            }
            BinOp::URem if y.low > 0 => Facts::arc(width, 0, x.high.min(y.high - 1)),
            BinOp::SRem if signs_clear => a.binary(BinOp::URem, b),
            BinOp::SDiv | BinOp::SRem if y.low > 0 && y.low == y.high && b.is_non_negative() => {
                a.divide_signed(op, y.low)
            }
            BinOp::URem | BinOp::LShr => Facts::arc(width, 0, x.high),
            BinOp::And => {
                let steps = Some(Progression::between(0, x.high.min(y.high)));
                Facts::new(width, a.ones & b.ones, a.possible & b.possible, steps)
            }
            BinOp::Xor if b.value() == Some(width.sign_bit()) && a.ones & b.ones != 0 => a.add(b),
            BinOp::Or | BinOp::Xor if a.possible & b.possible == 0 => Facts::new(
                width,
                a.ones | b.ones,
                a.possible | b.possible,
                Some(a.add(b).steps),
            ),
            BinOp::Or => bits(a.ones | b.ones, a.possible | b.possible),
            BinOp::Xor => bits(
                a.ones & !b.possible | b.ones & !a.possible,
                (a.possible | b.possible) & !(a.ones & b.ones),
            ),
            BinOp::Eq => {
                let bits_differ = a.ones & !b.possible | b.ones & !a.possible != 0;
                let differ = bits_differ || !a.add(&b.negate()).contains(0);
                truth(a.value().is_some() && a.value() == b.value(), differ)
            }
            BinOp::ULt => less(x, y),
            BinOp::SLt => less(a.biased_range(), b.biased_range()),
            _ => Facts::unknown(op.result_width(width)),
        }
    }

    /// The quotient or the remainder by a positive constant.
    fn divide_signed(&self, op: BinOp, divisor: u64) -> Facts {
        let (width, range) = (self.width, self.biased_range());
        let ends = [range.low, range.high].map(|end| end ^ width.sign_bit());
        let of_ends = |op: BinOp| ends.map(|end| op.apply(width, end, divisor));
        let [low, high] = match of_ends(BinOp::SDiv) {
            quotients if op == BinOp::SDiv || quotients[0] == quotients[1] => of_ends(op),
            _ => {
                let [low, high] = ends.map(|end| width.signed(end).signum() * (divisor as i64 - 1));
                [low.min(0) as u64, high.max(0) as u64]
            }
        };
        Facts::arc(width, low, high)
    }

    /// A mask of the low bits up to the first one that is unknown in either.
    fn known_tail(&self, other: &Facts) -> u64 {
        let free = (self.ones ^ self.possible) | (other.ones ^ other.possible);
        !free & free.wrapping_sub(1)
    }

    fn with_tail(width: Width, tail: u64, value: u64, steps: Option<Progression>) -> Facts {
        Facts::new(width, value & tail, value | !tail, steps)
    }

    fn add(&self, other: &Facts) -> Facts {
        let (a, b) = (self.steps, other.steps);
        let span = a
            .span
            .checked_add(b.span)
            .filter(|&span| span <= self.width.mask());
        let start = a.start.wrapping_add(b.start);
        let steps = span.map(|span| Progression::new(start, span, gcd(a.stride, b.stride)));
        let sum = self.ones.wrapping_add(other.ones);
        Facts::with_tail(self.width, self.known_tail(other), sum, steps)
    }

    pub fn complement(&self) -> Facts {
        let mask = self.width.mask();
        let start = !self.steps.start.wrapping_add(self.steps.span) & mask;
        let steps = Progression {
            start,
            ..self.steps
        };
        Facts {
            ones: !self.possible & mask,
            possible: !self.ones & mask,
            steps,
            ..*self
        }
    }

    fn negate(&self) -> Facts {
        self.complement().add(&Facts::constant(self.width, 1))
    }

    fn multiply(&self, other: &Facts) -> Facts {
        let width = self.width;
        let fits = |product: Option<u64>| product.filter(|&product| product <= width.mask());
        let steps = match (self.value(), other.value()) {
            (Some(_), None) => return other.multiply(self),
            (_, Some(factor)) => {
                let (own, factor) = match width.signed(factor) {
                    negative @ ..0 => (self.negate().steps, negative.unsigned_abs()),
                    _ => (self.steps, factor),
                };
                fits(own.span.checked_mul(factor)).map(|span| {
                    Progression::new(own.start.wrapping_mul(factor), span, own.stride * factor)
                })
            }
            (None, None) => {
                let (x, y) = (self.range(), other.range());
                fits(x.high.checked_mul(y.high))
                    .map(|high| Progression::between(x.low * y.low, high))
            }
        };
        let zeros = self.possible.trailing_zeros() + other.possible.trailing_zeros();
        let tail = self.known_tail(other) | !u64::MAX.unbounded_shl(zeros);
        Facts::with_tail(width, tail, self.ones.wrapping_mul(other.ones), steps)
    }

    /// The concatenation of `self` and `low`.
    fn above(&self, low: &Facts, width: Width) -> Facts {
        let (shift, high, range) = (low.width.bits(), self.steps, low.range());
        let steps = Progression::new(
            high.start << shift | range.low,
            high.span << shift | (range.high - range.low),
            gcd(high.stride << shift, step(range)),
        );
        let (ones, possible) = (
            self.ones << shift | low.ones,
            self.possible << shift | low.possible,
        );
        Facts::new(width, ones, possible, Some(steps))
    }

    fn sign_extend(&self, width: Width) -> Facts {
        let extend = |value| self.width.signed(value) as u64;
        let range = self.biased_range();
        let start = extend(range.low ^ self.width.sign_bit());
        let steps = Progression::new(start, range.high - range.low, range.stride);
        Facts::new(width, extend(self.ones), extend(self.possible), Some(steps))
    }

    fn extract(&self, low_bit: u32, width: Width) -> Facts {
        let Progression {
            start,
            span,
            stride,
        } = self.steps;
        let steps = if stride.trailing_zeros() >= low_bit {
            Progression::new(start >> low_bit, span >> low_bit, stride >> low_bit)
        } else {
            let below = u128::from(start & !(u64::MAX << low_bit));
            Progression::new(
                start >> low_bit,
                ((below + u128::from(span)) >> low_bit) as u64,
                1,
            )
        };
        let steps = Some(steps).filter(|steps| steps.span <= width.mask());
        Facts::new(width, self.ones >> low_bit, self.possible >> low_bit, steps)
    }
}

fn less(a: Range, b: Range) -> Facts {
    truth(a.high < b.low, a.low >= b.high)
}

pub(super) fn truth(always: bool, never: bool) -> Facts {
    if always || never {
        Facts::constant(Width::BOOL, always.into())
    } else {
        Facts::unknown(Width::BOOL)
    }
}
