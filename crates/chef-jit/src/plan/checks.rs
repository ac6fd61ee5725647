//! Checks of guest memory accesses. Nothing turns slow while compiled code runs, so each is made
//! once in a trace, and a run of adjacent accesses shares one.

use super::{Id, Node, Operand, Planner};
use crate::AccessKind;
use crate::detour::Span;
use crate::space::LONGEST_OFFSET;
use chef_expr::Width;

/// However it is aligned, this lies in the eight granules that one comparison covers.
const LONGEST_SPAN: i32 = 48;

#[derive(Default)]
pub(super) struct Checks {
    made: Vec<Id>,
    /// Whether nothing can have left since the latest check.
    is_in_run: bool,
}

impl Checks {
    pub fn clear(&mut self) {
        self.made.clear();
        self.end_run();
    }

    pub fn end_run(&mut self) {
        self.is_in_run = false;
    }
}

impl Span {
    fn end(self) -> i32 {
        self.offset + i32::from(self.len)
    }

    fn covers(self, other: Span) -> bool {
        let suffices = self.kind != AccessKind::Read || other.kind == AccessKind::Read;
        suffices && self.offset <= other.offset && other.end() <= self.end()
    }

    fn joined(self, other: Span) -> Option<Span> {
        let offset = self.offset.min(other.offset);
        let len = self.end().max(other.end()) - offset;
        let is_adjacent = len == i32::from(self.len + other.len);
        (is_adjacent && len <= LONGEST_SPAN && self.kind == other.kind).then_some(Span {
            offset,
            len: len as u8,
            kind: self.kind,
        })
    }
}

impl Planner {
    /// Leaves unless the access is allowed. Returns the address in the form to access it by.
    pub(super) fn check(&mut self, address: Operand, width: Width, kind: AccessKind) -> Operand {
        let (base, offset) = match address {
            Operand::Constant(address) => (Operand::Constant(address & !63), address as i32 & 63),
            Operand::Sum(id, offset) if offset.abs() < LONGEST_OFFSET => {
                (Operand::Sum(id, 0), offset)
            }
            Operand::Sum(..) => {
                let address = self.copy(address);
                return self.check(address, width, kind);
            }
        };
        let len = width.bytes() as u8;
        let wanted = Span { offset, len, kind };
        let mut granule = None;
        for (age, &id) in self.checks.made.iter().rev().enumerate() {
            let Node::Check {
                base: checked,
                granule: reused,
                span,
                ..
            } = &mut self.nodes[id as usize]
            else {
                unreachable!("only checks are listed");
            };
            if *checked != base {
                continue;
            }
            if span.covers(wanted) {
                return address;
            }
            if let Some(joined) =
                (span.joined(wanted)).filter(|_| age == 0 && self.checks.is_in_run)
            {
                *span = joined;
                return address;
            }
            granule = granule.or(*reused).or(Some(id));
        }
        let node = Node::Check {
            base,
            granule: granule.filter(|_| matches!(base, Operand::Sum(..))),
            span: wanted,
            exit: self.exit,
        };
        self.checks.made.push(self.nodes.len() as Id);
        self.add(node, 64);
        self.checks.is_in_run = true;
        address
    }
}
