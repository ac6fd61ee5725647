//! Compilers divide by a constant with a multiplication and shifts, and subtract to get the
//! remainder. These rules give the division back, whose range intervals can see.

use crate::{BinOp, CastOp, Expr, Node, Pool, Support, Width};

/// A multiplication, a shift, an addition, a shift and their extensions.
const MOST_STEPS: u32 = 6;

/// `source * factor >> shift`, in integers of any size.
#[derive(Clone, Copy)]
struct Scaled {
    source: Expr,
    /// The least and the greatest value of the source. It is read as signed if that is negative.
    ends: [i128; 2],
    factor: i128,
    shift: u32,
}

impl Scaled {
    fn fits(&self, width: Width, extension: CastOp) -> bool {
        let least = match extension {
            CastOp::SignExtend => -i128::from(width.sign_bit()),
            _ => 0,
        };
        let allowed = least..=least + i128::from(width.mask());
        self.ends.iter().all(|&end| {
            // A product of two unsigned words needs all 128 bits.
            let value = match (u128::try_from(end), u128::try_from(self.factor)) {
                (Ok(a), Ok(b)) => a
                    .checked_mul(b)
                    .and_then(|p| (p >> self.shift).try_into().ok()),
                _ => end.checked_mul(self.factor).map(|p| p >> self.shift),
            };
            value.is_some_and(|value| allowed.contains(&value))
        })
    }

    /// What it divides by. For a negative source, it gives one less than the truncated quotient.
    fn divisor(&self) -> Option<u64> {
        let factor = u128::try_from(self.factor).ok().filter(|&f| f > 0)?;
        let unit = 1_u128.checked_shl(self.shift)?;
        let divisor = unit.div_ceil(factor);
        let excess = factor.checked_mul(divisor)? - unit;
        let [below, above] = self.ends.map(|end| excess.checked_mul(end.unsigned_abs()));
        let is_exact = excess > 0 && below? <= unit && above? < unit;
        u64::try_from(divisor).ok().filter(|_| is_exact)
    }
}

impl Pool {
    /// The form that `e` equals, modulo its width.
    fn scaled(&mut self, e: Expr, steps: u32) -> Option<Scaled> {
        let (width, steps) = (self.width(e), steps.checked_sub(1)?);
        match self.node(e) {
            Node::Binary(op @ (BinOp::Mul | BinOp::SMulHigh | BinOp::UMulHigh), source, factor) => {
                let (factor, facts) = (self.as_constant(factor)?, self.facts(source));
                let (range, bias, factor) = match op {
                    BinOp::UMulHigh => (facts.range(), 0, factor.into()),
                    _ => {
                        let factor = width.signed(factor).into();
                        (facts.biased_range(), width.sign_bit(), factor)
                    }
                };
                Some(Scaled {
                    source,
                    ends: [range.low, range.high].map(|end| i128::from(end) - i128::from(bias)),
                    factor,
                    shift: if op == BinOp::Mul { 0 } else { width.bits() },
                })
            }
            Node::Extract(inner, low_bit) => {
                let form = self.scaled(inner, steps)?;
                let shift = form.shift + low_bit;
                (shift < 127).then_some(Scaled { shift, ..form })
            }
            Node::Cast(op, inner) if op.is_extension() => {
                (self.scaled(inner, steps)).filter(|form| form.fits(self.width(inner), op))
            }
            // The source is added where the factor has no room for its top bit.
            Node::Binary(BinOp::Add, ..) => {
                let sum = self
                    .split_constant(BinOp::Add, e)
                    .map_or(e, |parts| parts.0);
                let Node::Binary(BinOp::Add, a, b) = self.node(sum) else {
                    return None;
                };
                [a, b].into_iter().find_map(|term| {
                    let form = self.scaled(term, steps.min(2))?;
                    let factor = form.factor.checked_add(1 << form.shift)?;
                    let is_wide_enough = form.factor < 0 && self.width(form.source) >= width;
                    let source = is_wide_enough.then(|| self.extract(form.source, 0, width))?;
                    (self.binary(BinOp::Add, term, source) == e)
                        .then_some(Scaled { factor, ..form })
                })
            }
            _ => None,
        }
    }

    fn resize(&mut self, e: Expr, extension: CastOp, width: Width) -> Expr {
        match self.width(e) < width {
            true => self.cast(extension, e, width),
            false => self.extract(e, 0, width),
        }
    }

    /// The division that `form` stands for, in 32 bits where those hold it.
    fn divide(&mut self, form: Scaled, op: BinOp, extension: CastOp, to: Width) -> Option<Expr> {
        let divisor = form
            .divisor()
            .filter(|divisor| !divisor.is_power_of_two())?;
        let whole = Scaled {
            factor: 1,
            shift: 0,
            ..form
        };
        let own = self.width(form.source);
        let holds = |&width: &Width| {
            width <= own && whole.fits(width, extension) && divisor < width.sign_bit()
        };
        let width = [Width::W32, own].into_iter().find(holds)?;
        let source = self.extract(form.source, 0, width);
        let quotient = self.binary_constant(op, source, divisor);
        Some(self.resize(quotient, extension, to))
    }

    /// For the result of a shift to the right.
    pub(super) fn unsigned_quotient(&mut self, e: Expr) -> Option<Expr> {
        let form = (self.support(e) == Support::Many).then(|| self.scaled(e, MOST_STEPS))??;
        let is_unsigned = form.ends[0] >= 0;
        is_unsigned.then(|| self.divide(form, BinOp::UDiv, CastOp::ZeroExtend, self.width(e)))?
    }

    /// For `a - b`, where `b` may be -1 for a negative dividend and else 0.
    pub(super) fn signed_quotient(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let Node::Cast(CastOp::SignExtend, is_negative) = self.node(b) else {
            return None;
        };
        let form = self.scaled(a, MOST_STEPS).filter(|form| form.ends[0] < 0)?;
        let sign = self.extract(form.source, self.width(form.source).bits() - 1, Width::BOOL);
        (sign == is_negative)
            .then(|| self.divide(form, BinOp::SDiv, CastOp::SignExtend, self.width(a)))?
    }

    /// For `a + b` or `a - b`, where `b` may be a multiple of a quotient of `a`.
    pub(super) fn remainder(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let (width, (quotient, factor)) = (self.width(a), self.as_multiple(b));
        let factor = match op {
            BinOp::Sub => factor,
            _ => factor.wrapping_neg() & width.mask(),
        };
        let (division, resizing) = match self.node(quotient) {
            Node::Cast(resizing, inner) => (inner, Some(resizing)),
            Node::Extract(inner, 0) => (inner, None),
            _ => (quotient, None),
        };
        let (op, extension, dividend, divisor) = match self.node(division) {
            Node::Binary(BinOp::UDiv, x, d) => (BinOp::URem, CastOp::ZeroExtend, x, d),
            Node::Binary(BinOp::SDiv, x, d) => (BinOp::SRem, CastOp::SignExtend, x, d),
            _ => return None,
        };
        let divisor = self.as_constant(divisor)?;
        if !(2..self.width(dividend).sign_bit()).contains(&divisor)
            || resizing.is_some_and(|resizing| resizing != extension)
        {
            return None;
        }
        if factor == divisor & width.mask() && self.resize(dividend, extension, width) == a {
            let remainder = self.binary_constant(op, dividend, divisor);
            return Some(self.resize(remainder, extension, width));
        }
        // An even divisor may have been shifted out of the dividend first.
        let twos = Some(factor / divisor).filter(|twos| twos.is_power_of_two())?;
        let is_shifted = op == BinOp::URem
            && factor.is_multiple_of(divisor)
            && self.width(dividend) == width
            && self.binary_constant(BinOp::LShr, a, twos.ilog2().into()) == dividend;
        is_shifted.then(|| self.binary_constant(op, a, factor))
    }

    /// `e` as an expression times a constant, which may be one.
    pub(super) fn as_multiple(&mut self, e: Expr) -> (Expr, u64) {
        let shifted = match self.node(e) {
            Node::Concat(high, low) if self.as_constant(low) == Some(0) => match self.node(high) {
                Node::Extract(x, 0) if self.width(x) >= self.width(e) => Some((
                    self.slice(x, 0, self.width(e)),
                    1_u64 << self.width(low).bits(),
                )),
                _ => None,
            },
            _ => None,
        };
        let (x, factor) = shifted.unwrap_or((e, 1));
        let (x, inner) = self.split_constant(BinOp::Mul, x).unwrap_or((x, 1));
        (x, factor.wrapping_mul(inner) & self.width(e).mask())
    }
}
