//! Saved states to replay from, kept under a byte budget.

use crate::path::PathState;
use crate::process::SavedProcess;
use chef_vm::PageUsage;
use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

pub(crate) struct SavedState {
    pub process: SavedProcess,
    pub path: PathState,
    pub instructions: u64,
}

pub(crate) struct Checkpoint {
    /// An earlier checkpoint of the same path. Only a root has none, and a root is never dropped.
    parent: Option<Rc<Checkpoint>>,
    state: RefCell<Option<Rc<SavedState>>>,
    last_used: Cell<u64>,
    has_had_child: Cell<bool>,
    bytes: usize,
    root_instructions: u64,
    /// The total of `bytes` over all checkpoints that hold a state.
    held: Rc<Cell<usize>>,
}

impl Checkpoint {
    /// The instruction count at which the path began.
    pub fn root_instructions(&self) -> u64 {
        self.root_instructions
    }

    /// What its state takes, or took, besides pages.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Whether it is a root from which no other has been taken.
    pub fn is_bare_root(&self) -> bool {
        self.parent.is_none() && !self.has_had_child.get()
    }

    fn release(&self) {
        if self.state.take().is_some() {
            self.held.set(self.held.get() - self.bytes);
        }
    }
}

/// A long chain would overflow the stack if each checkpoint dropped its parent.
impl Drop for Checkpoint {
    fn drop(&mut self) {
        self.release();
        let mut next = self.parent.take();
        while let Some(mut checkpoint) = next.and_then(Rc::into_inner) {
            next = checkpoint.parent.take();
        }
    }
}

pub(crate) struct Checkpoints {
    budget: usize,
    held: Rc<Cell<usize>>,
    /// Pages are counted apart, since one lives for as long as any checkpoint shares it.
    pages: PageUsage,
    /// What the roots' pages take, which is outside the budget.
    root_pages: usize,
    droppable: Vec<Weak<Checkpoint>>,
    clock: u64,
}

impl Checkpoints {
    pub fn new(budget: usize, pages: PageUsage) -> Checkpoints {
        Checkpoints {
            budget,
            held: Rc::default(),
            pages,
            root_pages: 0,
            droppable: Vec::new(),
            clock: 0,
        }
    }

    pub fn add(&mut self, parent: Option<Rc<Checkpoint>>, state: SavedState) -> Rc<Checkpoint> {
        let bytes = match parent {
            Some(_) => {
                let junction = state.path.junction.as_ref().map_or(0, |it| it.bytes());
                state.process.bytes() + state.path.constraints.heap_bytes() + junction
            }
            None => {
                self.root_pages = self.pages.bytes();
                0
            }
        };
        if self.bytes() + bytes > self.budget {
            self.shrink();
        }
        self.held.set(self.held.get() + bytes);
        let checkpoint = Rc::new(Checkpoint {
            root_instructions: parent
                .as_ref()
                .map_or(state.instructions, |parent| parent.root_instructions),
            parent,
            state: RefCell::new(Some(Rc::new(state))),
            last_used: Cell::new(self.clock),
            has_had_child: Cell::new(false),
            bytes,
            held: self.held.clone(),
        });
        if let Some(parent) = &checkpoint.parent {
            parent.has_had_child.set(true);
            if self.droppable.len() == self.droppable.capacity() {
                self.droppable.retain(|weak| weak.strong_count() > 0);
                self.droppable.reserve(self.droppable.len());
            }
            self.droppable.push(Rc::downgrade(&checkpoint));
        }
        checkpoint
    }

    /// The latest checkpoint up to `checkpoint` that still holds its state.
    pub fn nearest(&mut self, mut checkpoint: &Rc<Checkpoint>) -> (Rc<Checkpoint>, Rc<SavedState>) {
        self.clock += 1;
        loop {
            if let Some(state) = checkpoint.state.borrow().clone() {
                checkpoint.last_used.set(self.clock);
                return (checkpoint.clone(), state);
            }
            checkpoint = checkpoint.parent.as_ref().expect("a root keeps its state");
        }
    }

    pub fn set_budget(&mut self, budget: usize) {
        self.budget = budget;
        if self.bytes() > budget {
            self.shrink();
        }
    }

    fn bytes(&self) -> usize {
        self.held.get() + self.pages.bytes().saturating_sub(self.root_pages)
    }

    /// Drops the least recently used, down to three quarters of the budget.
    fn shrink(&mut self) {
        let mut live: Vec<_> = self.droppable.iter().filter_map(Weak::upgrade).collect();
        live.sort_by_key(|checkpoint| std::cmp::Reverse(checkpoint.last_used.get()));
        while self.bytes() > self.budget / 4 * 3
            && let Some(oldest) = live.pop()
        {
            oldest.release();
        }
        self.droppable = live.iter().map(Rc::downgrade).collect();
    }
}
