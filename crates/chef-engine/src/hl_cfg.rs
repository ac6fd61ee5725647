//! The high-level CFG as far as paths have shown it, and each instruction's distance to one that
//! may branch into code that no path has run.

use chef_vm::Edge;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// One in this many of the opcodes that have branched is left out, the rarest first: such branches
/// are exceptions.
const RAREST_SHARE: usize = 10;
/// Distances wait for one pick for every so many instructions, which bounds what they cost a pick.
const INSTRUCTIONS_PER_PICK: usize = 200;

/// The program's control-flow graph, as far as paths have shown it.
#[derive(Default)]
pub struct HlCfg {
    /// Nodes hold opcodes.
    graph: DiGraph<Option<u32>, ()>,
    by_hlpc: FxHashMap<u64, NodeIndex>,
    /// Those of the nodes, so that a report need not walk the graph.
    opcodes: BTreeSet<u32>,
    /// By node; `None` where no potential branch point can be reached.
    distances: Vec<Option<u32>>,
    is_stale: bool,
    picks_waited: usize,
    measurements: u64,
}

/// The size of the high-level CFG.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct CfgSize {
    pub instructions: usize,
    pub edges: usize,
    /// Distinct ones.
    pub opcodes: usize,
}

impl HlCfg {
    pub(crate) fn add(&mut self, edge: Edge) {
        let to = self.node(edge.to);
        self.graph[to] = self.graph[to].or(edge.opcode);
        self.opcodes.extend(self.graph[to]);
        // A path begins at HLPC zero.
        if edge.from != 0 {
            let (from, before) = (self.node(edge.from), self.graph.edge_count());
            self.graph.update_edge(from, to, ());
            self.is_stale |= self.graph.edge_count() > before;
        }
    }

    fn node(&mut self, hlpc: u64) -> NodeIndex {
        *(self.by_hlpc.entry(hlpc)).or_insert_with(|| self.graph.add_node(None))
    }

    /// It grows whenever a path reaches new code.
    pub fn size(&self) -> CfgSize {
        CfgSize {
            instructions: self.graph.node_count(),
            edges: self.graph.edge_count(),
            opcodes: self.opcodes.len(),
        }
    }

    /// Comes before each pick that asks for [`HlCfg::closeness`].
    pub fn refresh(&mut self) {
        self.picks_waited += 1;
        if self.is_stale && self.picks_waited > self.graph.node_count() / INSTRUCTIONS_PER_PICK {
            (self.is_stale, self.picks_waited) = (false, 0);
            self.measure_distances();
            self.measurements += 1;
        }
    }

    /// Changes whenever [`HlCfg::closeness`] does.
    pub fn measurements(&self) -> u64 {
        self.measurements
    }

    /// 1/d, where d counts the instructions from this one to the nearest potential branch point,
    /// both included.
    pub fn closeness(&self, hlpc: u64) -> f64 {
        let measured = (self.by_hlpc.get(&hlpc)).and_then(|node| self.distances.get(node.index()));
        match measured {
            Some(Some(distance)) => 1.0 / f64::from(*distance),
            Some(None) => 1.0 / (self.distances.len() + 1) as f64,
            // Code too new to have been measured is the likeliest to lead to more.
            None => 1.0,
        }
    }

    fn successors(&self, node: NodeIndex) -> usize {
        self.graph.neighbors_directed(node, Outgoing).count()
    }

    fn branching_opcodes(&self) -> BTreeSet<u32> {
        let mut counts = BTreeMap::<u32, usize>::new();
        for node in self.graph.node_indices() {
            if let Some(opcode) = self.graph[node].filter(|_| self.successors(node) > 1) {
                *counts.entry(opcode).or_default() += 1;
            }
        }
        let mut opcodes = Vec::from_iter(counts.keys().copied());
        opcodes.sort_by_key(|opcode| counts[opcode]);
        let rarest = (opcodes.len() + RAREST_SHARE / 2) / RAREST_SHARE;
        opcodes.into_iter().skip(rarest).collect()
    }

    /// A potential branch point has a branching opcode, but one successor so far.
    fn measure_distances(&mut self) {
        let opcodes = self.branching_opcodes();
        let may_branch = |&node: &NodeIndex| {
            self.graph[node].is_some_and(|opcode| opcodes.contains(&opcode))
                && self.successors(node) == 1
        };
        let points = self.graph.node_indices().filter(may_branch);
        let mut queue = VecDeque::from_iter(points.map(|point| (point, 1)));
        self.distances = vec![None; self.graph.node_count()];
        while let Some((node, distance)) = queue.pop_front() {
            if self.distances[node.index()].is_none() {
                self.distances[node.index()] = Some(distance);
                let predecessors = self.graph.neighbors_directed(node, Incoming);
                queue.extend(predecessors.map(|predecessor| (predecessor, distance + 1)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: u32 = 0;

    /// Each step is an HLPC and its opcode.
    fn walk(cfg: &mut HlCfg, steps: &[(u64, u32)]) {
        let mut from = 0;
        for &(to, opcode) in steps {
            let opcode = Some(opcode);
            cfg.add(Edge { from, to, opcode });
            from = to;
        }
        cfg.refresh();
    }

    #[test]
    fn closeness_is_to_a_branching_opcode_with_one_successor() {
        let mut cfg = HlCfg::default();
        walk(&mut cfg, &[(1, 7), (2, PLAIN), (3, 7), (4, PLAIN)]);
        walk(&mut cfg, &[(1, 7), (5, PLAIN)]);
        let closeness = |cfg: &HlCfg| [1, 2, 3, 4, 5].map(|hlpc| 1.0 / cfg.closeness(hlpc));
        assert_eq!(closeness(&cfg), [3.0, 2.0, 1.0, 6.0, 6.0]);

        walk(&mut cfg, &[(3, 7), (5, PLAIN)]);
        assert_eq!(closeness(&cfg), [6.0; 5]);
    }

    #[test]
    fn the_rarest_tenth_of_the_branching_opcodes_is_left_out() {
        let mut cfg = HlCfg::default();
        for opcode in 1..=10 {
            for place in 0..if opcode == 4 { 1 } else { 2 } {
                let hlpc = u64::from(10 * opcode + place);
                walk(&mut cfg, &[(hlpc, opcode), (1, PLAIN)]);
                walk(&mut cfg, &[(hlpc, opcode), (2, PLAIN)]);
            }
        }
        let expected = BTreeSet::from([1, 2, 3, 5, 6, 7, 8, 9, 10]);
        assert_eq!(cfg.branching_opcodes(), expected);
    }
}
