//! Expressions as Z3 terms. A value of one bit is a Boolean, and any other is a bit vector.

use chef_expr::{BinOp, ByteSet, CastOp, Expr, Node, Pool, Support, UnOp, Var, Width};
use rustc_hash::FxHashMap;

use super::context::{Context, Term};

#[derive(Clone, Copy)]
pub(super) struct Translation {
    pub term: Term,
    pub has_floats: bool,
}

pub(super) struct Translator {
    pub context: Context,
    done: FxHashMap<Expr, Translation>,
}

impl Translator {
    pub fn new(context: Context) -> Translator {
        Translator {
            context,
            done: FxHashMap::default(),
        }
    }

    pub fn translate(&mut self, pool: &Pool, root: Expr) -> Translation {
        let mut pending = vec![root];
        while let Some(&e) = pending.last() {
            let node = pool.node(e);
            let translation = if let Some(&translation) = self.done.get(&e) {
                translation
            } else if let Some(var) = tabulated_byte(pool, e) {
                let (byte, values) = (self.context.byte_variable(var.0), pool.byte_values(e));
                let term = self.context.table(&*values, pool.width(e), byte, Width::W8);
                Translation {
                    term,
                    has_floats: false,
                }
            } else if let Some(operand) = node.operands().find(|e| !self.done.contains_key(e)) {
                pending.push(operand);
                continue;
            } else {
                let has_floats =
                    is_float(node) || node.operands().any(|e| self.done[&e].has_floats);
                Translation {
                    term: self.node(pool, node, pool.width(e)),
                    has_floats,
                }
            };
            self.done.insert(e, translation);
            pending.pop();
        }
        self.done[&root]
    }

    pub fn member(&self, var: Var, set: ByteSet) -> Term {
        let (z, api) = (&self.context, &self.context.api);
        let byte = z.byte_variable(var.0);
        let is_negated = (!set).runs().count() < set.runs().count();
        let runs: Vec<Term> = (if is_negated { !set } else { set }.runs())
            .map(|run| {
                let [first, last] = [run.start(), run.end()].map(|&end| z.number(8, end.into()));
                if first == last {
                    return z.binary(api.mk_eq, byte, first);
                }
                let ends = [
                    z.binary(api.mk_bvule, first, byte),
                    z.binary(api.mk_bvule, byte, last),
                ];
                z.variadic(api.mk_and, &ends)
            })
            .collect();
        let inside = z.variadic(api.mk_or, &runs);
        if is_negated {
            z.unary(api.mk_not, inside)
        } else {
            inside
        }
    }

    /// An operand as a bit vector, whatever its width.
    fn vector(&self, pool: &Pool, e: Expr) -> Term {
        let (z, term) = (&self.context, self.done[&e].term);
        match pool.width(e) {
            Width::BOOL => z.ite(term, z.number(1, 1), z.number(1, 0)),
            _ => term,
        }
    }

    fn node(&self, pool: &Pool, node: Node, width: Width) -> Term {
        let (z, api) = (&self.context, &self.context.api);
        let (term, vector) = (|e| self.done[&e].term, |e| self.vector(pool, e));
        let (bits, is_boolean) = (width.bits(), width == Width::BOOL);
        let result = match node {
            Node::Member(var, set) => return self.member(var, pool.set(set)),
            Node::Ite(condition, a, b) => return z.ite(term(condition), term(a), term(b)),
            Node::Unary(UnOp::Not, a) if is_boolean => return z.unary(api.mk_not, term(a)),
            Node::Binary(BinOp::And, a, b) if is_boolean => {
                return z.variadic(api.mk_and, &[term(a), term(b)]);
            }
            Node::Binary(BinOp::Or, a, b) if is_boolean => {
                return z.variadic(api.mk_or, &[term(a), term(b)]);
            }
            Node::Binary(BinOp::Xor, a, b) if is_boolean => {
                return z.binary(api.mk_xor, term(a), term(b));
            }
            // Z3 turns `x - y = c` into `x = y + c`, which costs a new adder for each constant.
            Node::Binary(BinOp::Eq, a, b) if pool.as_constant(b).is_some() => {
                let differences = z.binary(api.mk_bvxor, vector(a), vector(b));
                return z.unary(api.mk_not, z.bit(z.unary(api.mk_bvredor, differences), 0));
            }
            Node::Binary(op, a, b) if op.is_comparison() => {
                return z.binary_op(op, pool.width(a), vector(a), vector(b));
            }
            Node::Binary(op @ (BinOp::Mul | BinOp::UDiv | BinOp::URem), a, b) => {
                // These cost the square of their width, so leave out the bits known to be zero.
                let used = |e| 64 - pool.facts(e).possible().leading_zeros();
                let narrow = match op {
                    BinOp::Mul => used(a) + used(b),
                    _ if pool.facts(b).contains(0) => bits,
                    _ => used(a).max(used(b)),
                }
                .clamp(1, bits);
                let [a, b] = [a, b].map(|e| z.extract(vector(e), 0, narrow));
                z.extend(
                    api.mk_zero_ext,
                    z.binary_op(op, Width::new(narrow), a, b),
                    bits - narrow,
                )
            }
            Node::Binary(op, a, b) => z.binary_op(op, width, vector(a), vector(b)),
            Node::Constant(value) => z.number(bits, value),
            Node::Var(var) => z.byte_variable(var.0),
            Node::Unary(op, a) => z.unary_op(op, width, vector(a)),
            Node::Cast(op, a) => z.cast(op, pool.width(a), width, vector(a)),
            Node::Extract(a, low_bit) => z.extract(vector(a), low_bit, bits),
            Node::Concat(high, low) => z.binary(api.mk_concat, vector(high), vector(low)),
            Node::DivideWide(high, low, divisor) => {
                let dividend = z.binary(api.mk_concat, vector(high), vector(low));
                let divisor = z.extend(api.mk_zero_ext, vector(divisor), 64);
                z.extract(z.binary(api.mk_bvudiv, dividend, divisor), 0, 64)
            }
            Node::Table(table, index) => z.table(
                pool.table_values(table),
                width,
                vector(index),
                pool.width(index),
            ),
        };
        if is_boolean { z.bit(result, 0) } else { result }
    }
}

/// The byte of an expression that is cheaper as a table of 256 values than as a circuit.
fn tabulated_byte(pool: &Pool, e: Expr) -> Option<Var> {
    let Support::One(var) = pool.support(e) else {
        return None;
    };
    let is_plain = |e| matches!(pool.node(e), Node::Var(_) | Node::Constant(_));
    let is_wiring = |e| {
        let node = pool.node(e);
        matches!(node, Node::Extract(..) | Node::Concat(..) | Node::Cast(..))
            && !is_float(node)
            && node.operands().all(is_plain)
    };
    (pool.width(e) != Width::BOOL && !is_plain(e) && !is_wiring(e)).then_some(var)
}

fn is_float(node: Node) -> bool {
    match node {
        Node::Binary(op, ..) => op.is_on_floats(),
        Node::Unary(op, _) => op == UnOp::FSqrt,
        Node::Cast(op, _) => !op.is_extension(),
        _ => false,
    }
}

impl Context {
    pub fn ite(&self, condition: Term, a: Term, b: Term) -> Term {
        if a == b {
            a
        } else {
            self.ternary(self.api.mk_ite, condition, a, b)
        }
    }

    /// Whether a bit of a vector is set.
    pub fn bit(&self, vector: Term, bit: u32) -> Term {
        self.binary(
            self.api.mk_eq,
            self.extract(vector, bit, 1),
            self.number(1, 1),
        )
    }

    /// A comparison gives a Boolean.
    pub fn binary_op(&self, op: BinOp, width: Width, a: Term, b: Term) -> Term {
        let (api, bits) = (&self.api, width.bits());
        let plain = |function| self.binary(function, a, b);
        let shift = |function| {
            let amount = self.binary(api.mk_bvurem, b, self.number(bits, bits.into()));
            self.binary(function, a, amount)
        };
        let high_product = |extension| {
            let [a, b] = [a, b].map(|term| self.extend(extension, term, bits));
            self.extract(self.binary(api.mk_bvmul, a, b), bits, bits)
        };
        match op {
            BinOp::Add => plain(api.mk_bvadd),
            BinOp::Sub => plain(api.mk_bvsub),
            BinOp::Mul => plain(api.mk_bvmul),
            BinOp::UMulHigh => high_product(api.mk_zero_ext),
            BinOp::SMulHigh => high_product(api.mk_sign_ext),
            BinOp::UDiv => plain(api.mk_bvudiv),
            BinOp::URem => plain(api.mk_bvurem),
            BinOp::SDiv => plain(api.mk_bvsdiv),
            BinOp::SRem => plain(api.mk_bvsrem),
            BinOp::And => plain(api.mk_bvand),
            BinOp::Or => plain(api.mk_bvor),
            BinOp::Xor => plain(api.mk_bvxor),
            BinOp::Shl => shift(api.mk_bvshl),
            BinOp::LShr => shift(api.mk_bvlshr),
            BinOp::AShr => shift(api.mk_bvashr),
            BinOp::Eq => plain(api.mk_eq),
            BinOp::ULt => plain(api.mk_bvult),
            BinOp::SLt => plain(api.mk_bvslt),
            BinOp::FAdd => self.float_arithmetic(api.mk_fpa_add, width, a, b),
            BinOp::FSub => self.float_arithmetic(api.mk_fpa_sub, width, a, b),
            BinOp::FMul => self.float_arithmetic(api.mk_fpa_mul, width, a, b),
            BinOp::FDiv => self.float_arithmetic(api.mk_fpa_div, width, a, b),
            BinOp::FEq => self.binary(api.mk_fpa_eq, self.float(width, a), self.float(width, b)),
            BinOp::FLt => self.binary(api.mk_fpa_lt, self.float(width, a), self.float(width, b)),
            BinOp::FUnordered => {
                self.variadic(api.mk_or, &[self.is_nan(width, a), self.is_nan(width, b)])
            }
        }
    }

    pub fn unary_op(&self, op: UnOp, width: Width, a: Term) -> Term {
        let (api, bits) = (&self.api, width.bits());
        let number = |value: u32| self.number(bits, value.into());
        let zeros_before = |bit_at: &dyn Fn(u32) -> u32| {
            (0..bits).rev().fold(number(bits), |rest, n| {
                self.ite(self.bit(a, bit_at(n)), number(n), rest)
            })
        };
        match op {
            UnOp::Not => self.unary(api.mk_bvnot, a),
            UnOp::LeadingZeros => zeros_before(&|n| bits - 1 - n),
            UnOp::TrailingZeros => zeros_before(&|n| n),
            UnOp::CountOnes => (0..bits).fold(number(0), |sum, bit| {
                let one = self.extend(api.mk_zero_ext, self.extract(a, bit, 1), bits - 1);
                self.binary(api.mk_bvadd, sum, one)
            }),
            UnOp::SwapBytes => {
                // As in `UnOp::apply`, a width that is no whole number of bytes is padded first.
                let wide = self.extend(api.mk_zero_ext, a, 64 - bits);
                let swapped = (1..8).fold(self.extract(wide, 0, 8), |high, byte| {
                    self.binary(api.mk_concat, high, self.extract(wide, 8 * byte, 8))
                });
                self.extract(swapped, 64 - bits, bits)
            }
            UnOp::FSqrt => self.float_sqrt(width, a),
        }
    }

    pub fn cast(&self, op: CastOp, from: Width, to: Width, a: Term) -> Term {
        let api = &self.api;
        match op {
            CastOp::ZeroExtend => self.extend(api.mk_zero_ext, a, to.bits() - from.bits()),
            CastOp::SignExtend => self.extend(api.mk_sign_ext, a, to.bits() - from.bits()),
            CastOp::Truncate => self.extract(a, 0, to.bits()),
            CastOp::IntToFloat => self.int_to_float(to, a),
            CastOp::FloatToInt => self.float_to_int(api.mk_fpa_rtz, from, to, a),
            CastOp::FloatToNearestInt => self.float_to_int(api.mk_fpa_rne, from, to, a),
            CastOp::FloatToFloat => self.resize_float(from, to, a),
        }
    }
}
