//! Lifted blocks by address, how hot they are, and the traces compiled from them.

use crate::Memory;
use chef_jit::{Entry, Features, Jit, Registers, Trace, is_compilable};
use chef_lift::{Block, Code, Escape, MAX_INSTRUCTION_BYTES, SlotSet, Terminator, lift};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::rc::Rc;

/// Compiling a block costs about as much as interpreting it this often.
const HOT: u32 = 24;
/// A successor joins a trace if it ran at least once for this many runs of the trace's start.
const COLDEST_SHARE: u32 = 4;

/// When code is compiled. It changes only speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiering {
    InterpretOnly,
    WhenHot,
    /// Before its first run, to test the compiler.
    Eager,
}

pub(crate) struct Lifted {
    pub block: Rc<Block>,
    /// The block's, kept here so that entering a trace touches no more memory.
    pub reads: SlotSet,
    /// The trace that starts with it.
    pub trace: Option<Entry>,
    /// Concrete runs in the interpreter since it last went into a trace.
    heat: u32,
    /// The pages that were read to lift it.
    pages: Box<[usize]>,
}

pub(crate) struct CodeCache {
    blocks: FxHashMap<u64, Lifted>,
    /// A block that runs off executable memory is not kept: mapping more would not invalidate it.
    unkept: Option<Lifted>,
    /// For each page, the addresses of the blocks and traces that depend on it.
    dependents: FxHashMap<usize, FxHashSet<u64>>,
    pub jit: Option<Jit>,
    hot: u32,
}

struct Fetcher<'a> {
    memory: &'a mut Memory,
    pages: Vec<usize>,
}

impl Code for Fetcher<'_> {
    fn fetch(&mut self, address: u64) -> &[u8] {
        self.memory.fetch(address, MAX_INSTRUCTION_BYTES, |page| {
            if !self.pages.contains(&page) {
                self.pages.push(page);
            }
        })
    }

    fn may_change(&self) -> bool {
        self.pages
            .iter()
            .any(|&page| self.memory.is_writable_code(page))
    }
}

impl CodeCache {
    pub fn new(tiering: Tiering, features: Features) -> io::Result<CodeCache> {
        let jit = (tiering != Tiering::InterpretOnly).then(|| Jit::new(features));
        Ok(CodeCache {
            blocks: FxHashMap::default(),
            unkept: None,
            dependents: FxHashMap::default(),
            jit: jit.transpose()?,
            hot: if tiering == Tiering::Eager { 1 } else { HOT },
        })
    }

    #[inline]
    pub fn find(&mut self, address: u64) -> Option<&mut Lifted> {
        self.blocks.get_mut(&address)
    }

    #[cold]
    pub fn lift(&mut self, address: u64, memory: &mut Memory) -> &mut Lifted {
        let mut fetcher = Fetcher {
            memory,
            pages: Vec::new(),
        };
        let block = Rc::new(lift(&mut fetcher, address));
        debug_assert_eq!(chef_lift::verify(&block), Ok(()), "{block}");
        let lifted = Lifted {
            reads: block.reads,
            block,
            trace: None,
            heat: 0,
            pages: fetcher.pages.into(),
        };
        if lifted.block.terminator == Terminator::Escape(Escape::Fetch) {
            return self.unkept.insert(lifted);
        }
        for &page in &lifted.pages {
            self.dependents.entry(page).or_default().insert(address);
        }
        self.blocks.entry(address).or_insert(lifted)
    }

    /// The runs after which a block is compiled.
    #[inline]
    pub fn hot(&self) -> u32 {
        self.hot
    }

    /// Compiles a trace from a hot block, and those that its calls return to. Returns whether the
    /// block got one.
    #[cold]
    pub fn compile(&mut self, start: u64, registers: &Registers) -> bool {
        self.make_room();
        let coldest = self.hot / COLDEST_SHARE;
        let mut next = Some(start);
        while let Some(address) = next {
            next = self.compile_one(address, coldest, registers);
            next = next.filter(|next| {
                self.blocks
                    .get(next)
                    .is_some_and(|it| it.is_wanted(coldest))
            });
        }
        self.find(start)
            .is_some_and(|lifted| lifted.trace.is_some())
    }

    /// Returns the address that the trace's last call returns to.
    fn compile_one(&mut self, start: u64, coldest: u32, registers: &Registers) -> Option<u64> {
        self.find(start)?.heat = 0;
        let (jit, first) = (self.jit.as_mut()?, &self.blocks[&start].block);
        if !is_compilable(first) {
            return None;
        }
        let trace = Trace::grow(first, |address| {
            let next = self.blocks.get(&address)?;
            next.is_wanted(coldest).then_some((&*next.block, next.heat))
        });
        let (entry, return_address) = (jit.compile(&trace, registers)?, trace.return_address());
        for address in Vec::from_iter(trace.blocks().iter().map(|block| block.start())) {
            let member = self.blocks.get_mut(&address)?;
            member.heat = 0;
            for &page in &member.pages {
                self.dependents.entry(page).or_default().insert(start);
            }
        }
        self.find(start)?.trace = Some(entry);
        return_address
    }

    fn make_room(&mut self) {
        if let Some(jit) = self.jit.as_mut().filter(|jit| jit.is_full())
            && let Ok(empty) = Jit::new(jit.features())
        {
            *jit = empty;
            self.blocks.values_mut().for_each(|each| each.trace = None);
        }
    }

    /// Drops all that was made from pages that have changed.
    #[cold]
    pub fn invalidate(&mut self, memory: &mut Memory) {
        for page in memory.stale_code.drain(..) {
            for address in self.dependents.remove(&page).unwrap_or_default() {
                self.blocks.remove(&address);
                if let Some(jit) = &mut self.jit {
                    jit.forget(address);
                }
            }
        }
    }
}

impl Lifted {
    /// Counts a run that compiled code could have done, and returns the count.
    #[inline]
    pub fn warm(&mut self) -> u32 {
        self.heat += 1;
        self.heat
    }

    fn is_wanted(&self, coldest: u32) -> bool {
        self.trace.is_none() && self.heat >= coldest && is_compilable(&self.block)
    }
}
