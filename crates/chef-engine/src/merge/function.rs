//! A function's control-flow graph, recovered by a linear sweep, in an order in which each loop is
//! in one piece and every other edge leads forward.

use super::Estimate;
use chef_lift::{Block, Linkage, Slot, Terminator};
use chef_vm::Machine;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

/// The most blocks between a branch and its join in a small region.
const SMALL_REGION: usize = 8;
/// Threaded code has a jump table at the end of each case. With all those edges, it would be as many
/// nested loops, and take minutes to order.
const MOST_SWITCHES: usize = 8;
const DEEPEST_LOOP: u32 = 12;

#[derive(Default)]
pub(crate) struct Node {
    pub code: Range<u64>,
    pub successors: Vec<usize>,
    /// Whether paths can meet at its start.
    pub is_join: bool,
    /// Whether it ends in a direct jump or branch within the function.
    is_plain: bool,
    pub rank: u32,
    /// For the head of a loop, a rank between those of its body and those that follow.
    loop_end: Option<u32>,
    /// The head of the innermost loop that holds it.
    head: Option<usize>,
}

pub(crate) struct Function {
    pub code: Range<u64>,
    /// By address; never empty.
    pub nodes: Vec<Node>,
    /// By address, and by how deep they look into callees.
    pub(super) estimates: RefCell<FxHashMap<(u64, u8), Rc<Estimate>>>,
}

/// Whether the block begins another instruction of the interpreted program.
pub(crate) fn logs_pc(block: &Block) -> bool {
    block.reads.contains(Slot::PATH_HASH)
}

/// Where a block goes on within its own frame.
fn local_successors(block: &Block) -> Vec<u64> {
    match block.terminator {
        _ if logs_pc(block) => Vec::new(),
        _ if block.linkage == Linkage::Call => vec![block.end],
        Terminator::Service(_) => vec![block.end],
        _ => block.successors().collect(),
    }
}

/// Whether the instructions of `block` in `code` do nothing, as those do that align a loop.
fn is_padding(block: &Block, code: &Range<u64>) -> bool {
    let first_inst = |address| {
        let marker = block.markers.iter().find(|it| it.address >= address);
        marker.map(|marker| marker.first_inst)
    };
    first_inst(code.start) == first_inst(code.end)
}

impl Function {
    pub fn recover(code: Range<u64>, machine: &mut Machine) -> Function {
        let (mut blocks, mut starts) = (BTreeMap::new(), BTreeSet::from([code.start]));
        let mut address = code.start;
        while address < code.end {
            let block = machine.block_at(address, u64::MAX);
            let next = block.end.max(address + 1);
            let targets = local_successors(&block).into_iter().chain([next]);
            starts.extend(targets.filter(|target| code.contains(target)));
            blocks.insert(std::mem::replace(&mut address, next), block);
        }
        let ends = starts.iter().skip(1).chain([&code.end]);
        let node = |(&start, &end)| Node {
            code: start..end,
            ..Node::default()
        };
        let mut function = Function {
            nodes: starts.iter().zip(ends).map(node).collect(),
            code,
            estimates: RefCell::default(),
        };
        function.connect(&blocks);
        function.order();
        function
    }

    fn connect(&mut self, blocks: &BTreeMap<u64, Rc<Block>>) {
        let block_of = |node: &Node| {
            let block = blocks.range(..=node.code.start).next_back();
            &**block.expect("the sweep covers the function").1
        };
        let (mut arrivals, mut switches) = (vec![0; self.nodes.len()], Vec::new());
        for index in 0..self.nodes.len() {
            let (block, end) = (block_of(&self.nodes[index]), self.nodes[index].code.end);
            let is_last = end >= block.end;
            let targets = if is_last {
                local_successors(block)
            } else {
                vec![end]
            };
            let inside = targets.iter().filter(|target| self.code.contains(target));
            let successors = Vec::from_iter(inside.map(|&target| self.node_at(target)));
            let is_call = is_last && block.linkage == Linkage::Call;
            // Every path through a callee comes back to one place.
            (successors.iter()).for_each(|&next| arrivals[next] += if is_call { 2 } else { 1 });
            let is_jump = is_last && block.linkage == Linkage::None && !logs_pc(block);
            if is_jump && matches!(block.terminator, Terminator::Indirect(_)) {
                switches.push(index);
            }
            let node = &mut self.nodes[index];
            node.is_plain = !is_call && !targets.is_empty() && successors.len() == targets.len();
            node.successors = successors;
        }
        // What nothing else leads to is taken for the cases of a jump table.
        let is_case = |&index: &usize| {
            let node = &self.nodes[index];
            arrivals[index] == 0 && !is_padding(block_of(node), &node.code)
        };
        let cases = Vec::from_iter((1..self.nodes.len()).filter(is_case));
        for &switch in switches.iter().filter(|_| switches.len() <= MOST_SWITCHES) {
            self.nodes[switch].successors.clone_from(&cases);
        }
        (cases.iter()).for_each(|&case| arrivals[case] += 2);
        for (node, arrivals) in self.nodes.iter_mut().zip(arrivals) {
            node.is_join = arrivals > 1;
        }
    }

    /// The edges among `members`, but for those into `head`.
    fn subgraph(&self, members: &[usize], head: Option<usize>) -> DiGraph<usize, ()> {
        let mut graph = DiGraph::new();
        let indices =
            FxHashMap::from_iter(members.iter().map(|&node| (node, graph.add_node(node))));
        for &from in members {
            let successors = self.nodes[from].successors.iter();
            for to in successors
                .filter(|&&to| Some(to) != head)
                .filter_map(|to| indices.get(to))
            {
                graph.add_edge(indices[&from], *to, ());
            }
        }
        graph
    }

    fn order(&mut self) {
        let all = Vec::from_iter(0..self.nodes.len());
        let graph = self.subgraph(&all, None);
        // Of the nodes of a loop, the one through which it is first entered finishes last.
        let (mut finishes, mut clock) = (vec![0; all.len()], 0);
        let mut search = DfsPostOrder::empty(&graph);
        for &root in &all {
            search.move_to(NodeIndex::new(root));
            while let Some(node) = search.next(&graph) {
                clock += 1;
                finishes[node.index()] = clock;
            }
        }
        self.rank(&all, None, 0, &finishes, &mut 0);
    }

    /// Bourdoncle's weak topological order: a loop is its head, and then the rest without the edges
    /// to that head.
    fn rank(
        &mut self,
        members: &[usize],
        head: Option<usize>,
        depth: u32,
        finishes: &[u32],
        next: &mut u32,
    ) {
        let graph = self.subgraph(members, head);
        for component in kosaraju_scc(&graph).into_iter().rev() {
            let mut members = Vec::from_iter(component.iter().map(|&node| graph[node]));
            members.sort_unstable_by_key(|&node| std::cmp::Reverse(finishes[node]));
            let is_loop = members.len() > 1 || graph.contains_edge(component[0], component[0]);
            if is_loop && depth < DEEPEST_LOOP {
                self.rank(&members, Some(members[0]), depth + 1, finishes, next);
                self.nodes[members[0]].loop_end = Some(*next);
                *next += 1;
                continue;
            }
            for node in members {
                (self.nodes[node].rank, self.nodes[node].head) = (*next, head);
                *next += 1;
            }
        }
    }

    /// `address` must lie in the function.
    pub fn node_at(&self, address: u64) -> usize {
        (self
            .nodes
            .partition_point(|node| node.code.start <= address))
        .saturating_sub(1)
    }

    /// The rank at which a path that comes from the rank `from` waits to enter a node. One that has
    /// been round a loop lets the others finish that round.
    pub fn waiting_rank(&self, from: u32, to: usize) -> u32 {
        let node = &self.nodes[to];
        (node
            .loop_end
            .filter(|&end| (node.rank..end).contains(&from)))
        .unwrap_or(node.rank)
    }

    pub fn leaves_loop(&self, from: usize, to: usize) -> bool {
        let head = self.nodes[from].head.map(|head| &self.nodes[head]);
        head.is_some_and(|head| head.loop_end.is_some_and(|end| self.nodes[to].rank > end))
    }

    /// Whether all ways from the end of a node meet again soon, with no loop or call on the way.
    pub fn begins_small_region(&self, branch: usize) -> bool {
        let (mut reached, mut index) = (BTreeSet::new(), branch);
        for _ in 0..=SMALL_REGION {
            let node = &self.nodes[index];
            if !node.is_plain {
                return false;
            }
            let arrival = |&next: &usize| (self.waiting_rank(node.rank, next), next);
            reached.extend(node.successors.iter().map(arrival));
            match reached.pop_first() {
                _ if reached.is_empty() => return true,
                Some((rank, next)) if rank == self.nodes[next].rank => index = next,
                _ => return false,
            }
        }
        false
    }
}
