//! The arena that interns nodes and remembers what is known about each.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::memo::{Builder, Memo, Request};
use crate::one_byte::OneByteCache;
use crate::{BinOp, ByteSet, Expr, Facts, Node, SetId, Support, TableId, Var, Width};

/// Owns expressions. It only grows, so a handle stays valid for as long as its pool lives.
#[derive(Default)]
pub struct Pool {
    entries: Vec<Entry>,
    /// Apart from `entries`, which are read far more often.
    facts: Vec<Facts>,
    /// See [`Pool::last_var`].
    last_vars: Vec<Var>,
    /// See [`Pool::prototype`].
    prototypes: Vec<Expr>,
    prototype_of_shape: FxHashMap<(Node, Width), Expr>,
    keeps_bytes_apart: bool,
    pub(crate) fingerprints: Vec<u64>,
    constants: FxHashMap<(u64, Width), Expr>,
    nodes: FxHashMap<(Node, Width), Expr>,
    sets: Vec<ByteSet>,
    set_ids: FxHashMap<ByteSet, SetId>,
    tables: Vec<Table>,
    /// By a hash of the values. A table whose hash is taken has the next one that is free.
    table_ids: FxHashMap<u64, TableId>,
    table_words: usize,
    pub(crate) memo: Memo,
    pub(crate) ignores_floats: bool,
    pub(crate) one_byte: RefCell<OneByteCache>,
}

#[derive(Clone, Copy)]
struct Entry {
    node: Node,
    support: Support,
    width: Width,
    /// See [`Pool::constant_leaves`].
    constant_leaves: u8,
    /// See [`Pool::is_one_to_one`].
    is_one_to_one: bool,
    /// See [`Pool::depth`].
    depth: u8,
    /// The negation of a condition, once it has been built: every branch asks for it.
    negation: Option<Expr>,
}

struct Table {
    values: Box<[u64]>,
    facts: Facts,
}

/// Operations are pushed into trees of `Ite` with at most this many constant leaves.
const MAX_CONSTANT_LEAVES: u8 = 65;

impl Pool {
    pub fn new() -> Pool {
        Pool::default()
    }

    /// Sends each request past the table of recent ones. Only speed changes.
    pub fn without_recent_requests(mut self) -> Pool {
        self.memo = Memo::default();
        self.memo.fills_recent = false;
        self
    }

    /// Gives the result of a float operation no facts. Only the solver's work changes.
    pub fn without_float_ranges(mut self) -> Pool {
        self.ignores_floats = true;
        self
    }

    /// Tabulates a function anew for each byte that it is applied to. Only speed changes.
    pub fn without_prototypes(mut self) -> Pool {
        self.keeps_bytes_apart = true;
        self
    }

    /// The number of expressions, which is also the greatest index.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn heap_bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
            + self.facts.capacity() * size_of::<Facts>()
            + self.last_vars.capacity() * size_of::<Var>()
            + self.prototypes.capacity() * size_of::<Expr>()
            + map_bytes(&self.prototype_of_shape)
            + self.fingerprints.capacity() * size_of::<u64>()
            + self.sets.capacity() * size_of::<ByteSet>()
            + self.tables.capacity() * size_of::<Table>()
            + self.table_words * size_of::<u64>()
            + map_bytes(&self.constants)
            + map_bytes(&self.nodes)
            + map_bytes(&self.set_ids)
            + map_bytes(&self.table_ids)
            + self.memo.heap_bytes()
            + self.one_byte.borrow().heap_bytes()
    }

    #[inline]
    fn entry(&self, e: Expr) -> &Entry {
        &self.entries[e.index() as usize - 1]
    }

    #[inline]
    pub fn node(&self, e: Expr) -> Node {
        self.entry(e).node
    }

    #[inline]
    pub fn width(&self, e: Expr) -> Width {
        self.entry(e).width
    }

    #[inline]
    pub fn support(&self, e: Expr) -> Support {
        self.entry(e).support
    }

    /// No byte after this one occurs in `e`.
    #[inline]
    pub fn last_var(&self, e: Expr) -> Var {
        self.last_vars[e.index() as usize - 1]
    }

    /// The first expression that differs from `e` only in which one byte it is over. A program does
    /// the same to each character of a text, and they all share that one's tables.
    #[inline]
    pub(crate) fn prototype(&self, e: Expr) -> Expr {
        self.prototypes[e.index() as usize - 1]
    }

    /// What nodes over one byte have in common if they are the same function of it.
    #[inline]
    pub(crate) fn shape(&self, node: Node) -> Node {
        node.rebased(|e| self.prototype(e))
    }

    /// What holds of `e` under every model.
    #[inline]
    pub fn facts(&self, e: Expr) -> Facts {
        self.facts[e.index() as usize - 1]
    }

    #[inline]
    pub fn as_constant(&self, e: Expr) -> Option<u64> {
        match self.node(e) {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn set(&self, id: SetId) -> ByteSet {
        self.sets[id.0 as usize]
    }

    #[inline]
    pub fn table_values(&self, id: TableId) -> &[u64] {
        &self.tables[id.0 as usize].values
    }

    pub(crate) fn table_facts(&self, id: TableId) -> Facts {
        self.tables[id.0 as usize].facts
    }

    /// The number of leaves if `e` is a constant or a small tree of `Ite` over constants, else 0.
    pub(crate) fn constant_leaves(&self, e: Expr) -> u8 {
        self.entry(e).constant_leaves
    }

    /// The most nodes over several bytes that lie one under another in `e`, saturating.
    #[inline]
    pub fn depth(&self, e: Expr) -> u8 {
        self.entry(e).depth
    }

    /// Whether `e` is over one byte and plainly has another value for each value of that byte.
    #[inline]
    pub fn is_one_to_one(&self, e: Expr) -> bool {
        self.entry(e).is_one_to_one
    }

    #[inline]
    pub(crate) fn known_negation(&self, e: Expr) -> Option<Expr> {
        self.entry(e).negation
    }

    pub(crate) fn remember_negation(&mut self, e: Expr, negation: Expr) {
        self.entries[e.index() as usize - 1].negation = Some(negation);
    }

    /// Bits of `value` above the width are dropped.
    #[inline]
    pub fn constant(&mut self, width: Width, value: u64) -> Expr {
        let value = value & width.mask();
        let request = Request::new(Builder::Constant as u8, width.bits(), value);
        self.abridged(request, move |pool| {
            match pool.constants.get(&(value, width)) {
                Some(&e) => e,
                None => pool.new_constant(width, value),
            }
        })
    }

    fn new_constant(&mut self, width: Width, value: u64) -> Expr {
        let e = self.push(
            Node::Constant(value),
            Support::None,
            Facts::constant(width, value),
        );
        self.constants.insert((value, width), e);
        e
    }

    #[inline]
    pub fn boolean(&mut self, value: bool) -> Expr {
        self.constant(Width::BOOL, value.into())
    }

    #[inline]
    pub fn var(&mut self, var: Var) -> Expr {
        let request = Request::new(Builder::Var as u8, 0, var.0.into());
        self.abridged(request, move |pool| {
            pool.leaf(Node::Var(var), var, Width::W8)
        })
    }

    /// The condition that `var` is in `set`.
    pub fn member(&mut self, var: Var, set: ByteSet) -> Expr {
        if set.is_empty() || set == ByteSet::FULL {
            return self.boolean(!set.is_empty());
        }
        let id = *self.set_ids.entry(set).or_insert_with(|| {
            self.sets.push(set);
            SetId(self.sets.len() as u32 - 1)
        });
        self.leaf(Node::Member(var, id), var, Width::BOOL)
    }

    fn leaf(&mut self, node: Node, var: Var, width: Width) -> Expr {
        if let Some(&e) = self.nodes.get(&(node, width)) {
            return e;
        }
        let e = self.push(node, Support::One(var), Facts::unknown(width));
        self.nodes.insert((node, width), e);
        e
    }

    pub(crate) fn intern_table(&mut self, width: Width, values: &[u64]) -> TableId {
        let mask = width.mask();
        let mut hash = hash_table(width, values);
        while let Some(&id) = self.table_ids.get(&hash) {
            let table = &self.tables[id.0 as usize];
            let pairs = table.values.iter().zip(values);
            if (table.facts.width(), table.values.len()) == (width, values.len())
                && pairs.fold(0, |differences, (a, b)| differences | a ^ b) & mask == 0
            {
                return id;
            }
            hash = hash.wrapping_add(1);
        }
        let id = TableId(self.tables.len() as u32);
        let values: Box<[u64]> = values.iter().map(|value| value & mask).collect();
        let facts = Facts::of_values(width, values.iter().copied());
        self.table_words += values.len();
        self.tables.push(Table { values, facts });
        self.table_ids.insert(hash, id);
        id
    }

    /// Interns a node with operands as it is, unless it is a constant or a condition on one byte.
    pub(crate) fn intern(&mut self, node: Node, width: Width) -> Expr {
        if let Some(&e) = self.nodes.get(&(node, width)) {
            return e;
        }
        let support = node
            .operands()
            .fold(Support::None, |all, e| all.union(self.support(e)));
        match support {
            Support::None => {
                let value = self.apply(node, width, |e| self.facts(e).ones());
                return self.constant(width, value);
            }
            Support::One(var) if width == Width::BOOL => {
                return self.member(var, self.bytes_satisfying(node));
            }
            _ => {}
        }
        let facts = Facts::of_node(self, node, width, |e| self.facts(e));
        if let Some(value) = facts.value() {
            return self.constant(width, value);
        }
        let e = self.push(node, support, facts);
        self.nodes.insert((node, width), e);
        e
    }

    fn push(&mut self, node: Node, support: Support, facts: Facts) -> Expr {
        let constant_leaves = match node {
            Node::Constant(_) => 1,
            Node::Ite(_, a, b) => match (self.constant_leaves(a), self.constant_leaves(b)) {
                (a @ 1.., b @ 1..) if a + b <= MAX_CONSTANT_LEAVES => a + b,
                _ => 0,
            },
            Node::Cast(op, a) if op.is_extension() && self.width(a) == Width::BOOL => 2,
            _ if facts.width() == Width::BOOL => 2,
            _ => 0,
        };
        let is_one_to_one = support != Support::Many
            && match node {
                Node::Var(_) => true,
                Node::Cast(op, a) => op.is_extension() && self.is_one_to_one(a),
                Node::Concat(a, b) => self.is_one_to_one(a) || self.is_one_to_one(b),
                Node::Binary(BinOp::Add | BinOp::Xor, a, b) => {
                    self.is_one_to_one(a) && self.as_constant(b).is_some()
                }
                _ => false,
            };
        let depth = match support {
            Support::Many => (node.operands().map(|e| self.depth(e).saturating_add(1))).max(),
            _ => None,
        };
        let last_var = match support {
            Support::None => None,
            Support::One(var) => Some(var),
            Support::Many => node.operands().map(|e| self.last_var(e)).max(),
        };
        self.last_vars.push(last_var.unwrap_or(Var(0)));
        let (width, depth) = (facts.width(), depth.unwrap_or(0));
        self.entries.push(Entry {
            node,
            support,
            width,
            constant_leaves,
            is_one_to_one,
            depth,
            negation: None,
        });
        self.facts.push(facts);
        self.fingerprints.push(self.node_fingerprint(node, width));
        let e = Expr::from_index(self.entries.len() as u32).expect("a full pool takes over 30 GB");
        let prototype = match support {
            Support::One(_) if !self.keeps_bytes_apart => {
                let shape = (self.shape(node), width);
                *self.prototype_of_shape.entry(shape).or_insert(e)
            }
            _ => e,
        };
        self.prototypes.push(prototype);
        e
    }
}

/// In eight independent lanes, since a path may read a table for each character.
fn hash_table(width: Width, values: &[u64]) -> u64 {
    let mix =
        |hash: u64, value: u64| (hash.rotate_left(26) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let (rows, rest) = values.as_chunks::<8>();
    let mut lanes = [values.len() as u64; 8];
    for row in rows {
        lanes = std::array::from_fn(|lane| mix(lanes[lane], row[lane] & width.mask()));
    }
    let rest = rest.iter().map(|value| value & width.mask());
    rest.chain(lanes).fold(width.bits().into(), mix)
}

pub(crate) fn map_bytes<K, V>(map: &FxHashMap<K, V>) -> usize {
    map.capacity() * (size_of::<(K, V)>() + 1)
}
