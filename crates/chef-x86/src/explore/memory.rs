//! Watches resident memory, and holds it under `--max-memory` by dropping checkpoints.

use chef_engine::Worker;

/// What a worker may need for each build that it runs, before any checkpoint.
const WORKER_BYTES: usize = 512 << 20;
const HOST_PAGE_BYTES: usize = 4096;

/// One for each core, as far as the limit has room.
pub fn default_jobs(limit: usize, builds: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (limit / builds / WORKER_BYTES).clamp(1, cores)
}

/// One for each core, as far as this machine has `bytes` for each.
pub fn processes_that_fit(bytes: usize) -> usize {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    (default_limit() / bytes).clamp(1, cores)
}

/// How many workers there is room for, if each takes what the only one has taken so far.
pub fn most_workers(limit: usize) -> usize {
    (first_cut(limit) / resident_bytes().max(1)).max(1)
}

fn first_cut(limit: usize) -> usize {
    limit / 10 * 7
}

/// One worker's part in holding the limit.
pub struct MemoryLimit {
    limit: usize,
    checkpoint_bytes: usize,
    /// The resident size at which checkpoints are next halved.
    next_cut: usize,
}

impl MemoryLimit {
    pub fn new(limit: usize, checkpoint_bytes: usize, jobs: usize) -> MemoryLimit {
        // Tables that double and Z3 grow in leaps, which need room to land in.
        let room = limit.saturating_sub(resident_bytes());
        MemoryLimit {
            limit,
            checkpoint_bytes: checkpoint_bytes.min(room / 4 / jobs),
            next_cut: first_cut(limit),
        }
    }

    /// False if memory is over the limit even with no checkpoint left.
    pub fn hold(&mut self, worker: &mut Worker) -> bool {
        worker.set_checkpoint_bytes(self.checkpoint_bytes);
        let mut resident = resident_bytes();
        while resident > self.next_cut {
            if self.checkpoint_bytes == 0 {
                return resident <= self.limit;
            }
            self.checkpoint_bytes /= 2;
            worker.set_checkpoint_bytes(self.checkpoint_bytes);
            return_free_memory();
            resident = resident_bytes();
            // Freed memory may stay resident for reuse, so only new growth calls for another cut.
            let after_growth = resident + self.limit / 50;
            self.next_cut = after_growth.max(self.next_cut).min(self.limit);
        }
        true
    }
}

/// For growth within one path, which [`MemoryLimit::hold`] cannot see.
pub fn is_far_past(limit: usize) -> bool {
    resident_bytes() > limit.saturating_add(limit / 10)
}

/// Too far to let the workers stop by themselves.
pub fn is_out_of_hand(limit: usize) -> bool {
    resident_bytes() > limit.saturating_add(limit / 7)
}

pub fn resident_bytes() -> usize {
    // It is read hundreds of times a second, and takes the kernel far less than `status` does.
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = sizes.split(' ').nth(1).and_then(|pages| pages.parse().ok());
    pages.unwrap_or(0) * HOST_PAGE_BYTES
}

pub fn peak_resident_bytes() -> usize {
    bytes_in("/proc/self/status", "VmHWM:").unwrap_or(0)
}

/// Three quarters of what the machine, or the container, has to spare.
pub fn default_limit() -> usize {
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok();
    let container = container.and_then(|text| text.trim().parse().ok());
    let limits = [container, bytes_in("/proc/meminfo", "MemAvailable:")];
    limits.into_iter().flatten().min().unwrap_or(usize::MAX) / 4 * 3
}

fn bytes_in(file: &str, key: &str) -> Option<usize> {
    let status = std::fs::read_to_string(file).ok()?;
    let kilobytes = status.split_once(key)?.1.split_whitespace().next()?;
    Some(kilobytes.parse::<usize>().ok()? << 10)
}

fn return_free_memory() {
    // SAFETY: `mi_collect` has no preconditions.
    unsafe { libmimalloc_sys::mi_collect(true) };
    // Z3 uses the C library's allocator.
    #[cfg(target_env = "gnu")]
    // SAFETY: `malloc_trim` has no preconditions, and takes the allocator's locks.
    unsafe {
        libc::malloc_trim(0);
    }
}
