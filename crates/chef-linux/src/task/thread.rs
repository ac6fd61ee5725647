//! The guest's threads, and what each is waiting for.

use std::collections::VecDeque;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::rc::Rc;

use chef_vm::Cpu;

use super::delivery::{AlternateStack, InterruptedContext};
use super::signal::{Pending, SignalSet};
use crate::clock::Nanos;
use crate::outcome::{Outcome, Stop};
use crate::process::PROCESS_ID;
use crate::shared::Shared;

pub const MAX_THREADS: usize = 1024;
pub const MAX_THREAD_NAME: usize = 15;

#[derive(Clone, Default)]
pub struct Thread {
    pub id: i32,
    pub name: Vec<u8>,
    /// The registers of a thread that is not in the machine.
    pub parked: Option<Rc<Cpu>>,
    /// Set from when a system call first has to wait until it returns.
    pub wait: Option<Wait>,
    pub asleep: bool,
    pub blocked: SignalSet,
    pub pending: Pending,
    pub alternate_stack: AlternateStack,
    /// What the running signal handlers have interrupted, oldest first.
    pub interrupted: Vec<Rc<InterruptedContext>>,
    /// Guest addresses that the thread has registered, or zero.
    pub clear_id_at: u64,
    pub robust_list: u64,
    pub restartable_sequence: u64,
}

/// Why a system call cannot finish yet. A woken thread makes the call again, and finds this.
#[derive(Clone, Copy)]
pub struct Wait {
    pub until: Until,
    pub deadline: Option<Nanos>,
    /// The bytes moved so far, which an interrupted call returns.
    pub progress: usize,
    /// Whether `SA_RESTART` applies.
    pub restartable: bool,
    /// Replaces the thread's signal mask during the wait.
    pub blocked: Option<SignalSet>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Until {
    /// Only the deadline or a signal handler ends the wait.
    Interrupted,
    /// Something happens to any descriptor.
    Io,
    /// One of these signals is pending.
    Signal(SignalSet),
    /// The futex is woken. `turn` orders its waiters.
    Futex { address: u64, bits: u32, turn: u64 },
    /// The futex has been woken.
    Woken,
}

impl Wait {
    pub fn new(until: Until, deadline: Option<Nanos>) -> Self {
        Self {
            until,
            deadline,
            progress: 0,
            restartable: false,
            blocked: None,
        }
    }

    /// The wait of a blocking read or write.
    pub fn for_transfer<T>(progress: usize) -> Outcome<T> {
        Err(Stop::Wait(Self {
            progress,
            restartable: true,
            ..Self::new(Until::Io, None)
        }))
    }
}

impl Thread {
    pub fn blocked_now(&self) -> SignalSet {
        self.wait
            .and_then(|wait| wait.blocked)
            .unwrap_or(self.blocked)
    }
}

#[derive(Clone)]
pub struct Threads {
    /// In the order of their turns. The first is in the machine, unless it has just exited.
    queue: VecDeque<Shared<Thread>>,
    last_id: i32,
}

impl Threads {
    pub fn new(program: &Path) -> Self {
        let name = program.file_name().unwrap_or_default().as_bytes();
        let main = Thread {
            id: PROCESS_ID,
            name: name[..name.len().min(MAX_THREAD_NAME)].to_vec(),
            ..Thread::default()
        };
        Self {
            queue: [Shared::new(main)].into(),
            last_id: PROCESS_ID,
        }
    }

    pub fn count(&self) -> usize {
        self.queue.len()
    }

    pub fn current(&self) -> &Thread {
        &self.queue[0]
    }

    pub fn current_mut(&mut self) -> &mut Thread {
        &mut self.queue[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Thread> {
        self.queue.iter().map(|thread| &**thread)
    }

    pub fn find(&self, id: i32) -> Option<&Thread> {
        self.iter().find(|thread| thread.id == id)
    }

    /// Changes the chosen threads, and leaves the others shared with clones.
    pub fn update(&mut self, chosen: impl Fn(&Thread) -> bool, change: impl Fn(&mut Thread)) {
        for thread in self.queue.iter_mut().filter(|thread| chosen(thread)) {
            change(thread);
        }
    }

    pub fn wake(&mut self, chosen: impl Fn(&Thread) -> bool) {
        self.update(
            |thread| thread.asleep && chosen(thread),
            |thread| thread.asleep = false,
        );
    }

    /// The id for one more thread, if there can be one.
    pub fn next_id(&self) -> Option<i32> {
        self.last_id
            .checked_add(1)
            .filter(|_| self.count() < MAX_THREADS)
    }

    pub fn add(&mut self, thread: Thread) {
        self.last_id = thread.id;
        self.queue.push_back(Shared::new(thread));
    }

    /// Removes the current thread, which must not be the only one.
    pub fn remove_current(&mut self) {
        self.queue.pop_front();
    }

    /// Sends the first `count` threads to the back of the queue.
    pub fn rotate(&mut self, count: usize) {
        self.queue.rotate_left(count);
    }
}
