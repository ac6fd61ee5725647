//! Integers that never overflow, as expressions: two's complement in as many words as their bounds need.

use super::Operator;
use chef_expr::{BinOp, CastOp, Expr, Pool, Width};
use num_bigint::BigInt;
use num_traits::Signed;

#[derive(Clone)]
pub struct Number {
    /// Of 64 bits, the least significant first.
    pub limbs: Vec<Expr>,
    pub low: BigInt,
    pub high: BigInt,
}

fn limbs_for(low: &BigInt, high: &BigInt) -> usize {
    let bits = |end: &BigInt| if end.is_negative() { !end } else { end.clone() }.bits();
    bits(low).max(bits(high)) as usize / 64 + 1
}

/// Adds into `limbs` from the first on, and drops the last carry.
fn add_into(pool: &mut Pool, limbs: &mut [Expr], addend: &[Expr]) {
    let zero = pool.constant(Width::W64, 0);
    let (mut carry, count) = (zero, limbs.len());
    for (index, limb) in limbs.iter_mut().enumerate() {
        let parts = [addend.get(index).copied().unwrap_or(zero), carry];
        carry = zero;
        for part in parts {
            *limb = pool.binary(BinOp::Add, *limb, part);
            if index + 1 < count {
                let has_wrapped = pool.binary(BinOp::ULt, *limb, part);
                let one = pool.cast(CastOp::ZeroExtend, has_wrapped, Width::W64);
                carry = pool.binary(BinOp::Or, carry, one);
            }
        }
    }
}

impl Number {
    pub fn constant(pool: &mut Pool, value: &BigInt) -> Number {
        let limb = |index: usize| {
            let bits = value >> (64 * index) & BigInt::from(u64::MAX);
            pool.constant(Width::W64, bits.try_into().expect("it is masked"))
        };
        Number {
            limbs: (0..limbs_for(value, value)).map(limb).collect(),
            low: value.clone(),
            high: value.clone(),
        }
    }

    /// All words but the last must have 64 bits.
    pub fn of_words(pool: &mut Pool, words: &[Expr], is_signed: bool) -> Number {
        let bits: u32 = words.iter().map(|&word| pool.width(word).bits()).sum();
        let end = BigInt::from(1) << (bits - u32::from(is_signed));
        let (extension, low) = match is_signed {
            true => (CastOp::SignExtend, -&end),
            false => (CastOp::ZeroExtend, BigInt::ZERO),
        };
        let widen = |&word| pool.cast(extension, word, Width::W64);
        let (mut limbs, high) = (Vec::from_iter(words.iter().map(widen)), end - 1);
        limbs.resize(limbs_for(&low, &high), pool.constant(Width::W64, 0));
        Number { limbs, low, high }
    }

    fn resized(&self, pool: &mut Pool, count: usize) -> Vec<Expr> {
        let mut limbs = self.limbs.clone();
        if count > limbs.len() {
            let sign = pool.binary_constant(BinOp::AShr, limbs[limbs.len() - 1], 63);
            limbs.resize(count, sign);
        }
        limbs.truncate(count);
        limbs
    }

    pub fn plus(&self, pool: &mut Pool, other: &Number) -> Number {
        let (low, high) = (&self.low + &other.low, &self.high + &other.high);
        let [mut limbs, addend] = [self, other].map(|n| n.resized(pool, limbs_for(&low, &high)));
        add_into(pool, &mut limbs, &addend);
        Number { limbs, low, high }
    }

    pub fn negated(&self, pool: &mut Pool) -> Number {
        let (low, high) = (-&self.high, -&self.low);
        let mut limbs = self.resized(pool, limbs_for(&low, &high));
        if let [only] = &mut limbs[..] {
            *only = pool.constant_binary(BinOp::Sub, 0, *only);
        } else {
            limbs.iter_mut().for_each(|limb| *limb = pool.not(*limb));
            let one = pool.constant(Width::W64, 1);
            add_into(pool, &mut limbs, &[one]);
        }
        Number { limbs, low, high }
    }

    pub fn times(&self, pool: &mut Pool, other: &Number) -> Number {
        let ends = [&self.low, &self.high].map(|a| [a * &other.low, a * &other.high]);
        let mut ends = ends.concat();
        ends.sort();
        let (low, high) = (ends[0].clone(), ends[3].clone());
        let count = limbs_for(&low, &high);
        let [left, right] = [self, other].map(|n| n.resized(pool, count));
        let mut limbs = vec![pool.constant(Width::W64, 0); count];
        for (shift, &a) in left.iter().enumerate() {
            for (op, at) in [(BinOp::Mul, shift), (BinOp::UMulHigh, shift + 1)] {
                let row = right[..count - at].iter().map(|&b| pool.binary(op, a, b));
                let row = Vec::from_iter(row);
                add_into(pool, &mut limbs[at..], &row);
            }
        }
        Number { limbs, low, high }
    }

    pub fn abs(&self, pool: &mut Pool) -> Number {
        let (low, high) = (BigInt::ZERO, self.low.abs().max(self.high.abs()));
        let (is_negative, negated) = (self.is_negative(pool), self.negated(pool));
        let [own, negated] = [self, &negated].map(|n| n.resized(pool, limbs_for(&low, &high)));
        let limb = |(own, negated)| pool.ite(is_negative, negated, own);
        let limbs = own.into_iter().zip(negated).map(limb).collect();
        Number { limbs, low, high }
    }

    fn is_negative(&self, pool: &mut Pool) -> Expr {
        pool.binary_constant(BinOp::SLt, self.limbs[self.limbs.len() - 1], 0)
    }

    /// `None` for a division of more than one word.
    pub fn apply(&self, pool: &mut Pool, operator: Operator, other: &Number) -> Option<Number> {
        let is_power = other.low == other.high && other.low.is_positive();
        let is_power = is_power && other.low.magnitude().count_ones() == 1;
        Some(match operator {
            Operator::Times => self.times(pool, other),
            Operator::And => self.bitwise(pool, BinOp::And, other),
            Operator::Or => self.bitwise(pool, BinOp::Or, other),
            Operator::Xor => self.bitwise(pool, BinOp::Xor, other),
            Operator::Modulo if is_power => {
                let mask = Number::constant(pool, &(&other.low - 1));
                self.bitwise(pool, BinOp::And, &mask)
            }
            _ if self.limbs.len() > 1 || other.limbs.len() > 1 => return None,
            Operator::Quotient if is_power => {
                let shift = other.low.bits() - 1;
                Number {
                    limbs: vec![pool.binary_constant(BinOp::AShr, self.limbs[0], shift)],
                    low: &self.low >> shift,
                    high: &self.high >> shift,
                }
            }
            Operator::Quotient | Operator::Modulo => self.divided(pool, operator, other)?,
        })
    }

    fn bitwise(&self, pool: &mut Pool, op: BinOp, other: &Number) -> Number {
        let ends = [&self.low, &self.high, &other.low, &other.high];
        let end = BigInt::from(1) << ends.map(BigInt::bits).into_iter().fold(0, u64::max);
        let (low, high) = match (self.low.is_negative(), other.low.is_negative()) {
            (_, false) if op == BinOp::And => (BigInt::ZERO, other.high.clone()),
            (false, false) => (BigInt::ZERO, end - 1),
            _ => (-&end, end - 1),
        };
        let [left, right] = [self, other].map(|n| n.resized(pool, limbs_for(&low, &high)));
        let limb = |(a, b)| pool.binary(op, a, b);
        let limbs = left.into_iter().zip(right).map(limb).collect();
        Number { limbs, low, high }
    }

    fn divided(&self, pool: &mut Pool, operator: Operator, other: &Number) -> Option<Number> {
        let (dividend, divisor) = (self.abs(pool), other.abs(pool));
        let (a, b) = (dividend.limbs[0], divisor.limbs[0]);
        let (is_negative, is_turned) = (self.is_negative(pool), other.is_negative(pool));
        let signs_differ = pool.binary(BinOp::Xor, is_negative, is_turned);
        let rest = pool.binary(BinOp::URem, a, b);
        let is_exact = pool.binary_constant(BinOp::Eq, rest, 0);
        let (limb, low, high) = if operator == Operator::Modulo {
            let complement = pool.binary(BinOp::Sub, b, rest);
            let complement = pool.ite(is_exact, rest, complement);
            let size = pool.ite(signs_differ, complement, rest);
            let negated = pool.constant_binary(BinOp::Sub, 0, size);
            let low = BigInt::ZERO.min(&other.low + 1);
            let high = BigInt::ZERO.max(&other.high - 1);
            (pool.ite(is_turned, negated, size), low, high)
        } else {
            let size = pool.binary(BinOp::UDiv, a, b);
            let [exact, below] = [pool.constant_binary(BinOp::Sub, 0, size), pool.not(size)];
            let negated = pool.ite(is_exact, exact, below);
            let limb = pool.ite(signs_differ, negated, size);
            (limb, -&dividend.high, dividend.high)
        };
        let limbs = vec![limb];
        (limbs_for(&low, &high) == 1).then_some(Number { limbs, low, high })
    }

    pub fn is_less(&self, pool: &mut Pool, other: &Number) -> Expr {
        let count = self.limbs.len().max(other.limbs.len());
        let [left, right] = [self, other].map(|n| n.resized(pool, count));
        let mut is_less = pool.boolean(false);
        for (index, (a, b)) in left.into_iter().zip(right).enumerate() {
            let op = [BinOp::ULt, BinOp::SLt][usize::from(index + 1 == count)];
            let (here, is_level) = (pool.binary(op, a, b), pool.binary(BinOp::Eq, a, b));
            let below = pool.binary(BinOp::And, is_level, is_less);
            is_less = pool.binary(BinOp::Or, here, below);
        }
        is_less
    }

    pub fn equals(&self, pool: &mut Pool, other: &Number) -> Expr {
        let count = self.limbs.len().max(other.limbs.len());
        let [left, right] = [self, other].map(|n| n.resized(pool, count));
        (left.into_iter().zip(right)).fold(pool.boolean(true), |all, (a, b)| {
            let is_level = pool.binary(BinOp::Eq, a, b);
            pool.binary(BinOp::And, all, is_level)
        })
    }
}
