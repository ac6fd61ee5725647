//! Prints an expression as nested calls, for people.

use std::fmt;

use crate::{Expr, Node, Pool};

/// Nodes past this many print as `#index`, since a shared graph can unfold into a huge tree.
const MAX_NODES: usize = 200;

impl Pool {
    /// For example `Add32(ZeroExtend32(b0), 0xa)`, or `b0 in {30-39}`.
    pub fn display(&self, e: Expr) -> impl fmt::Display + '_ {
        fmt::from_fn(move |f| self.write(f, e, &mut { MAX_NODES }))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, e: Expr, budget: &mut usize) -> fmt::Result {
        if *budget == 0 {
            return write!(f, "#{}", e.index());
        }
        *budget -= 1;
        let (node, bits) = (self.node(e), self.width(e).bits());
        match node {
            Node::Constant(value @ 0..=9) => return write!(f, "{value}"),
            Node::Constant(value) => return write!(f, "{value:#x}"),
            Node::Var(var) => return write!(f, "b{}", var.0),
            Node::Member(var, set) => return write!(f, "b{} in {:?}", var.0, self.set(set)),
            Node::Binary(op, ..) => write!(f, "{op:?}")?,
            Node::Unary(op, _) => write!(f, "{op:?}")?,
            Node::Cast(op, _) => write!(f, "{op:?}")?,
            Node::Extract(..) => f.write_str("Extract")?,
            Node::Concat(..) => f.write_str("Concat")?,
            Node::Ite(..) => f.write_str("Ite")?,
            Node::DivideWide(..) => f.write_str("DivideWide")?,
            Node::Table(..) => f.write_str("Table")?,
        }
        if bits > 1 {
            write!(f, "{bits}")?;
        }
        for (position, operand) in node.operands().enumerate() {
            f.write_str(if position == 0 { "(" } else { ", " })?;
            self.write(f, operand, budget)?;
        }
        match node {
            Node::Extract(_, low_bit) => write!(f, ", {low_bit})"),
            Node::Table(table, _) => write!(f, ", t{})", table.0),
            _ => f.write_str(")"),
        }
    }
}
