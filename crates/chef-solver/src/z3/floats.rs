//! Float operators on bit patterns. Z3's theory has a single NaN, so the bits of a NaN result
//! are spelled out here, as SSE2 makes them.

use chef_expr::Width;

use super::api::{Nullary, Ternary};
use super::context::{Context, Term};

/// The exponent and the quiet bit.
fn quiet_nan(width: Width) -> u64 {
    if width == Width::W32 {
        0x7fc0_0000
    } else {
        0x7ff8 << 48
    }
}

impl Context {
    fn float_sort(&self, width: Width) -> Term {
        let api = &self.api;
        self.nullary(if width == Width::W32 {
            api.mk_fpa_sort_32
        } else {
            api.mk_fpa_sort_64
        })
    }

    fn nearest(&self) -> Term {
        self.nullary(self.api.mk_fpa_rne)
    }

    pub fn float(&self, width: Width, bits: Term) -> Term {
        self.binary(self.api.mk_fpa_to_fp_bv, bits, self.float_sort(width))
    }

    pub fn is_nan(&self, width: Width, bits: Term) -> Term {
        self.unary(self.api.mk_fpa_is_nan, self.float(width, bits))
    }

    fn quieted(&self, width: Width, bits: Term) -> Term {
        self.binary(
            self.api.mk_bvor,
            bits,
            self.number(width.bits(), quiet_nan(width)),
        )
    }

    fn bits_or_nan(&self, width: Width, result: Term, nan: Term) -> Term {
        let bits = self.float_bits(width, result);
        self.ite(self.unary(self.api.mk_fpa_is_nan, result), nan, bits)
    }

    /// The first operand that is a NaN, quieted, or else the default NaN.
    fn propagated_nan(&self, width: Width, operands: &[Term]) -> Term {
        let default = self.number(width.bits(), width.sign_bit() | quiet_nan(width));
        operands.iter().rev().fold(default, |later, &operand| {
            self.ite(
                self.is_nan(width, operand),
                self.quieted(width, operand),
                later,
            )
        })
    }

    pub fn float_arithmetic(&self, function: Ternary, width: Width, a: Term, b: Term) -> Term {
        let result = self.ternary(
            function,
            self.nearest(),
            self.float(width, a),
            self.float(width, b),
        );
        self.bits_or_nan(width, result, self.propagated_nan(width, &[a, b]))
    }

    pub fn float_sqrt(&self, width: Width, a: Term) -> Term {
        let result = self.binary(self.api.mk_fpa_sqrt, self.nearest(), self.float(width, a));
        self.bits_or_nan(width, result, self.propagated_nan(width, &[a]))
    }

    pub fn int_to_float(&self, to: Width, a: Term) -> Term {
        let api = &self.api;
        let result = self.ternary(
            api.mk_fpa_to_fp_signed,
            self.nearest(),
            a,
            self.float_sort(to),
        );
        self.float_bits(to, result)
    }

    pub fn float_to_int(&self, rounding: Nullary, from: Width, to: Width, a: Term) -> Term {
        let (api, rounding) = (&self.api, self.nullary(rounding));
        let whole = self.binary(api.mk_fpa_round_to_integral, rounding, self.float(from, a));
        let limit = match from {
            Width::W32 => (to.sign_bit() as f32).to_bits().into(),
            _ => (to.sign_bit() as f64).to_bits(),
        };
        let limit = self.float(from, self.number(from.bits(), limit));
        let fits = self.binary(api.mk_fpa_lt, self.unary(api.mk_fpa_abs, whole), limit);
        let converted = self.float_to_signed(rounding, whole, to.bits());
        self.ite(fits, converted, self.number(to.bits(), to.sign_bit()))
    }

    pub fn resize_float(&self, from: Width, to: Width, a: Term) -> Term {
        let api = &self.api;
        let concat = |high, low| self.binary(api.mk_concat, high, low);
        let wide = self.extend(api.mk_zero_ext, a, 64 - from.bits());
        let payload = match to {
            Width::W32 => concat(self.number(8, 0), self.extract(wide, 29, 23)),
            _ => concat(
                self.number(11, 0),
                concat(self.extract(wide, 0, 23), self.number(29, 0)),
            ),
        };
        let nan = self.quieted(to, concat(self.extract(a, from.bits() - 1, 1), payload));
        let (value, sort) = (self.float(from, a), self.float_sort(to));
        self.bits_or_nan(
            to,
            self.ternary(api.mk_fpa_to_fp_float, self.nearest(), value, sort),
            nan,
        )
    }
}
