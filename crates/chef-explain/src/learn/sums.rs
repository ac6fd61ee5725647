//! Tidies the sums that are read off machine arithmetic.

use crate::form::{Operator, Term};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;

/// A remainder by a larger power of two is taken for the wrapping of a word or a digit.
const LARGEST_OWN_MODULUS: u64 = 8;

/// What the term would be if words and digits had no end.
pub fn unbounded(term: Term) -> Term {
    reduced(without_wrapping(term))
}

fn without_wrapping(term: Term) -> Term {
    let add = |sum: Term, (factor, part): (BigInt, Term)| match part {
        Term::Binary(Operator::Modulo, inner, modulus) if is_word_size(&modulus) => {
            sum.plus(factor, without_wrapping(*inner))
        }
        part => sum.plus(factor, part),
    };
    term.into_sum().0.into_iter().fold(Term::constant(0), add)
}

fn is_word_size(modulus: &Term) -> bool {
    matches!(modulus, Term::Constant(size) if size.magnitude().count_ones() == 1 && size.bits() > LARGEST_OWN_MODULUS)
}

/// The same modulo `range`, without the remainders that this makes needless.
pub fn unwrapped(term: Term, range: &BigInt) -> Term {
    let (parts, constant) = term.into_sum();
    let add = |sum: Term, (factor, part): (BigInt, Term)| match part {
        Term::Binary(Operator::Modulo, inner, modulus) if matches!(&*modulus, Term::Constant(modulus) if (modulus * &factor).is_multiple_of(range)) => {
            sum.plus(factor, unwrapped(*inner, range))
        }
        part => sum.plus(factor, part),
    };
    let (parts, constant) = parts
        .into_iter()
        .fold(Term::Constant(constant), add)
        .into_sum();
    let parts = parts
        .into_iter()
        .map(|(factor, part)| (factor % range, part));
    Term::sum(parts.collect(), constant % range)
}

/// A sum without its constant and its common factor, and with digits joined into numbers.
pub fn reduced(term: Term) -> Term {
    let mut parts = term.into_sum().0;
    parts.dedup_by(|(factor, next), (own_factor, own)| match (own, next) {
        (Term::Decimal(own), Term::Decimal(next))
            if *own_factor == &*factor * BigInt::from(10).pow(next.len() as u32) =>
        {
            let joined = own.joined(*next);
            joined
                .map(|joined| (*own, *own_factor) = (joined, factor.clone()))
                .is_some()
        }
        _ => false,
    });
    let common = (parts.iter()).fold(BigInt::ZERO, |common, part| common.gcd(&part.0));
    let common = parts
        .first()
        .map_or(common.clone(), |first| common * first.0.signum());
    let parts = parts
        .into_iter()
        .map(|(factor, part)| (factor / &common, part));
    Term::sum(parts.collect(), BigInt::ZERO)
}
