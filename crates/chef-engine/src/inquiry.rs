//! One test under study: where its path made each decision, and how far other inputs follow it.

use crate::{InputKind, Outcome};
use chef_expr::{Expr, Model};
use std::ops::Range;

/// A test's path. A *position* counts the high-level instructions so far, or if the guest logs
/// none, the blocks and the decisions of the program's own code.
pub struct Route {
    pub hl_path: u64,
    pub outcome: Outcome,
    pub model: Model,
    pub inputs: Vec<NamedInput>,
    pub conditions: Vec<Condition>,
    pub lines: Vec<SourceLine>,
    /// The index in `lines` of each position.
    pub line_at: Vec<u32>,
    /// The lines known to have been running at the first position, the innermost first.
    pub under_way: Vec<u32>,
    /// Whether the guest logs no high-level instructions.
    pub is_native: bool,
    /// Whether other runs can be held against it. A very long path is not recorded whole.
    pub can_be_followed: bool,
    /// Whether the path ran out of expressions or instructions, so that later conditions are missing.
    pub is_cut_short: bool,
}

#[derive(Clone, Debug)]
pub struct NamedInput {
    pub name: String,
    pub kind: InputKind,
    pub vars: Range<usize>,
    /// If so, no byte is NUL.
    pub is_c_string: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub expr: Expr,
    pub position: u32,
    /// Whether the instruction at that position had made an input.
    pub follows_input: bool,
    /// Whether the guest asked for a value to be made concrete, and so gave up the others.
    pub is_concretization: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceLine {
    /// `file:line`, or else a symbol.
    pub location: String,
    /// Where the file's name starts from, if the guest says.
    pub folder: Option<String>,
}

/// What another input did.
pub struct Excursion {
    /// Those that it met on the route. All inputs that meet them have the same fate.
    pub conditions: Vec<Condition>,
    pub fate: Fate,
    pub instructions: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It has the test's high-level path and outcome.
    Stays,
    /// This is its last position on the route.
    Leaves(u32),
    /// It took too long to tell.
    Unknown,
}
