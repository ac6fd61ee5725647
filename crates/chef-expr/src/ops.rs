//! The operators that the IR and expressions share, with their concrete meaning.
//!
//! A value is a `u64` whose bits above its width are zero. A float is its IEEE 754 bit pattern,
//! 32 or 64 bits wide; it rounds to nearest and makes NaNs as SSE2 does.

/// The number of bits in a value, from 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Width(u8);

impl Width {
    pub const BOOL: Width = Width(1);
    pub const W8: Width = Width(8);
    pub const W16: Width = Width(16);
    pub const W32: Width = Width(32);
    pub const W64: Width = Width(64);

    #[inline]
    pub const fn new(bits: u32) -> Width {
        assert!(bits >= 1 && bits <= 64);
        Width(bits as u8)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub const fn bytes(self) -> usize {
        self.0 as usize / 8
    }

    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.0)
    }

    #[inline]
    pub const fn sign_bit(self) -> u64 {
        1 << (self.0 - 1)
    }

    /// Reads `value` as a two's complement number of this width.
    #[inline]
    pub const fn signed(self, value: u64) -> i64 {
        ((value << (64 - self.0)) as i64) >> (64 - self.0)
    }
}

/// An operator on two values of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the double-width product.
    UMulHigh,
    SMulHigh,
    /// Division by zero follows SMT-LIB; the lifter faults before it can matter.
    UDiv,
    URem,
    SDiv,
    SRem,
    And,
    Or,
    Xor,
    /// The amount of a shift is taken modulo the width.
    Shl,
    LShr,
    AShr,
    Eq,
    ULt,
    SLt,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FEq,
    FLt,
    FUnordered,
}

impl BinOp {
    /// Whether the result is one bit wide rather than as wide as the operands.
    #[inline]
    pub const fn is_comparison(self) -> bool {
        use BinOp::*;
        matches!(self, Eq | ULt | SLt | FEq | FLt | FUnordered)
    }

    #[inline]
    pub const fn is_float_arithmetic(self) -> bool {
        matches!(self, BinOp::FAdd | BinOp::FSub | BinOp::FMul | BinOp::FDiv)
    }

    #[inline]
    pub const fn is_on_floats(self) -> bool {
        self.is_float_arithmetic() || matches!(self, BinOp::FEq | BinOp::FLt | BinOp::FUnordered)
    }

    #[inline]
    pub const fn result_width(self, operands: Width) -> Width {
        if self.is_comparison() {
            Width::BOOL
        } else {
            operands
        }
    }

    #[inline(always)]
    pub fn apply(self, width: Width, a: u64, b: u64) -> u64 {
        let signed = |value| width.signed(value);
        let amount = || match width.bits() {
            bits if bits.is_power_of_two() => b & u64::from(bits - 1),
            bits => b % u64::from(bits),
        };
        let result = match self {
            BinOp::Add => a.wrapping_add(b),
            BinOp::Sub => a.wrapping_sub(b),
            BinOp::Mul => a.wrapping_mul(b),
            BinOp::UMulHigh => ((u128::from(a) * u128::from(b)) >> width.bits()) as u64,
            BinOp::SMulHigh => {
                ((i128::from(signed(a)) * i128::from(signed(b))) >> width.bits()) as u64
            }
            BinOp::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
            BinOp::URem => a.checked_rem(b).unwrap_or(a),
            BinOp::SDiv if b == 0 && signed(a) < 0 => 1,
            BinOp::SDiv if b == 0 => u64::MAX,
            BinOp::SDiv => signed(a).wrapping_div(signed(b)) as u64,
            BinOp::SRem if b == 0 => a,
            BinOp::SRem => signed(a).wrapping_rem(signed(b)) as u64,
            BinOp::And => a & b,
            BinOp::Or => a | b,
            BinOp::Xor => a ^ b,
            BinOp::Shl => a << amount(),
            BinOp::LShr => a >> amount(),
            BinOp::AShr => (signed(a) >> amount()) as u64,
            BinOp::Eq => u64::from(a == b),
            BinOp::ULt => u64::from(a < b),
            BinOp::SLt => u64::from(signed(a) < signed(b)),
            BinOp::FAdd => float_result(width, a, b, |x, y| x + y),
            BinOp::FSub => float_result(width, a, b, |x, y| x - y),
            BinOp::FMul => float_result(width, a, b, |x, y| x * y),
            BinOp::FDiv => float_result(width, a, b, |x, y| x / y),
            BinOp::FEq => u64::from(float(width, a) == float(width, b)),
            BinOp::FLt => u64::from(float(width, a) < float(width, b)),
            BinOp::FUnordered => u64::from(float(width, a).is_nan() || float(width, b).is_nan()),
        };
        result & width.mask()
    }
}

/// An operator whose result is as wide as its operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnOp {
    Not,
    /// The width, for zero.
    LeadingZeros,
    /// The width, for zero.
    TrailingZeros,
    CountOnes,
    SwapBytes,
    FSqrt,
}

impl UnOp {
    #[inline(always)]
    pub fn apply(self, width: Width, a: u64) -> u64 {
        match self {
            UnOp::Not => !a & width.mask(),
            UnOp::LeadingZeros => u64::from(a.leading_zeros() - (64 - width.bits())),
            UnOp::TrailingZeros => u64::from(a.trailing_zeros().min(width.bits())),
            UnOp::CountOnes => u64::from(a.count_ones()),
            UnOp::SwapBytes => a.swap_bytes() >> (64 - width.bits()),
            UnOp::FSqrt => float_result(width, a, a, |x, _| x.sqrt()),
        }
    }
}

/// A change of width or of number format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    ZeroExtend,
    SignExtend,
    Truncate,
    /// From a signed integer.
    IntToFloat,
    /// Towards zero. A NaN or a value out of range gives the most negative integer.
    FloatToInt,
    /// As `FloatToInt`, but rounding to nearest.
    FloatToNearestInt,
    FloatToFloat,
}

impl CastOp {
    #[inline(always)]
    pub fn apply(self, from: Width, to: Width, a: u64) -> u64 {
        match self {
            CastOp::ZeroExtend => a,
            CastOp::SignExtend => from.signed(a) as u64 & to.mask(),
            CastOp::Truncate => a & to.mask(),
            CastOp::IntToFloat if to == Width::W32 => (from.signed(a) as f32).to_bits().into(),
            CastOp::IntToFloat => (from.signed(a) as f64).to_bits(),
            CastOp::FloatToInt => whole_to_int(float(from, a).trunc(), to),
            CastOp::FloatToNearestInt => whole_to_int(float(from, a).round_ties_even(), to),
            CastOp::FloatToFloat => resize_float(from, to, a),
        }
    }
}

/// The low 64 bits of `high:low / divisor`, unsigned; all ones for a zero divisor.
pub fn divide_wide(high: u64, low: u64, divisor: u64) -> u64 {
    let dividend = u128::from(high) << 64 | u128::from(low);
    dividend.checked_div(divisor.into()).unwrap_or(u128::MAX) as u64
}

#[inline]
fn float(width: Width, bits: u64) -> f64 {
    match width {
        Width::W32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

#[inline]
fn float_bits(width: Width, value: f64) -> u64 {
    match width {
        Width::W32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// The exponent and the quiet bit.
#[inline]
fn quiet_nan(width: Width) -> u64 {
    match width {
        Width::W32 => 0x7fc0_0000,
        _ => 0x7ff8 << 48,
    }
}

/// Rounding twice is exact for these operations: a double has over twice a single's precision.
#[inline(always)]
fn float_result(width: Width, a: u64, b: u64, operation: impl Fn(f64, f64) -> f64) -> u64 {
    let (x, y) = (float(width, a), float(width, b));
    match operation(x, y) {
        result if !result.is_nan() => float_bits(width, result),
        _ if x.is_nan() => a | quiet_nan(width),
        _ if y.is_nan() => b | quiet_nan(width),
        _ => width.sign_bit() | quiet_nan(width),
    }
}

#[inline]
fn whole_to_int(value: f64, to: Width) -> u64 {
    if value.abs() < to.sign_bit() as f64 {
        value as i64 as u64 & to.mask()
    } else {
        to.sign_bit()
    }
}

fn resize_float(from: Width, to: Width, a: u64) -> u64 {
    let value = float(from, a);
    if !value.is_nan() {
        return float_bits(to, value);
    }
    let sign = if a & from.sign_bit() == 0 {
        0
    } else {
        to.sign_bit()
    };
    let payload = match to {
        Width::W32 => (a >> 29) & 0x7f_ffff,
        _ => (a & 0x7f_ffff) << 29,
    };
    sign | quiet_nan(to) | payload
}
