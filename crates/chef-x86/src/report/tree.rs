//! The high-level tree, with a node only where paths part or end.

use serde::Serialize;
use std::collections::BTreeMap;

/// A high-level instruction, by a number of the caller's.
pub type Place = u32;

#[derive(Default)]
pub struct Tree {
    nodes: Vec<Node>,
    /// By the name of their test.
    roots: BTreeMap<String, usize>,
}

#[derive(Default)]
struct Node {
    /// What all its paths run since its parent.
    stretch: Vec<Place>,
    children: Vec<usize>,
    /// The tests whose path ends here.
    rows: Vec<usize>,
}

/// The nodes, each before those below it.
#[derive(Default, Serialize)]
pub struct Shown {
    roots: Vec<(String, usize)>,
    parents: Vec<Option<usize>>,
    /// The first other line that its paths come to after the parent's. `None` if they end there.
    arrivals: Vec<Option<usize>>,
    /// The line at which its paths part. `None` for a leaf.
    partings: Vec<Option<usize>>,
    /// A leaf's test.
    rows: Vec<Option<usize>>,
}

impl Tree {
    pub fn add(&mut self, name: &str, mut path: &[Place], row: usize) {
        let Some(mut at) = self.roots.get(name).copied() else {
            let root = self.leaf(path, row);
            self.roots.insert(name.into(), root);
            return;
        };
        loop {
            let pairs = self.nodes[at].stretch.iter().zip(path);
            let shared = pairs.take_while(|(ours, theirs)| ours == theirs).count();
            self.split(at, shared);
            path = &path[shared..];
            let Some(next) = path.first() else {
                return self.nodes[at].rows.push(row);
            };
            let mut children = self.nodes[at].children.iter().copied();
            match children.find(|&child| self.nodes[child].stretch[0] == *next) {
                Some(child) => at = child,
                None => {
                    let leaf = self.leaf(path, row);
                    return self.nodes[at].children.push(leaf);
                }
            }
        }
    }

    fn leaf(&mut self, stretch: &[Place], row: usize) -> usize {
        self.nodes.push(Node {
            stretch: stretch.into(),
            children: Vec::new(),
            rows: vec![row],
        });
        self.nodes.len() - 1
    }

    /// Leaves the node this much of its stretch, and gives the rest to a child.
    fn split(&mut self, at: usize, length: usize) {
        if length < self.nodes[at].stretch.len() {
            let head = Node {
                stretch: self.nodes[at].stretch[..length].into(),
                children: vec![self.nodes.len()],
                rows: Vec::new(),
            };
            let mut tail = std::mem::replace(&mut self.nodes[at], head);
            tail.stretch = tail.stretch[length..].into();
            self.nodes.push(tail);
        }
    }

    /// `lines` has the line of each place.
    pub fn shown(&self, lines: &[usize]) -> Shown {
        let mut shown = Shown::default();
        let line = |&place: &Place| lines[place as usize];
        for (name, &root) in &self.roots {
            shown.roots.push((name.clone(), shown.rows.len()));
            let mut waiting = vec![(root, None)];
            while let Some((at, parent)) = waiting.pop() {
                let node = &self.nodes[at];
                let from = parent.and_then(|parent: usize| shown.partings[parent]);
                let mut passed = node.stretch.iter().map(line);
                let arrival = passed.find(|&line| Some(line) != from).or(from);
                if let ([row], [], Some(_)) = (&node.rows[..], &node.children[..], parent) {
                    shown.push(parent, arrival, None, Some(*row));
                    continue;
                }
                let own = Some(shown.rows.len());
                shown.push(parent, arrival, node.stretch.last().map(line), None);
                (node.rows.iter()).for_each(|&row| shown.push(own, None, None, Some(row)));
                waiting.extend(node.children.iter().rev().map(|&child| (child, own)));
            }
        }
        shown
    }
}

impl Shown {
    fn push(
        &mut self,
        parent: Option<usize>,
        arrival: Option<usize>,
        parting: Option<usize>,
        row: Option<usize>,
    ) {
        self.parents.push(parent);
        self.arrivals.push(arrival);
        self.partings.push(parting);
        self.rows.push(row);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_node_is_the_last_line_that_its_paths_share() {
        let mut tree = Tree::default();
        let paths: [&[Place]; 4] = [&[0, 1, 2, 3, 4], &[0, 1, 5], &[0, 1, 2, 3, 5], &[0, 1]];
        (paths.iter().enumerate()).for_each(|(row, path)| tree.add("t", path, row));
        let shown = serde_json::to_value(tree.shown(&[10, 11, 11, 13, 14, 15])).unwrap();
        let expected = serde_json::json!({
            "roots": [["t", 0]],
            "parents": [null, 0, 0, 2, 2, 0],
            "arrivals": [10, null, 13, 14, 15, 15],
            "partings": [11, null, 13, null, null, null],
            "rows": [null, 3, null, 0, 2, 1],
        });
        assert_eq!(shown, expected);
    }
}
