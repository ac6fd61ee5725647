//! Lifted blocks by address, how hot they are, and the regions compiled from them.

use crate::{ADDRESS_LIMIT, Memory};
use chef_jit::{Jit, Region, Reservation, is_compilable};
use chef_lift::{Block, Code, Escape, MAX_INSTRUCTION_BYTES, Terminator, lift};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io;
use std::rc::Rc;

/// Compiling a block costs about as much as interpreting it this often.
const HOT: u32 = 1500;
/// A successor joins a region if it ran at least once for this many runs of the region's entry.
const COLDEST_SHARE: u32 = 8;
const REGION_INSTRUCTIONS: usize = 96;

/// When code is compiled. It changes only speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tiering {
    InterpretOnly,
    WhenHot,
    /// Before its first run, to test the compiler.
    Eager,
}

struct Entry {
    block: Rc<Block>,
    /// The pages that were read to lift it.
    pages: Vec<usize>,
    /// Concrete runs in the interpreter since it last went into a region.
    heat: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct BlockId(usize);

pub(crate) struct CodeCache {
    /// For each guest address, one more than the index of its entry.
    index: Reservation<u32>,
    entries: Vec<Entry>,
    free: Vec<usize>,
    /// For each page, the addresses of the blocks and regions that depend on it.
    dependents: FxHashMap<usize, FxHashSet<u64>>,
    pub jit: Option<Jit>,
    tiering: Tiering,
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

#[inline]
fn find(index: &[u32], address: u64) -> Option<BlockId> {
    Some(BlockId(
        index.get(address as usize)?.checked_sub(1)? as usize
    ))
}

impl CodeCache {
    pub fn new(tiering: Tiering) -> io::Result<CodeCache> {
        Ok(CodeCache {
            index: Reservation::sparse(ADDRESS_LIMIT as usize)?,
            entries: Vec::new(),
            free: Vec::new(),
            dependents: FxHashMap::default(),
            jit: (tiering != Tiering::InterpretOnly)
                .then(Jit::new)
                .transpose()?,
            tiering,
        })
    }

    /// A block that runs off executable memory has no id: mapping more would not invalidate it.
    #[inline]
    pub fn block_at(&mut self, address: u64, memory: &mut Memory) -> (Rc<Block>, Option<BlockId>) {
        match find(&self.index, address) {
            Some(id) => (self.entries[id.0].block.clone(), Some(id)),
            None => self.lift(address, memory),
        }
    }

    #[cold]
    fn lift(&mut self, address: u64, memory: &mut Memory) -> (Rc<Block>, Option<BlockId>) {
        let mut fetcher = Fetcher {
            memory,
            pages: Vec::new(),
        };
        let block = Rc::new(lift(&mut fetcher, address));
        debug_assert_eq!(chef_lift::verify(&block), Ok(()), "{block}");
        if block.terminator == Terminator::Escape(Escape::Fetch) {
            return (block, None);
        }
        for &page in &fetcher.pages {
            self.dependents.entry(page).or_default().insert(address);
        }
        let entry = Entry {
            block: block.clone(),
            pages: fetcher.pages,
            heat: 0,
        };
        let id = self.free.pop().unwrap_or(self.entries.len());
        match self.entries.get_mut(id) {
            Some(vacant) => *vacant = entry,
            None => self.entries.push(entry),
        }
        self.index[address as usize] = id as u32 + 1;
        (block, Some(BlockId(id)))
    }

    /// Counts a run that compiled code could have done. Returns whether the block got a region.
    #[inline]
    pub fn warm(&mut self, id: BlockId) -> bool {
        let heat = &mut self.entries[id.0].heat;
        *heat += 1;
        (*heat >= HOT || self.tiering == Tiering::Eager) && self.compile(id)
    }

    #[cold]
    fn compile(&mut self, id: BlockId) -> bool {
        let root = &self.entries[id.0];
        let (start, coldest) = (root.block.start(), root.heat / COLDEST_SHARE);
        let mut members = vec![id];
        let mut compiled = false;
        if let Some(jit) = &mut self.jit
            && is_compilable(&root.block)
        {
            let region = Region::grow(&root.block, REGION_INSTRUCTIONS, |address| {
                let entry = &self.entries[find(&self.index, address)?.0];
                let wanted = entry.heat >= coldest && !jit.has_region(address);
                (wanted && is_compilable(&entry.block)).then_some((&*entry.block, entry.heat))
            });
            members = region
                .blocks()
                .filter_map(|block| find(&self.index, block.start()))
                .collect();
            compiled = jit.compile(&region).is_ok();
        }
        for member in members {
            self.entries[member.0].heat = 0;
            for &page in &self.entries[member.0].pages {
                self.dependents.entry(page).or_default().insert(start);
            }
        }
        compiled
    }

    /// Drops all that was made from pages that have changed.
    #[cold]
    pub fn invalidate(&mut self, memory: &mut Memory) {
        for page in memory.stale_code.drain(..) {
            for address in self.dependents.remove(&page).unwrap_or_default() {
                if let Some(id) = find(&self.index, address) {
                    self.index[address as usize] = 0;
                    self.free.push(id.0);
                }
                if let Some(jit) = &mut self.jit {
                    jit.forget(address);
                }
            }
        }
    }
}
