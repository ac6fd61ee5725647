//! Lifted blocks by address, how hot they are, and the traces compiled from them.

use crate::Memory;
use chef_jit::{Entry, Features, Jit, Registers, Trace, is_compilable};
use chef_lift::{
    Block, Code, Escape, MAX_INSTRUCTION_BYTES, SlotSet, Terminator, flags_live_at, lift,
    lift_until,
};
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

struct Lifted {
    block: Rc<Block>,
    /// Its start, up to a place where paths can meet.
    prefix: Option<Rc<Block>>,
    /// The trace that starts with it.
    trace: Option<Entry>,
    /// Concrete runs in the interpreter since it last went into a trace.
    heat: u32,
    /// The pages that were read to lift it.
    pages: Box<[usize]>,
}

/// All that the run loop needs of a block. Compiled code crowds everything else out of the host's
/// caches, so each further pointer to follow would be a miss.
#[derive(Clone)]
#[repr(align(32))]
pub(crate) struct Recent {
    address: u64,
    pub reads: SlotSet,
    pub trace: Option<Entry>,
    pub block: Rc<Block>,
}

const RECENT_BLOCKS: usize = 1 << 14;

/// Neighbours stay neighbours.
#[inline(always)]
fn recent_index(address: u64) -> usize {
    (address / 4 + address / 4 / RECENT_BLOCKS as u64 * 1021) as usize % RECENT_BLOCKS
}

pub(crate) struct CodeCache {
    recent: Box<[Option<Recent>]>,
    blocks: FxHashMap<u64, Lifted>,
    /// For each page, the addresses of the blocks and traces that depend on it.
    dependents: FxHashMap<usize, FxHashSet<u64>>,
    pub jit: Option<Jit>,
    hot: u32,
}

struct Fetcher<'a> {
    memory: &'a mut Memory,
    pages: Vec<usize>,
}

impl<'a> Fetcher<'a> {
    fn new(memory: &'a mut Memory) -> Fetcher<'a> {
        Fetcher {
            memory,
            pages: Vec::new(),
        }
    }
}

pub(crate) fn are_flags_live(address: u64, memory: &mut Memory) -> bool {
    let mut fetcher = Fetcher::new(memory);
    flags_live_at(&mut fetcher, address) || fetcher.may_change()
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

/// Mapping more would not invalidate a block that runs off executable memory.
fn is_kept(block: &Block) -> bool {
    block.terminator != Terminator::Escape(Escape::Fetch)
}

impl CodeCache {
    pub fn new(tiering: Tiering, features: Features) -> io::Result<CodeCache> {
        let jit = (tiering != Tiering::InterpretOnly).then(|| Jit::new(features));
        Ok(CodeCache {
            blocks: FxHashMap::default(),
            recent: vec![None; RECENT_BLOCKS].into(),
            dependents: FxHashMap::default(),
            jit: jit.transpose()?,
            hot: if tiering == Tiering::Eager { 1 } else { HOT },
        })
    }

    #[inline]
    pub fn at(&mut self, address: u64, memory: &mut Memory) -> &Recent {
        let index = recent_index(address);
        if (self.recent[index].as_ref()).is_none_or(|recent| recent.address != address) {
            self.recent[index] = Some(self.look_up(address, memory));
        }
        self.recent[index].as_ref().expect("it is there now")
    }

    #[cold]
    fn look_up(&mut self, mut address: u64, memory: &mut Memory) -> Recent {
        let (block, trace) = match self.blocks.get(&address) {
            Some(lifted) => (lifted.block.clone(), lifted.trace),
            None => (self.lift(address, memory), None),
        };
        if !is_kept(&block) {
            // No look-up at this index asks for it.
            address ^= 4;
        }
        Recent {
            address,
            reads: block.reads,
            trace,
            block,
        }
    }

    fn lift(&mut self, address: u64, memory: &mut Memory) -> Rc<Block> {
        let mut fetcher = Fetcher::new(memory);
        let block = Rc::new(lift(&mut fetcher, address));
        debug_assert_eq!(chef_lift::verify(&block), Ok(()), "{block}");
        if is_kept(&block) {
            for &page in &fetcher.pages {
                self.dependents.entry(page).or_default().insert(address);
            }
            let lifted = Lifted {
                block: block.clone(),
                prefix: None,
                trace: None,
                heat: 0,
                pages: fetcher.pages.into(),
            };
            self.blocks.insert(address, lifted);
        }
        block
    }

    /// The block at `address`, cut short at `end`.
    pub fn until(&mut self, address: u64, end: u64, memory: &mut Memory) -> Rc<Block> {
        let whole = self.at(address, memory).block.clone();
        let Some(cut) = whole.markers[1..].iter().find(|it| it.address >= end) else {
            return whole;
        };
        let kept = self.blocks.get_mut(&address).map(|it| &mut it.prefix);
        if let Some(Some(prefix)) = &kept
            && prefix.end == cut.address
        {
            return prefix.clone();
        }
        let mut fetcher = Fetcher::new(memory);
        let prefix = Rc::new(lift_until(&mut fetcher, address, end));
        if let Some(kept) = kept {
            *kept = Some(prefix.clone());
            for &page in &fetcher.pages {
                self.dependents.entry(page).or_default().insert(address);
            }
        }
        prefix
    }

    /// Counts a run that compiled code could have done. Returns whether the block got a trace.
    #[inline]
    pub fn warm(&mut self, address: u64, registers: &Registers) -> bool {
        let is_hot = self.jit.is_some()
            && self.blocks.get_mut(&address).is_some_and(|lifted| {
                lifted.heat += 1;
                lifted.heat >= self.hot
            });
        is_hot && self.compile(address, registers)
    }

    /// Compiles a trace from a block, and those that its calls return to.
    #[cold]
    fn compile(&mut self, start: u64, registers: &Registers) -> bool {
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
        self.blocks[&start].trace.is_some()
    }

    /// Returns the address that the trace's last call returns to.
    fn compile_one(&mut self, start: u64, coldest: u32, registers: &Registers) -> Option<u64> {
        self.blocks.get_mut(&start)?.heat = 0;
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
        self.blocks.get_mut(&start)?.trace = Some(entry);
        self.recent[recent_index(start)] = None;
        return_address
    }

    fn make_room(&mut self) {
        if let Some(jit) = self.jit.as_mut().filter(|jit| jit.is_full())
            && let Ok(empty) = Jit::new(jit.features())
        {
            *jit = empty;
            self.recent.fill(None);
            self.blocks.values_mut().for_each(|each| each.trace = None);
        }
    }

    /// Drops all that was made from pages that have changed.
    #[cold]
    pub fn invalidate(&mut self, memory: &mut Memory) {
        for page in memory.stale_code.drain(..) {
            for address in self.dependents.remove(&page).unwrap_or_default() {
                self.blocks.remove(&address);
                self.recent[recent_index(address)] = None;
                if let Some(jit) = &mut self.jit {
                    jit.forget(address);
                }
            }
        }
    }
}

impl Lifted {
    fn is_wanted(&self, coldest: u32) -> bool {
        self.trace.is_none() && self.heat >= coldest && is_compilable(&self.block)
    }
}
