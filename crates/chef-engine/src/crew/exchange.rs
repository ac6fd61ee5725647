//! Where the parcels of one build wait, and how its workers know that none is left.

use super::heritage::Heritage;
use super::spill::{Block, Spill};
use crate::Error;
use crate::backlog::Share;
use crate::hl_tree::lock;
use crate::parcel::Parcel;
use crossbeam_deque::{Injector, Steal, Stealer, Worker as Deque};
use crossbeam_utils::CachePadded;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

pub(super) struct Exchange {
    /// By worker.
    pub stalls: Vec<CachePadded<Stall>>,
    /// The best of what explorers have left behind, by dying or by starting afresh.
    pub bequests: Injector<Parcel>,
    /// In an outpost, the parcels that have led its worker elsewhere. They go back to the envoy.
    pub misfits: Option<Injector<Parcel>>,
    spill: Mutex<Spill>,
    pub heritage: Mutex<Heritage>,
    /// How many workers have nothing to do.
    pub idle: CachePadded<AtomicUsize>,
    /// The tickets in all the parcels here, and in those that are being unpacked.
    tickets: AtomicU64,
    /// Those tickets, and one for each worker that holds any other. Whatever moves is added in its
    /// new place before it is taken from the old, so zero is the end.
    open: AtomicU64,
}

pub(super) struct Stall {
    /// Until its worker comes for it.
    deque: Mutex<Option<Deque<Parcel>>>,
    pub stock: Stealer<Parcel>,
    /// Stolen parcels that led the thief elsewhere. A worker in another process has its stock here.
    pub returns: Injector<Parcel>,
    /// Its worker's recent tests for a unit of work, as the bits of an `f64`.
    recent_yield: AtomicU64,
    /// Its worker is gone, so the returns are anyone's.
    pub is_closed: AtomicBool,
}

impl Stall {
    fn new() -> Stall {
        let deque = Deque::new_fifo();
        Stall {
            stock: deque.stealer(),
            deque: Mutex::new(Some(deque)),
            returns: Injector::new(),
            recent_yield: AtomicU64::new(0),
            is_closed: AtomicBool::new(false),
        }
    }

    pub fn take_deque(&self) -> Deque<Parcel> {
        lock(&self.deque)
            .take()
            .expect("one worker has each number")
    }

    pub fn recent_yield(&self) -> f64 {
        f64::from_bits(self.recent_yield.load(Relaxed))
    }

    pub fn set_recent_yield(&self, recent_yield: f64) {
        self.recent_yield.store(recent_yield.to_bits(), Relaxed);
    }
}

/// Tries again for as long as it loses a race.
pub(super) fn steal(attempt: impl Fn() -> Steal<Parcel>) -> Option<Parcel> {
    let mut attempts = std::iter::repeat_with(attempt);
    attempts.find(|steal| !steal.is_retry())?.success()
}

pub(super) fn drain(queue: &Injector<Parcel>) -> impl Iterator<Item = Parcel> {
    std::iter::from_fn(|| steal(|| queue.steal()))
}

impl Exchange {
    /// The first worker holds the roots from the outset.
    pub fn new(jobs: usize, spill_folder: PathBuf) -> Exchange {
        Exchange {
            stalls: (0..jobs).map(|_| CachePadded::new(Stall::new())).collect(),
            bequests: Injector::new(),
            misfits: None,
            heritage: Mutex::new(Heritage::new(&spill_folder)),
            spill: Mutex::new(Spill::new(spill_folder)),
            idle: CachePadded::default(),
            tickets: AtomicU64::new(0),
            open: AtomicU64::new(1),
        }
    }

    pub fn tickets(&self) -> u64 {
        self.tickets.load(SeqCst)
    }

    pub fn is_over(&self) -> bool {
        self.open.load(SeqCst) == 0
    }

    /// Whether it would be over but for one [`Exchange::hold`].
    pub fn has_one_holder_alone(&self) -> bool {
        self.open.load(SeqCst) == 1
    }

    pub fn has_spill(&self) -> bool {
        lock(&self.spill).bytes() > 0
    }

    /// Keeps a worker's own flag in step with the count.
    pub fn set_idle(&self, flag: &mut bool, is_idle: bool) {
        match (std::mem::replace(flag, is_idle), is_idle) {
            (false, true) => _ = self.idle.fetch_add(1, Relaxed),
            (true, false) => _ = self.idle.fetch_sub(1, Relaxed),
            _ => {}
        }
    }

    /// Comes before parcels are put anywhere here.
    pub fn count_in(&self, tickets: u64) {
        self.open.fetch_add(tickets, SeqCst);
        self.tickets.fetch_add(tickets, SeqCst);
    }

    /// Comes once a parcel is unpacked or written off.
    pub fn count_out(&self, tickets: u64) {
        self.tickets.fetch_sub(tickets, SeqCst);
        self.open.fetch_sub(tickets, SeqCst);
    }

    pub fn hold(&self) {
        self.open.fetch_add(1, SeqCst);
    }

    pub fn release(&self) {
        self.open.fetch_sub(1, SeqCst);
    }

    pub fn bequeath(&self, parcel: Parcel) {
        self.count_in(parcel.tickets());
        self.bequests.push(parcel);
    }

    pub fn spill(&self, block: Block) {
        if block.tickets > 0 {
            self.count_in(block.tickets);
            lock(&self.spill).push(block);
        }
    }

    pub fn unspill(&self) -> Result<Option<Parcel>, Error> {
        lock(&self.spill).pop().map_err(Error::Spill)
    }

    pub fn inherit(&self, is_choice: bool) -> Result<Option<Parcel>, Error> {
        lock(&self.heritage).pop(is_choice).map_err(Error::Spill)
    }

    /// Copies all but the stocks of live workers, while nobody takes any. Returns what is left of
    /// `room`, or `None` if they do not fit or cannot be read.
    pub fn copy_to(&self, share: &mut Share, room: usize) -> Option<usize> {
        let (spill, heritage) = (lock(&self.spill), lock(&self.heritage));
        let bytes = spill.bytes() + heritage.choice.bytes() + heritage.rest.bytes();
        let room = room.checked_sub(bytes)?;
        heritage.choice.copy_to(&mut share.choice).ok()?;
        heritage.rest.copy_to(&mut share.rest).ok()?;
        spill.copy_to(&mut share.rest).ok()?;

        let closed = self.stalls.iter().filter(|it| it.is_closed.load(Relaxed));
        for stall in closed {
            std::iter::from_fn(|| steal(|| stall.stock.steal()))
                .for_each(|it| stall.returns.push(it));
        }
        let mut bytes = 0;
        for queue in (self.stalls.iter().map(|stall| &stall.returns)).chain([&self.bequests]) {
            for parcel in Vec::from_iter(drain(queue)) {
                bytes += share.choice.push(&parcel);
                queue.push(parcel);
            }
        }
        room.checked_sub(bytes)
    }
}
