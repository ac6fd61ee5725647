//! Adds a condition: splits it, narrows value sets, and propagates through disjunctions.

use std::rc::Rc;

use chef_expr::{BinOp, ByteSet, Expr, Node, Pool, UnOp, Var};

use super::analysis::Analysis;
use super::{Constraints, Relation, watch_bit};

/// A longer disjunction is kept whole and never revisited.
const MAX_DISJUNCTS: usize = 1024;

/// With more open terms than this, only two bytes are watched. A scan of a long text would
/// otherwise go through the whole disjunction at each byte.
const FULLY_WATCHED_TERMS: usize = 16;

/// A condition and the truth that is claimed for it.
type Literal = (Expr, bool);

/// What is left of a disjunction under the current value sets.
enum Remainder {
    Satisfied,
    Refuted,
    One(Literal),
    OneByte(Var, ByteSet),
    Open { watched: u64 },
}

/// The bytes to watch for the open terms of a disjunction.
#[derive(Default)]
struct Watches {
    terms: usize,
    all: u64,
    /// The two last in the input, which a parser is likely to narrow last.
    latest: [Option<Var>; 2],
}

impl Watches {
    fn note(&mut self, pool: &Pool, term: Node) {
        self.terms += 1;
        match term {
            Node::Member(var, _) => {
                self.all |= watch_bit(var);
                self.rank(var);
            }
            Node::Binary(BinOp::And | BinOp::Or, a, b) => {
                self.all = u64::MAX;
                if let (Node::Member(var, _), _) | (_, Node::Member(var, _)) =
                    (pool.node(a), pool.node(b))
                {
                    self.rank(var);
                }
            }
            _ => {}
        }
    }

    fn rank(&mut self, var: Var) {
        if !self.latest.contains(&Some(var)) {
            self.latest[0] = self.latest[0].max(Some(var));
            self.latest.sort_unstable();
        }
    }

    fn bits(&self) -> u64 {
        match self.latest {
            [Some(a), Some(b)] if self.terms > FULLY_WATCHED_TERMS => watch_bit(a) | watch_bit(b),
            _ => self.all,
        }
    }
}

/// The work that one `add` has yet to do.
#[derive(Default)]
pub(super) struct Agenda {
    literals: Vec<Literal>,
    /// The watch bits of the bytes that were narrowed.
    narrowed: u64,
    first_narrowed: Option<Var>,
}

impl Constraints {
    pub fn add(&mut self, pool: &mut Pool, condition: Expr) {
        self.add_literal(pool, condition, true);
    }

    pub(super) fn add_literal(&mut self, pool: &mut Pool, e: Expr, truth: bool) {
        let mut agenda = Agenda::default();
        self.assume(pool, (e, truth), &mut agenda);
        while !self.is_contradictory {
            if let Some(literal) = agenda.literals.pop() {
                self.assume(pool, literal, &mut agenda);
            } else if agenda.narrowed & self.watched != 0 {
                self.revisit_relations(pool, &mut agenda);
            } else {
                break;
            }
        }
    }

    fn assume(&mut self, pool: &mut Pool, (e, truth): Literal, agenda: &mut Agenda) {
        let node = pool.node(e);
        match node {
            Node::Constant(value) => return self.is_contradictory |= value != u64::from(truth),
            Node::Member(var, set) => {
                return self.narrow(var, signed(pool.set(set), truth), agenda);
            }
            Node::Unary(UnOp::Not, positive) => {
                return self.assume(pool, (positive, !truth), agenda);
            }
            _ => {}
        }
        if let Some(&value) = self.values.get(&e) {
            return self.is_contradictory |= value != u64::from(truth);
        }
        let watched = match node {
            Node::Binary(op, a, b) if op == conjunction(truth) => {
                agenda.literals.extend([(b, truth), (a, truth)]);
                None
            }
            Node::Binary(BinOp::And | BinOp::Or, ..) => self.propagate(pool, (e, truth), agenda),
            _ => self.learn_comparison(pool, e, truth, agenda),
        };
        self.values.insert(e, truth.into());
        if let Some(watched) = watched {
            let condition = if truth { e } else { pool.not(e) };
            let older = self.relations.last().map_or(Var(0), |older| older.reach);
            Rc::make_mut(&mut self.relations).push(Relation {
                condition,
                reach: older.max(pool.last_var(e)),
                watched,
            });
            self.watched |= watched;
        }
    }

    pub(super) fn narrow(&mut self, var: Var, set: ByteSet, agenda: &mut Agenda) {
        let domain = self.domain(var);
        if !domain.is_subset(&set) {
            self.domains.set(var, domain & set);
            agenda.narrowed |= watch_bit(var);
            agenda.first_narrowed = Some(agenda.first_narrowed.map_or(var, |first| first.min(var)));
            self.is_contradictory |= (domain & set).is_empty();
        }
    }

    fn revisit_relations(&mut self, pool: &Pool, agenda: &mut Agenda) {
        let narrowed = std::mem::take(&mut agenda.narrowed);
        let first = agenda.first_narrowed.take();
        let start = (self.relations).partition_point(|relation| Some(relation.reach) < first);
        let (mut kept, mut all_watched) = (start, if start == 0 { 0 } else { self.watched });
        for index in start..self.relations.len() {
            let old = self.relations[index];
            let watched = match old.watched & narrowed {
                0 => Some(old.watched),
                _ => self.revisit(pool, old.condition, agenda),
            };
            let Some(watched) = watched else { continue };
            // Checkpoints share the list for as long as nothing in it changes.
            if kept != index || watched != old.watched {
                Rc::make_mut(&mut self.relations)[kept] = Relation { watched, ..old };
            }
            all_watched |= watched;
            kept += 1;
        }
        if kept < self.relations.len() {
            Rc::make_mut(&mut self.relations).truncate(kept);
        }
        self.watched = all_watched;
    }

    /// Acts on a relation again. Returns the bytes to watch if it has to be kept.
    fn revisit(&mut self, pool: &Pool, condition: Expr, agenda: &mut Agenda) -> Option<u64> {
        let (e, truth) = match pool.node(condition) {
            Node::Unary(UnOp::Not, positive) => (positive, false),
            _ => (condition, true),
        };
        match pool.node(e) {
            Node::Binary(BinOp::And | BinOp::Or, ..) => self.propagate(pool, (e, truth), agenda),
            _ => self.learn_comparison(pool, e, truth, agenda),
        }
    }

    /// Acts on a disjunction. Returns the bytes to watch if it has to be kept.
    fn propagate(&mut self, pool: &Pool, disjunction: Literal, agenda: &mut Agenda) -> Option<u64> {
        match self.remainder(pool, disjunction) {
            Remainder::Satisfied => {}
            Remainder::Refuted => self.is_contradictory = true,
            Remainder::One(literal) => agenda.literals.push(literal),
            Remainder::OneByte(var, set) => self.narrow(var, set, agenda),
            Remainder::Open { watched } => return Some(watched),
        }
        None
    }

    fn remainder(&self, pool: &Pool, disjunction: Literal) -> Remainder {
        let mut analysis = Analysis::new(self, pool);
        let (mut remainder, mut watches) = (Remainder::Refuted, Watches::default());
        let mut pending = Vec::with_capacity(16);
        pending.push(disjunction);
        for _ in 0..2 * MAX_DISJUNCTS {
            let Some((e, truth)) = pending.pop() else {
                return remainder;
            };
            match pool.node(e) {
                Node::Unary(UnOp::Not, positive) => pending.push((positive, !truth)),
                Node::Binary(op, a, b) if op == conjunction(!truth) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                node => match analysis.truth(e) {
                    Some(found) if found == truth => return Remainder::Satisfied,
                    Some(_) => {}
                    None => {
                        watches.note(pool, node);
                        remainder = match (remainder, node) {
                            (Remainder::Refuted, Node::Member(var, set)) => {
                                Remainder::OneByte(var, signed(pool.set(set), truth))
                            }
                            (Remainder::Refuted, _) => Remainder::One((e, truth)),
                            (Remainder::OneByte(var, all), Node::Member(same, set))
                                if var == same =>
                            {
                                Remainder::OneByte(var, all | signed(pool.set(set), truth))
                            }
                            _ => Remainder::Open {
                                watched: watches.bits(),
                            },
                        };
                    }
                },
            }
        }
        Remainder::Open { watched: 0 }
    }
}

/// The operator that passes a claimed truth on to both of its operands.
fn conjunction(truth: bool) -> BinOp {
    if truth { BinOp::And } else { BinOp::Or }
}

fn signed(set: ByteSet, truth: bool) -> ByteSet {
    if truth { set } else { !set }
}
