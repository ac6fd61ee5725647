//! The `cluster` part of `summary.json`: what has travelled, and what that cost the driver.

use crate::terminal::counted;
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

#[derive(Clone, Default, Serialize)]
pub struct Usage {
    /// By name.
    pub nodes: BTreeMap<String, NodeUsage>,
    /// The sizes of the requests and the replies, without the files.
    pub sent_bytes: u64,
    pub received_bytes: u64,
    /// The part of the replies that is copies of pending work.
    pub holding_bytes: u64,
    /// Of the largest worker.
    pub peak_rss_mb: usize,
    /// Processor time since the search began.
    pub driver_s: f64,
    pub bridge_s: f64,
}

#[derive(Clone, Default, Serialize)]
pub struct NodeUsage {
    pub calls: u64,
    /// Of the files that its cache lacked.
    pub fetched_bytes: u64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let fetched: u64 = self.nodes.values().map(|node| node.fetched_bytes).sum();
        let nodes = counted(self.nodes.len() as u64, "node");
        let megabytes = fetched as f64 / 1e6;
        write!(
            f,
            "Ran on {nodes} of a Ray cluster, with {megabytes:.1} MB of files sent."
        )
    }
}

/// Of all its threads so far.
pub fn processor_time(process: u32) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec::default());
    // SAFETY: each call writes only to the variable that it is given.
    unsafe {
        if libc::clock_getcpuclockid(process as libc::pid_t, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
