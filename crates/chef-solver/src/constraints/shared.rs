//! Containers whose copies share what they have in common. A path condition is copied at every
//! checkpoint, and little of it changes before the next.

use std::rc::Rc;

use chef_expr::{ByteSet, Expr, Var};
use rustc_hash::FxHashMap;

const BYTES_PER_GROUP: usize = 8;
/// A map's recent entries are settled at this number, or at the square root of the settled ones.
const FEW_ENTRIES: usize = 28;

/// The value set of each byte. A byte past the end is unconstrained.
#[derive(Clone, Debug, Default)]
pub(super) struct Domains(Rc<[Rc<Group>]>);

#[derive(Clone, Debug)]
struct Group {
    /// The member of each set that has only one, which is what most reads ask for.
    singles: [Option<u8>; BYTES_PER_GROUP],
    sets: [ByteSet; BYTES_PER_GROUP],
}

#[inline]
fn position(var: Var) -> (usize, usize) {
    let index = var.0 as usize;
    (index / BYTES_PER_GROUP, index % BYTES_PER_GROUP)
}

impl Domains {
    #[inline]
    pub fn get(&self, var: Var) -> ByteSet {
        let (group, index) = position(var);
        (self.0.get(group)).map_or(ByteSet::FULL, |group| group.sets[index])
    }

    #[inline]
    pub fn single(&self, var: Var) -> Option<u8> {
        let (group, index) = position(var);
        self.0.get(group)?.singles[index]
    }

    pub fn set(&mut self, var: Var, set: ByteSet) {
        let (group, index) = position(var);
        if group >= self.0.len() {
            let free = Rc::new(Group {
                singles: [None; BYTES_PER_GROUP],
                sets: [ByteSet::FULL; BYTES_PER_GROUP],
            });
            let groups = self.0.iter().chain(std::iter::repeat(&free));
            let len = (group + 1).max(self.0.len() * 9 / 8);
            self.0 = groups.take(len).cloned().collect();
        }
        let group = Rc::make_mut(&mut Rc::make_mut(&mut self.0)[group]);
        (group.sets[index], group.singles[index]) = (set, set.single());
    }

    /// The bytes whose value is outside their set.
    pub fn misfits(&self, value: impl Fn(Var) -> u8) -> impl Iterator<Item = (Var, ByteSet)> {
        let sets = self.0.iter().flat_map(|group| &group.sets);
        (sets.zip((0..).map(Var)))
            .filter(move |&(set, var)| !set.contains(value(var)))
            .map(|(&set, var)| (var, set))
    }

    /// What a copy comes to own, if it narrows a few bytes.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.0) + self.0.len().min(2) * size_of::<Group>()
    }
}

/// A map in two layers, so that a change to a copy duplicates only the small one.
#[derive(Clone, Debug)]
pub(super) struct SharedMap<V> {
    recent: Option<Rc<FxHashMap<Expr, V>>>,
    settled: Option<Rc<FxHashMap<Expr, V>>>,
}

impl<V> Default for SharedMap<V> {
    fn default() -> Self {
        SharedMap {
            recent: None,
            settled: None,
        }
    }
}

impl<V: Copy> SharedMap<V> {
    #[inline]
    pub fn get(&self, e: &Expr) -> Option<&V> {
        (self.recent.as_ref()?.get(e)).or_else(|| self.settled.as_ref()?.get(e))
    }

    pub fn contains_key(&self, e: &Expr) -> bool {
        self.get(e).is_some()
    }

    pub fn insert(&mut self, e: Expr, value: V) {
        let recent = Rc::make_mut(self.recent.get_or_insert_default());
        let settled = self.settled.as_ref().map_or(0, |map| map.len());
        if recent.len() >= FEW_ENTRIES && recent.len().pow(2) >= settled {
            Rc::make_mut(self.settled.get_or_insert_default()).extend(recent.drain());
        }
        recent.insert(e, value);
    }

    /// Its share of each layer.
    pub fn heap_bytes(&self) -> usize {
        let layers = self.recent.iter().chain(&self.settled);
        let share = |map: &Rc<FxHashMap<Expr, V>>| {
            map.capacity() * size_of::<(Expr, V)>() / (Rc::strong_count(map) - 1).max(1)
        };
        layers.map(share).sum()
    }
}
