//! One state of a region, and its place in the topological order.

use crate::merge::{Function, Guard};
use chef_vm::Strand;
use std::rc::Rc;

#[derive(Clone)]
pub(super) struct Arm {
    pub strand: Strand,
    pub guard: Guard,
    pub position: Position,
    /// How many ways through the region it stands for.
    pub multiplicity: f64,
    /// Whether its next block is one that a region cannot run.
    pub is_blocked: bool,
    /// The entry of the leader's history that it is at.
    pub beat: Option<usize>,
    /// How many entries it has left behind.
    pub beats_passed: usize,
}

#[derive(Clone)]
struct Frame {
    function: Rc<Function>,
    rank: u32,
    /// Where its return address is.
    stack_pointer: u64,
}

/// The calls that are under way, as far as the region has made them.
#[derive(Clone)]
pub(super) struct Position {
    /// How often it has returned from the function that it began in, or from a caller of that.
    returns: u32,
    /// The outermost first; never empty.
    frames: Vec<Frame>,
}

impl Position {
    pub fn new(function: Rc<Function>, pc: u64) -> Position {
        let mut position = Position {
            returns: 0,
            frames: Vec::new(),
        };
        position.call(function, pc, u64::MAX);
        position
    }

    fn innermost(&self) -> &Frame {
        self.frames.last().expect("a position has a frame")
    }

    pub fn function(&self) -> &Rc<Function> {
        &self.innermost().function
    }

    pub fn call(&mut self, function: Rc<Function>, pc: u64, stack_pointer: u64) {
        let rank = function.nodes[function.node_at(pc)].rank;
        self.frames.push(Frame {
            function,
            rank,
            stack_pointer,
        });
    }

    /// A `longjmp` leaves frames as a return does.
    pub fn unwind(&mut self, stack_pointer: u64, is_return: bool) {
        let depth = self.frames.len();
        while (self
            .frames
            .pop_if(|frame| frame.stack_pointer < stack_pointer))
        .is_some()
        {}
        self.returns += u32::from(is_return && self.frames.len() == depth && depth == 1);
    }

    /// Moves within the innermost frame. Returns whether paths can meet at `pc`.
    pub fn jump(&mut self, function: Rc<Function>, pc: u64) -> bool {
        let frame = self.frames.last_mut().expect("a position has a frame");
        let node = function.node_at(pc);
        let is_local = Rc::ptr_eq(&frame.function, &function);
        frame.rank = match is_local {
            true => function.waiting_rank(frame.rank, node),
            false => function.nodes[node].rank,
        };
        frame.function = function;
        frame.function.nodes[node].is_join
    }

    /// Ends a wait at the end of a loop.
    pub fn enter(&mut self, pc: u64) {
        let frame = self.frames.last_mut().expect("a position has a frame");
        frame.rank = frame.function.nodes[frame.function.node_at(pc)].rank;
    }

    fn ranks(&self) -> impl Iterator<Item = (u64, u32)> {
        (self.frames.iter()).map(|frame| (frame.function.code.start, frame.rank))
    }

    /// A path within a call comes before one that has returned from it.
    pub fn order(&self, other: &Position) -> std::cmp::Ordering {
        (self.returns.cmp(&other.returns)).then_with(|| self.ranks().cmp(other.ranks()))
    }

    pub fn has_callers_of(&self, other: &Position) -> bool {
        let callers = self.frames.len() - 1;
        (self.returns, self.frames.len()) == (other.returns, other.frames.len())
            && self.ranks().take(callers).eq(other.ranks().take(callers))
    }
}
