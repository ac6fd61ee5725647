//! What each builder has returned before. Every path builds much the same expressions, so nearly
//! every request ends at one slot of a small table.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::Expr;

/// The table of recent requests has this many bits of index, and stays in the processor's cache.
const RECENT_BITS: u32 = 14;
/// The memo starts afresh at this size, which is just short of a doubling of its table.
const MAX_ENTRIES: usize = 1_800_000;
const RESULT_MASK: u64 = (1 << Expr::INDEX_BITS) - 1;

/// A builder. The first three are followed by one number for each binary operator.
#[derive(Clone, Copy)]
pub(crate) enum Builder {
    Binary = 0x20,
    ConstantRight = 0x40,
    ConstantLeft = 0x60,
    Constant = 0x80,
    Var,
    Unary,
    Cast,
    Extract,
    Slice,
    Concat,
    Insert,
    Ite,
    Table,
    /// Followed by one number for each lowest bit.
    InsertIntoWord = 0xc0,
}

/// A call of a builder, with room for its result in the low bits of `head`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    head: u64,
    detail: u64,
}

impl Request {
    /// `operand` fits in [`Expr::INDEX_BITS`].
    #[inline(always)]
    pub fn new(builder: u8, operand: u32, detail: u64) -> Request {
        let head = (u64::from(operand) << 8 | u64::from(builder)) << Expr::INDEX_BITS;
        Request { head, detail }
    }

    #[inline(always)]
    fn slot(self) -> usize {
        let mixed = (self.detail.wrapping_mul(0xd6e8_feb8_6659_fd93))
            .wrapping_add((self.head >> Expr::INDEX_BITS).wrapping_mul(0x9e37_79b9_7f4a_7c15));
        (mixed >> (64 - RECENT_BITS)) as usize
    }

    #[inline(always)]
    fn result(self) -> Option<Expr> {
        Expr::from_index((self.head & RESULT_MASK) as u32)
    }
}

impl PartialEq for Request {
    #[inline(always)]
    fn eq(&self, other: &Request) -> bool {
        (self.head ^ other.head) & !RESULT_MASK | (self.detail ^ other.detail) == 0
    }
}

impl Eq for Request {}

impl Hash for Request {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.head >> Expr::INDEX_BITS, self.detail).hash(state);
    }
}

pub(crate) struct Memo {
    recent: Box<[Request; 1 << RECENT_BITS]>,
    pub fills_recent: bool,
    all: FxHashSet<Request>,
}

impl Default for Memo {
    fn default() -> Memo {
        let slots = vec![Request::default(); 1 << RECENT_BITS];
        Memo {
            recent: slots.try_into().ok().expect("the lengths agree"),
            fills_recent: true,
            all: FxHashSet::default(),
        }
    }
}

impl Memo {
    #[inline(always)]
    pub fn recent(&self, request: Request) -> Option<Expr> {
        let found = self.recent[request.slot()];
        if found == request {
            found.result()
        } else {
            None
        }
    }

    pub fn older(&self, request: Request) -> Option<Expr> {
        self.all.get(&request)?.result()
    }

    /// Remembers a result until another takes its slot.
    pub fn note(&mut self, request: Request, result: Expr) {
        if self.fills_recent {
            self.recent[request.slot()] = answered(request, result);
        }
    }

    pub fn keep(&mut self, request: Request, result: Expr) {
        if self.all.len() >= MAX_ENTRIES {
            self.all.clear();
        }
        self.all.insert(answered(request, result));
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.recent) + self.all.capacity() * (size_of::<Request>() + 1)
    }
}

fn answered(request: Request, result: Expr) -> Request {
    Request {
        head: request.head | u64::from(result.index()),
        ..request
    }
}
