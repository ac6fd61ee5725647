//! An expression over one input byte is a function on 256 values, so it can be tabulated.

use std::array::from_fn;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::pool::map_bytes;
use crate::{BinOp, ByteSet, CastOp, Expr, Facts, Node, Pool, Width};

/// The value of an expression for each value of its byte.
pub type ByteValues = Rc<[u64; 256]>;

/// The cache of values and that of partitions are each emptied when they outgrow this.
const MAX_CACHE_BYTES: usize = 32 << 20;
const MAX_CACHED_FACTS: usize = 100_000;
/// Of a long chain, only this many nodes nearest the root keep their values.
const KEPT_PER_CHAIN: usize = 512;

/// Each expression in a key is a [`Pool::prototype`].
#[derive(Default)]
pub(crate) struct OneByteCache {
    values: FxHashMap<Expr, ByteValues>,
    partitions: FxHashMap<Expr, Rc<[(u64, ByteSet)]>>,
    partition_bytes: usize,
    facts: FxHashMap<(Expr, ByteSet), Facts>,
    /// The value that an expression was last asked about, with the bytes that give it.
    classes: FxHashMap<Expr, (u64, ByteSet)>,
    conditions: FxHashMap<Node, ByteSet>,
    /// By the mask and the bits that were asked for.
    bit_tests: FxHashMap<(Expr, u64, u64), ByteSet>,
}

fn keep<K: Eq + Hash, V>(cache: &mut FxHashMap<K, V>, key: K, value: V) {
    if cache.len() >= MAX_CACHED_FACTS {
        cache.clear();
    }
    cache.insert(key, value);
}

impl OneByteCache {
    fn value_bytes(&self) -> usize {
        self.values.len() * size_of::<[u64; 256]>()
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.value_bytes()
            + self.partition_bytes
            + map_bytes(&self.facts)
            + map_bytes(&self.classes)
            + map_bytes(&self.conditions)
            + map_bytes(&self.bit_tests)
    }
}

impl Pool {
    /// The bytes for which the value of an expression over at most one byte passes a test.
    pub fn bytes_where(&self, e: Expr, accepts: impl Fn(u64) -> bool) -> ByteSet {
        let values = self.byte_values(e);
        ByteSet::from_fn(|byte| accepts(values[usize::from(byte)]))
    }

    /// The bytes for which an expression over one byte has `bits` under `mask`.
    pub(crate) fn bytes_with_bits(&self, e: Expr, mask: u64, bits: u64) -> ByteSet {
        let key = (self.prototype(e), mask, bits);
        if let Some(&bytes) = self.one_byte.borrow().bit_tests.get(&key) {
            return bytes;
        }
        let bytes = self.bytes_where(e, |value| value & mask == bits);
        keep(&mut self.one_byte.borrow_mut().bit_tests, key, bytes);
        bytes
    }

    /// The bytes that satisfy a condition on one byte, which need not be interned.
    pub(crate) fn bytes_satisfying(&self, condition: Node) -> ByteSet {
        let shape = self.shape(condition);
        if let Some(&bytes) = self.one_byte.borrow().conditions.get(&shape) {
            return bytes;
        }
        let values = self.tabulate(shape, Width::BOOL, |e| self.byte_values(e));
        let bytes = ByteSet::from_fn(|byte| values[usize::from(byte)] != 0);
        keep(&mut self.one_byte.borrow_mut().conditions, shape, bytes);
        bytes
    }

    /// The distinct values of an expression over at most one byte, ascending, each with the bytes
    /// that give it.
    pub fn partition(&self, e: Expr) -> Rc<[(u64, ByteSet)]> {
        let e = self.prototype(e);
        if let Some(partition) = self.one_byte.borrow().partitions.get(&e) {
            return partition.clone();
        }
        let mut pairs: Vec<(u64, u8)> = self.byte_values(e).iter().copied().zip(0..=255).collect();
        pairs.sort_unstable();
        let partition: Rc<[_]> = pairs
            .chunk_by(|a, b| a.0 == b.0)
            .map(|class| (class[0].0, class.iter().map(|&(_, byte)| byte).collect()))
            .collect();

        let mut cache = self.one_byte.borrow_mut();
        if cache.partition_bytes > MAX_CACHE_BYTES {
            cache.partitions.clear();
            cache.partition_bytes = 0;
        }
        cache.partition_bytes += size_of_val(&*partition);
        cache.partitions.insert(e, partition.clone());
        partition
    }

    /// The tightest facts of an expression over at most one byte, when that is in `bytes`.
    pub fn facts_over(&self, e: Expr, bytes: ByteSet) -> Facts {
        let e = self.prototype(e);
        if let Some(&facts) = self.one_byte.borrow().facts.get(&(e, bytes)) {
            return facts;
        }
        let values = self.byte_values(e);
        let facts = Facts::of_values(self.width(e), bytes.iter().map(|b| values[usize::from(b)]));
        keep(&mut self.one_byte.borrow_mut().facts, (e, bytes), facts);
        facts
    }

    /// The value of an expression over at most one byte, for one value of that byte.
    #[inline]
    pub fn value_at(&self, e: Expr, byte: u8) -> u64 {
        match self.node(e) {
            Node::Var(_) => byte.into(),
            Node::Member(_, set) => self.set(set).contains(byte).into(),
            Node::Cast(op, a) if matches!(self.node(a), Node::Var(_)) => {
                op.apply(Width::W8, self.width(e), byte.into())
            }
            _ => self.byte_values(e)[usize::from(byte)],
        }
    }

    /// The value of an expression over one byte, if it is the same for all of `bytes`.
    pub fn value_over(&self, e: Expr, bytes: ByteSet) -> Option<u64> {
        let e = self.prototype(e);
        if let Some(&(value, class)) = self.one_byte.borrow().classes.get(&e)
            && !(bytes & class).is_empty()
        {
            return bytes.is_subset(&class).then_some(value);
        }
        let (first, last, values) = (bytes.first()?, bytes.last()?, self.byte_values(e));
        let value = values[usize::from(first)];
        if first == last || value != values[usize::from(last)] {
            return (first == last).then_some(value);
        }
        let class = ByteSet::from_fn(|byte| values[usize::from(byte)] == value);
        keep(&mut self.one_byte.borrow_mut().classes, e, (value, class));
        bytes.is_subset(&class).then_some(value)
    }

    /// Tabulates an expression over at most one byte.
    #[inline]
    pub fn byte_values(&self, e: Expr) -> ByteValues {
        let e = self.prototype(e);
        let known = self.one_byte.borrow().values.get(&e).cloned();
        known.unwrap_or_else(|| self.tabulate_chain(e))
    }

    fn tabulate_chain(&self, root: Expr) -> ByteValues {
        debug_assert_ne!(self.support(root), crate::Support::Many);
        let cache = &mut *self.one_byte.borrow_mut();
        if cache.value_bytes() > MAX_CACHE_BYTES {
            cache.values.clear();
        }

        // The greatest user of each missing node: once that is done, the node can be dropped.
        let mut last_user = FxHashMap::from_iter([(root, root)]);
        let mut missing = vec![root];
        let mut visited = 0;
        let is_missing = |e: &Expr| self.as_constant(*e).is_none() && !cache.values.contains_key(e);
        while let Some(&e) = missing.get(visited) {
            visited += 1;
            for operand in self.shape(self.node(e)).operands().filter(is_missing) {
                let user = last_user.entry(operand).or_insert_with(|| {
                    missing.push(operand);
                    e
                });
                *user = e.max(*user);
            }
        }
        missing.sort_unstable();

        let first_kept = missing[missing.len().saturating_sub(KEPT_PER_CHAIN)];
        for e in missing {
            let node = self.shape(self.node(e));
            let values = self.tabulate(node, self.width(e), |e| cache.values[&e].clone());
            cache.values.insert(e, Rc::new(values));
            for operand in node.operands() {
                if operand < first_kept && last_user.get(&operand) == Some(&e) {
                    cache.values.remove(&operand);
                }
            }
        }
        cache.values[&root].clone()
    }

    fn tabulate(
        &self,
        node: Node,
        width: Width,
        values_of: impl Fn(Expr) -> ByteValues,
    ) -> [u64; 256] {
        // Constants would crowd the cache, and are quick to make.
        let values_of = |e| match self.as_constant(e) {
            Some(value) => Rc::new([value; 256]),
            None => values_of(e),
        };
        match node {
            Node::Constant(value) => [value; 256],
            Node::Var(_) => from_fn(|byte| byte as u64),
            Node::Member(_, set) => from_fn(|byte| self.set(set).contains(byte as u8).into()),
            Node::Binary(op, a, b) => op.apply_each(self.width(a), &values_of(a), &values_of(b)),
            Node::Cast(CastOp::ZeroExtend, a) => *values_of(a),
            Node::Extract(a, low_bit) => values_of(a).map(|value| value >> low_bit & width.mask()),
            _ => {
                let operands: Vec<_> = node.operands().map(|e| (e, values_of(e))).collect();
                from_fn(|byte| {
                    self.apply(node, width, |e| {
                        operands
                            .iter()
                            .find(|pair| pair.0 == e)
                            .map_or(0, |pair| pair.1[byte])
                    })
                })
            }
        }
    }
}

impl BinOp {
    /// `apply` to many pairs. It dispatches once, so the common operators become vector loops.
    pub fn apply_each<const N: usize>(self, width: Width, a: &[u64; N], b: &[u64; N]) -> [u64; N] {
        macro_rules! specialized {
            ($($name:ident)*) => {
                match self {
                    $(BinOp::$name => from_fn(|i| BinOp::$name.apply(width, a[i], b[i])),)*
                    _ => from_fn(|i| self.apply(width, a[i], b[i])),
                }
            };
        }
        specialized!(Add Sub Mul UMulHigh UDiv URem And Or Xor Eq ULt SLt FAdd FSub FMul FDiv FEq FLt FUnordered)
    }
}
