//! Learns intervals from comparisons, so that a checked index has a small range.

use chef_expr::{BinOp, CastOp, Expr, Facts, Node, Pool, Support, Width};

use super::learn::Agenda;
use super::{Constraints, watch_bit};

/// How far down a bound is handed: through the bytes of a word and a few operators.
const BOUND_DEPTH: u32 = 12;

impl Constraints {
    /// Acts on a condition that is no junction. Returns the bytes to watch if it has to be kept.
    pub(super) fn learn_comparison(
        &mut self,
        pool: &Pool,
        e: Expr,
        truth: bool,
        agenda: &mut Agenda,
    ) -> Option<u64> {
        let node = pool.node(e);
        self.learn_bounds(pool, node, truth, agenda);
        // A bound on an input word often ends up wholly in the value sets of its bytes.
        let Node::Binary(op @ (BinOp::ULt | BinOp::SLt), word, limit) = node else {
            return Some(0);
        };
        let (Some((facts, watched)), Some(_)) =
            (self.word_facts(pool, word), pool.as_constant(limit))
        else {
            return Some(0);
        };
        match facts.binary(op, &pool.facts(limit)).value() {
            Some(value) => {
                self.is_contradictory |= value != u64::from(truth);
                None
            }
            None => Some(watched),
        }
    }

    /// What the value sets alone say about a concatenation of bytes, and the watch bits of those.
    fn word_facts(&self, pool: &Pool, e: Expr) -> Option<(Facts, u64)> {
        match (pool.support(e), pool.node(e)) {
            (Support::None, _) => Some((pool.facts(e), 0)),
            (Support::One(var), _) => Some((pool.facts_over(e, self.domain(var)), watch_bit(var))),
            (Support::Many, node @ Node::Concat(high, low)) => {
                let (above, below) = (self.word_facts(pool, high)?, self.word_facts(pool, low)?);
                let of = |piece| if piece == high { above.0 } else { below.0 };
                Some((
                    Facts::of_node(pool, node, pool.width(e), of),
                    above.1 | below.1,
                ))
            }
            (Support::Many, _) => None,
        }
    }

    /// Records what a comparison says about its operands.
    fn learn_bounds(&mut self, pool: &Pool, comparison: Node, truth: bool, agenda: &mut Agenda) {
        let mut bound = |this: &mut Self, e, start, end| {
            this.bound(pool, e, Arc { start, end }, BOUND_DEPTH, agenda);
        };
        match comparison {
            Node::Binary(BinOp::Eq, a, b) => match pool.as_constant(b) {
                Some(value) if truth => bound(self, a, value, value),
                Some(value) => bound(self, a, value.wrapping_add(1), value.wrapping_sub(1)),
                None if truth => {
                    for (e, other) in [(a, b), (b, a)] {
                        let range = self.shallow_facts(pool, other).range();
                        bound(self, e, range.low, range.high);
                    }
                }
                None => {}
            },
            Node::Binary(op @ (BinOp::ULt | BinOp::SLt), a, b) => {
                let width = pool.width(a);
                let bias = if op == BinOp::SLt {
                    width.sign_bit()
                } else {
                    0
                };
                let ordered = |facts: Facts| {
                    if bias == 0 {
                        facts.range()
                    } else {
                        facts.biased_range()
                    }
                };
                let (lesser, greater, gap) = if truth { (a, b, 1) } else { (b, a, 0) };
                let low = ordered(self.shallow_facts(pool, lesser))
                    .low
                    .saturating_add(gap);
                let high = ordered(self.shallow_facts(pool, greater))
                    .high
                    .saturating_sub(gap);
                bound(self, lesser, bias, high ^ bias);
                bound(
                    self,
                    greater,
                    low.min(width.mask()) ^ bias,
                    width.mask() ^ bias,
                );
            }
            Node::Extract(a, bit) if bit == pool.width(a).bits() - 1 => {
                let start = u64::from(truth) << bit;
                bound(self, a, start, start + ((1 << bit) - 1));
            }
            _ => {}
        }
    }

    /// The facts of `e` that need no look inside arithmetic.
    fn shallow_facts(&self, pool: &Pool, e: Expr) -> Facts {
        let facts = self
            .word_facts(pool, e)
            .map_or_else(|| pool.facts(e), |(facts, _)| facts);
        self.bounds
            .get(&e)
            .map_or(facts, |bound| bound.intersection(&facts))
    }

    fn bound(&mut self, pool: &Pool, e: Expr, arc: Arc, depth: u32, agenda: &mut Agenda) {
        let width = pool.width(e);
        let (start, end) = (arc.start & width.mask(), arc.end & width.mask());
        let span = end.wrapping_sub(start) & width.mask();
        // A condition's entry in `values` would claim that it has been added.
        if span == width.mask() || width == Width::BOOL || depth == 0 {
            return;
        }
        match pool.support(e) {
            Support::None => return,
            Support::One(var) => {
                let inside = |value: u64| value.wrapping_sub(start) & width.mask() <= span;
                return self.narrow(var, pool.bytes_where(e, inside), agenda);
            }
            Support::Many => {}
        }
        let facts = self
            .shallow_facts(pool, e)
            .intersection(&Facts::arc(width, start, end));
        self.bounds.insert(e, facts);
        if let Some(value) = facts.value() {
            self.values.insert(e, value);
        }
        let range = facts.range();
        let mut hand_down =
            |e, start, end| self.bound(pool, e, Arc { start, end }, depth - 1, agenda);
        match pool.node(e) {
            Node::Binary(BinOp::Add, a, b) => {
                if let Some(addend) = pool.as_constant(b) {
                    hand_down(a, start.wrapping_sub(addend), end.wrapping_sub(addend));
                }
            }
            Node::Binary(BinOp::UDiv, a, b) => {
                if let Some(divisor @ 1..) = pool.as_constant(b) {
                    let high = range
                        .high
                        .saturating_mul(divisor)
                        .saturating_add(divisor - 1);
                    let [low, high] = [range.low.saturating_mul(divisor), high];
                    hand_down(a, low.min(width.mask()), high.min(width.mask()));
                }
            }
            Node::Cast(CastOp::ZeroExtend, a) => hand_down(a, range.low, range.high),
            Node::Concat(high, low) => {
                let shift = pool.width(low).bits();
                hand_down(high, range.low >> shift, range.high >> shift);
                if range.low >> shift == range.high >> shift {
                    hand_down(low, range.low, range.high);
                }
            }
            _ => {}
        }
    }
}

/// The numbers from `start` up to `end`, modulo a width.
#[derive(Clone, Copy)]
struct Arc {
    start: u64,
    end: u64,
}
