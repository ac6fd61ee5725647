//! The SSE operations that depend on MXCSR: their values and exceptions in its default mode.

use crate::Algebra;
use chef_expr::{BinOp, CastOp, UnOp, Width};

/// The bits of the SSE control and status register.
pub mod mxcsr {
    pub const INVALID: u64 = 1;
    /// Never raised: C has no name for it, and each operand would need a check.
    pub const DENORMAL_OPERAND: u64 = 2;
    pub const DIVIDE_BY_ZERO: u64 = 4;
    pub const OVERFLOW: u64 = 8;
    pub const UNDERFLOW: u64 = 0x10;
    pub const INEXACT: u64 = 0x20;
    pub const EXCEPTIONS: u64 = 0x3f;
    pub const DENORMALS_ARE_ZERO: u64 = 0x40;
    pub const EXCEPTION_MASKS: u64 = 0x1f80;
    pub const ROUNDING_SHIFT: u32 = 13;
    pub const VALID: u64 = 0xffff;
    /// Rounding to nearest, with denormals.
    pub const DEFAULT: u64 = EXCEPTION_MASKS;
}

/// One with a single operand is given it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Arithmetic(BinOp),
    Sqrt,
    Convert(CastOp),
    /// The operand as a comparison sees it. A signaling one objects to quiet NaNs too.
    Compared {
        signaling: bool,
    },
    /// Estimates, which differ between CPUs.
    Reciprocal,
    ReciprocalRoot,
}

/// The layout of a single or a double.
#[derive(Clone, Copy)]
pub struct Format(pub Width);

impl Format {
    pub const fn fraction_bits(self) -> u32 {
        if self.0.bits() == 32 { 23 } else { 52 }
    }

    pub const fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn quiet_bit(self) -> u64 {
        self.smallest_normal() >> 1
    }

    pub const fn infinity(self) -> u64 {
        self.0.sign_bit() - self.smallest_normal()
    }

    pub const fn power_of_two(self, exponent: i32) -> u64 {
        let bias = self.infinity() >> (self.fraction_bits() + 1);
        bias.wrapping_add_signed(exponent as i64) << self.fraction_bits()
    }
}

/// An operation with its operands and the widths of them and of its result.
#[derive(Clone, Copy, Debug)]
pub struct FloatCall<V> {
    pub op: FloatOp,
    pub from: Width,
    pub to: Width,
    pub a: V,
    pub b: V,
}

impl<V: Copy> FloatCall<V> {
    /// The same operation on other operands.
    #[inline]
    pub fn with<W>(self, a: W, b: W) -> FloatCall<W> {
        let FloatCall { op, from, to, .. } = self;
        FloatCall { op, from, to, a, b }
    }

    /// The result in the default mode, unless only the host CPU can tell.
    pub fn value<A: Algebra<Value = V>>(self, algebra: &mut A) -> Option<V> {
        Some(match self.op {
            FloatOp::Arithmetic(op) => algebra.binary(op, self.from, self.a, self.b),
            FloatOp::Sqrt => algebra.unary(UnOp::FSqrt, self.from, self.a),
            FloatOp::Convert(op) => algebra.cast(op, self.from, self.to, self.a),
            FloatOp::Compared { .. } => self.a,
            FloatOp::Reciprocal | FloatOp::ReciprocalRoot => return None,
        })
    }

    /// The byte of exception flags that it raises in the default mode, given its `result`.
    pub fn exceptions<A: Algebra<Value = V>>(self, algebra: &mut A, result: V) -> V {
        let mut analysis = Analysis {
            algebra,
            call: self,
            result,
        };
        let raised = analysis.raised();
        let none = algebra.constant(Width::W8, 0);
        raised.into_iter().fold(none, |others, (flag, holds)| {
            let flag = algebra.constant(Width::W8, flag);
            let flag = algebra.select(Width::W8, holds, flag, none);
            algebra.binary(BinOp::Or, Width::W8, others, flag)
        })
    }
}

struct Analysis<'a, A: Algebra> {
    algebra: &'a mut A,
    call: FloatCall<A::Value>,
    result: A::Value,
}

impl<A: Algebra> Analysis<'_, A> {
    /// Each flag that may be raised, with the condition that raises it.
    fn raised(&mut self) -> Vec<(u64, A::Value)> {
        let FloatCall {
            op, from, to, a, ..
        } = self.call;
        match op {
            FloatOp::Compared { signaling: true } => vec![(mxcsr::INVALID, self.is_nan(from, a))],
            FloatOp::Compared { .. } => vec![(mxcsr::INVALID, self.is_signaling(a))],
            FloatOp::Convert(CastOp::IntToFloat) => {
                let back = self.algebra.cast(CastOp::FloatToInt, to, from, self.result);
                let exact = self.algebra.binary(BinOp::Eq, from, back, a);
                vec![(mxcsr::INEXACT, self.not(exact))]
            }
            FloatOp::Convert(op @ (CastOp::FloatToInt | CastOp::FloatToNearestInt)) => {
                self.raised_for_integer(op)
            }
            _ => self.raised_for_float(),
        }
    }

    fn raised_for_integer(&mut self, op: CastOp) -> Vec<(u64, A::Value)> {
        let (FloatCall { from, to, a, .. }, result) = (self.call, self.result);
        let back = self.algebra.cast(CastOp::IntToFloat, to, from, result);
        let exact = self.algebra.binary(BinOp::FEq, from, back, a);
        let inexact = self.not(exact);
        let invalid = if to == Width::W64 {
            let indefinite = self.with(BinOp::Eq, to, result, to.sign_bit());
            self.logic(BinOp::And, indefinite, inexact)
        } else {
            let wide = self.algebra.cast(op, from, Width::W64, a);
            let widened = self
                .algebra
                .cast(CastOp::SignExtend, to, Width::W64, result);
            let fits = self.algebra.binary(BinOp::Eq, Width::W64, wide, widened);
            self.not(fits)
        };
        vec![
            (mxcsr::INVALID, invalid),
            (mxcsr::INEXACT, self.unless(inexact, invalid)),
        ]
    }

    fn raised_for_float(&mut self) -> Vec<(u64, A::Value)> {
        let (FloatCall { op, from, to, a, b }, result) = (self.call, self.result);
        let signaling = self.either(Self::is_signaling);
        let given_nan = self.either(|analysis, x| analysis.is_nan(from, x));
        let gives_nan = self.is_nan(to, result);
        let makes_nan = self.unless(gives_nan, given_nan);
        let invalid = self.logic(BinOp::Or, signaling, makes_nan);

        let [a_is_finite, b_is_finite] =
            [a, b].map(|x| self.is_below(from, x, Format(from).infinity()));
        let given_finite = self.logic(BinOp::And, a_is_finite, b_is_finite);
        let mut rounds = self.unless(given_finite, gives_nan);
        let mut raised = vec![(mxcsr::INVALID, invalid)];
        if op == FloatOp::Arithmetic(BinOp::FDiv) {
            let by_zero = self.is_below(from, b, 1);
            raised.push((
                mxcsr::DIVIDE_BY_ZERO,
                self.logic(BinOp::And, rounds, by_zero),
            ));
            rounds = self.unless(rounds, by_zero);
        }
        let gives_finite = self.is_below(to, result, Format(to).infinity());
        let (exact, tiny) = (self.is_exact(), self.is_tiny());
        let exact = self.logic(BinOp::And, gives_finite, exact);
        let inexact = self.unless(rounds, exact);
        raised.extend([
            (mxcsr::OVERFLOW, self.unless(rounds, gives_finite)),
            (mxcsr::UNDERFLOW, self.logic(BinOp::And, inexact, tiny)),
            (mxcsr::INEXACT, inexact),
        ]);
        raised
    }

    /// Whether nothing was rounded away, given that the operands and the result are finite.
    fn is_exact(&mut self) -> A::Value {
        let (FloatCall { op, from, to, a, b }, result) = (self.call, self.result);
        match op {
            FloatOp::Arithmetic(BinOp::FMul) => self.is_product(result, [a, b]),
            FloatOp::Arithmetic(BinOp::FDiv) => self.is_product(a, [result, b]),
            FloatOp::Sqrt => self.is_product(a, [result, result]),
            FloatOp::Arithmetic(op) => {
                // Taking the larger term from a sum is always exact, and so shows the error.
                let negation = if op == BinOp::FSub {
                    from.sign_bit()
                } else {
                    0
                };
                let b = self.with(BinOp::Xor, from, b, negation);
                let [first, second] = [(a, b), (b, a)].map(|(taken, left)| {
                    let rest = self.algebra.binary(BinOp::FSub, from, result, taken);
                    self.algebra.binary(BinOp::FEq, from, rest, left)
                });
                self.logic(BinOp::And, first, second)
            }
            _ => {
                let back = self.algebra.cast(CastOp::FloatToFloat, to, from, result);
                self.algebra.binary(BinOp::FEq, from, back, a)
            }
        }
    }

    /// Rounding cannot be off by a power of two, so the significands' odd parts decide.
    fn is_product(&mut self, product: A::Value, [x, y]: [A::Value; 2]) -> A::Value {
        let width = self.call.from;
        let [product, x, y] = [product, x, y].map(|float| self.odd_part(float));
        let low = self.algebra.binary(BinOp::Mul, width, x, y);
        let high = self.algebra.binary(BinOp::UMulHigh, width, x, y);
        let matches = self.algebra.binary(BinOp::Eq, width, low, product);
        let fits = self.with(BinOp::Eq, width, high, 0);
        self.logic(BinOp::And, matches, fits)
    }

    fn odd_part(&mut self, float: A::Value) -> A::Value {
        let (width, leading_one) = (self.call.from, Format(self.call.from).smallest_normal());
        let fraction = self.with(BinOp::And, width, float, leading_one - 1);
        let normal = self.with(BinOp::Or, width, fraction, leading_one);
        let is_denormal = self.is_below(width, float, leading_one);
        let significand = self.algebra.select(width, is_denormal, fraction, normal);
        let zeros = self.algebra.unary(UnOp::TrailingZeros, width, significand);
        self.algebra.binary(BinOp::LShr, width, significand, zeros)
    }

    /// Whether the result would be below the normal range if exponents had no limit. Scaling by
    /// four lifts the cases near that edge into the range. Sums and roots never underflow.
    fn is_tiny(&mut self) -> A::Value {
        let FloatCall {
            op, from, to, a, ..
        } = self.call;
        if from <= to && !matches!(op, FloatOp::Arithmetic(BinOp::FMul | BinOp::FDiv)) {
            return self.algebra.constant(Width::BOOL, 0);
        }
        let a = self.with(BinOp::FMul, from, a, Format(from).power_of_two(2));
        let scaled = FloatCall { a, ..self.call }.value(self.algebra);
        let four_smallest_normals = 3 << Format(to).fraction_bits();
        self.is_below(to, scaled.expect("not an estimate"), four_smallest_normals)
    }

    fn is_signaling(&mut self, float: A::Value) -> A::Value {
        let format = Format(self.call.from);
        let is_nan = self.is_nan(format.0, float);
        let below_quiet = self.is_below(format.0, float, format.infinity() | format.quiet_bit());
        self.logic(BinOp::And, is_nan, below_quiet)
    }

    fn is_nan(&mut self, width: Width, float: A::Value) -> A::Value {
        let is_number = self.is_below(width, float, Format(width).infinity() + 1);
        self.not(is_number)
    }

    /// Compares the bits of the magnitude.
    fn is_below(&mut self, width: Width, float: A::Value, limit: u64) -> A::Value {
        let magnitude = self.with(BinOp::And, width, float, !width.sign_bit());
        self.with(BinOp::ULt, width, magnitude, limit)
    }

    fn either(&mut self, test: impl Fn(&mut Self, A::Value) -> A::Value) -> A::Value {
        let [a, b] = [self.call.a, self.call.b].map(|operand| test(self, operand));
        self.logic(BinOp::Or, a, b)
    }

    fn unless(&mut self, holds: A::Value, exception: A::Value) -> A::Value {
        let ordinary = self.not(exception);
        self.logic(BinOp::And, holds, ordinary)
    }

    fn with(&mut self, op: BinOp, width: Width, a: A::Value, constant: u64) -> A::Value {
        let b = self.algebra.constant(width, constant);
        self.algebra.binary(op, width, a, b)
    }

    fn logic(&mut self, op: BinOp, a: A::Value, b: A::Value) -> A::Value {
        self.algebra.binary(op, Width::BOOL, a, b)
    }

    fn not(&mut self, a: A::Value) -> A::Value {
        self.algebra.unary(UnOp::Not, Width::BOOL, a)
    }
}
