//! How traces reach each other: direct jumps are patched, and indirect ones go through a cache.

use rustc_hash::FxHashMap;

pub(crate) const CACHE_BITS: u32 = 14;
pub(crate) const CACHE_FACTOR: u32 = 0x9e37_79b1;
pub(crate) const JUMP_BYTES: u32 = 5;

/// A direct jump, branch or call to a guest address.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub target: u64,
    /// The position after the instruction, which ends in its displacement.
    pub end: u32,
    /// Where it goes while the target has no trace.
    pub stub: u32,
    /// Whether it is a jump that the target's trace was written over.
    pub is_overwritten: bool,
}

#[derive(Default)]
struct Target {
    entry: Option<u32>,
    links: Vec<Link>,
    /// The targets and ends of the links in its own trace.
    outgoing: Vec<(u64, u32)>,
}

pub(crate) struct Links {
    targets: FxHashMap<u64, Target>,
    /// Pairs of a guest and a host address.
    cache: Box<[[u64; 2]]>,
    /// The host address of the code buffer.
    code: u64,
}

fn cache_index(address: u64) -> usize {
    ((address as u32).wrapping_mul(CACHE_FACTOR) >> (32 - CACHE_BITS)) as usize
}

/// Holds an address that is never looked for at this index.
fn vacancy(index: usize) -> [u64; 2] {
    [u64::from(index == cache_index(0)), 0]
}

fn aim(code: &mut [u8], link: &Link, position: u32) {
    let displacement = position.wrapping_sub(link.end).to_le_bytes();
    code[link.end as usize - 4..][..4].copy_from_slice(&displacement);
}

impl Links {
    pub fn new(code: &[u8]) -> Links {
        Links {
            targets: FxHashMap::default(),
            cache: (0..1 << CACHE_BITS).map(vacancy).collect(),
            code: code.as_ptr() as u64,
        }
    }

    pub fn cache_address(&self) -> usize {
        self.cache.as_ptr() as usize
    }

    /// Returns whether the address has a trace.
    pub fn cache(&mut self, address: u64) -> bool {
        let entry = self.targets.get(&address).and_then(|target| target.entry);
        if let Some(entry) = entry {
            self.cache[cache_index(address)] = [address, self.code + u64::from(entry)];
        }
        entry.is_some()
    }

    fn add(&mut self, code: &mut [u8], link: Link) {
        let target = self.targets.entry(link.target).or_default();
        if let Some(entry) = target.entry {
            aim(code, &link, entry);
        }
        target.links.push(link);
    }

    /// Gives `address` the trace at `entry`, which has these links of its own.
    pub fn connect(&mut self, code: &mut [u8], address: u64, entry: u32, own: &[Link]) {
        let target = self.targets.entry(address).or_default();
        target.entry = Some(entry);
        for link in &mut target.links {
            link.is_overwritten = link.end == entry + JUMP_BYTES;
            if !link.is_overwritten {
                aim(code, link, entry);
            }
        }
        target.outgoing = own.iter().map(|link| (link.target, link.end)).collect();
        own.iter().for_each(|&link| self.add(code, link));
    }

    pub fn disconnect(&mut self, code: &mut [u8], address: u64) {
        let Some(target) = self.targets.get_mut(&address) else {
            return;
        };
        target.entry = None;
        for link in &mut target.links {
            if std::mem::take(&mut link.is_overwritten) {
                code[(link.end - JUMP_BYTES) as usize] = 0xe9;
            }
            aim(code, link, link.stub);
        }
        for (reached, end) in std::mem::take(&mut target.outgoing) {
            let links = &mut self.targets.entry(reached).or_default().links;
            links.retain(|link| link.end != end);
        }
        self.cache[cache_index(address)] = vacancy(cache_index(address));
    }
}
