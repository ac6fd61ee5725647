//! Independence slicing: a query needs only the conditions that share bytes with it.

use std::rc::Rc;

use chef_expr::{ByteSet, Expr, Model, Pool, Support, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Constraints;

/// The cache of variable lists is emptied when it holds this many variables.
const MAX_CACHED_VARS: usize = 8 << 20;
/// An inner node has its list cached only if its operands have no more than this.
const FEW_VARS: usize = 32;

/// Conditions that must hold together. A solution is one byte for each of `vars`.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Problem {
    /// Oldest first.
    pub conditions: Vec<Expr>,
    /// Ascending.
    pub vars: Vec<Var>,
    pub domains: Vec<ByteSet>,
}

impl Problem {
    /// The position of one of the problem's variables.
    pub fn slot(&self, var: Var) -> usize {
        self.vars.partition_point(|&other| other < var)
    }

    pub fn bytes_of(&self, model: &Model) -> Vec<u8> {
        self.vars.iter().map(|&var| model.get(var)).collect()
    }
}

#[derive(Default)]
pub(crate) struct Slicer {
    vars: FxHashMap<Expr, Rc<[Var]>>,
    cached_vars: usize,
}

impl Slicer {
    /// The bytes in an expression, ascending.
    pub fn vars(&mut self, pool: &Pool, root: Expr) -> Rc<[Var]> {
        if let Some(vars) = self.vars.get(&root) {
            return vars.clone();
        }
        if self.cached_vars > MAX_CACHED_VARS {
            *self = Slicer::default();
        }
        // The conditions of a loop share one long chain, so each walk ends where the last began.
        let cone = cone(pool, &[root], |e| !self.vars.contains_key(&e));
        let mut all = Vec::new();
        for &e in &cone {
            match (self.vars.get(&e), pool.support(e)) {
                (Some(vars), _) => all.extend_from_slice(vars),
                (None, Support::One(var)) => all.push(var),
                (None, Support::None) => {}
                (None, Support::Many) => self.remember_if_few(pool, e),
            }
        }
        self.remember(root, all)
    }

    fn remember_if_few(&mut self, pool: &Pool, e: Expr) {
        let mut union = Vec::new();
        for operand in pool.node(e).operands() {
            match (pool.support(operand), self.vars.get(&operand)) {
                (Support::None, _) => {}
                (Support::One(var), _) => union.push(var),
                (Support::Many, Some(vars)) if vars.len() <= FEW_VARS => union.extend(vars.iter()),
                (Support::Many, _) => return,
            }
        }
        self.remember(e, union);
    }

    fn remember(&mut self, e: Expr, mut vars: Vec<Var>) -> Rc<[Var]> {
        vars.sort_unstable();
        vars.dedup();
        self.cached_vars += vars.len() + 16;
        self.vars.entry(e).or_insert(vars.into()).clone()
    }

    /// Some of a problem's conditions.
    pub fn part(
        &mut self,
        pool: &Pool,
        of: &Problem,
        mut keeps: impl FnMut(Expr) -> bool,
    ) -> Problem {
        let conditions = Vec::from_iter(of.conditions.iter().copied().filter(|&e| keeps(e)));
        let lists = Vec::from_iter(conditions.iter().map(|&e| self.vars(pool, e)));
        let mut vars = lists.concat();
        vars.sort_unstable();
        vars.dedup();
        Problem {
            conditions,
            domains: vars.iter().map(|&var| of.domains[of.slot(var)]).collect(),
            vars,
        }
    }

    /// The relations that `seed` is tied to. A byte with only one value ties nothing together.
    pub fn slice(&mut self, pool: &Pool, constraints: &Constraints, seed: Expr) -> Problem {
        let relations: Vec<_> = constraints
            .relations()
            .map(|e| (e, self.vars(pool, e)))
            .collect();
        let var_count = relations.iter().filter_map(|(_, vars)| vars.last()).max();
        let mut groups = Groups((0..=var_count.map_or(0, |var| var.0)).collect());
        let is_free = |var: &&Var| constraints.pinned(**var).is_none();
        for (_, vars) in &relations {
            let mut free = vars.iter().filter(is_free);
            if let Some(&first) = free.next() {
                free.for_each(|&var| groups.join(first, var));
            }
        }
        let mut group_of = |vars: &[Var]| vars.iter().find(is_free).map(|&var| groups.find(var));
        let group = group_of(&self.vars(pool, seed));

        let (mut conditions, mut all_vars) = (Vec::new(), Vec::new());
        for (condition, vars) in &relations {
            if *condition == seed || group.is_some() && group_of(vars) == group {
                conditions.push(*condition);
                all_vars.extend_from_slice(vars);
            }
        }
        all_vars.sort_unstable();
        all_vars.dedup();
        let domains = all_vars
            .iter()
            .map(|&var| constraints.domain(var))
            .collect();
        Problem {
            conditions,
            vars: all_vars,
            domains,
        }
    }
}

/// The nodes under `roots`, operands first, without the insides of expressions over one byte.
pub(crate) fn many_byte_cone(pool: &Pool, roots: &[Expr]) -> Vec<Expr> {
    cone(pool, roots, |_| true)
}

/// The same, and without the insides of the nodes that `opens` turns down.
fn cone(pool: &Pool, roots: &[Expr], opens: impl Fn(Expr) -> bool) -> Vec<Expr> {
    let mut seen = FxHashSet::default();
    let mut cone: Vec<Expr> = roots.iter().copied().filter(|&e| seen.insert(e)).collect();
    let mut visited = 0;
    while let Some(&e) = cone.get(visited) {
        visited += 1;
        if pool.support(e) == Support::Many && opens(e) {
            cone.extend(
                pool.node(e)
                    .operands()
                    .filter(|&operand| seen.insert(operand)),
            );
        }
    }
    cone.sort_unstable();
    cone
}

/// Union-find over variables.
struct Groups(Vec<u32>);

impl Groups {
    fn find(&mut self, var: Var) -> u32 {
        let mut at = var.0 as usize;
        while self.0[at] as usize != at {
            self.0[at] = self.0[self.0[at] as usize];
            at = self.0[at] as usize;
        }
        at as u32
    }

    fn join(&mut self, a: Var, b: Var) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[b as usize] = a;
    }
}
