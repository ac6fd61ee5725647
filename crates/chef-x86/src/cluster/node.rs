//! `chef-x86 node`: what a cluster's driver has this executable do on a node.

use crate::status::Status;
use anyhow::Result;
use nix::sys::prctl;
use nix::sys::signal::Signal;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    #[arg(value_enum)]
    job: Job,
    /// The part of the node's cache that is for clusters
    cache: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Job {
    Shard,
    Cell,
}

/// The files that a driver has sent, and what is made of them.
#[derive(Clone)]
pub struct NodeCache(pub PathBuf);

impl NodeCache {
    pub fn object(&self, sha256: &str) -> PathBuf {
        self.0.join("objects").join(sha256)
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    // Ray ends a task by killing the Python process that has started this one.
    prctl::set_pdeathsig(Signal::SIGTERM)?;
    let cache = NodeCache(arguments.cache.clone());
    match arguments.job {
        Job::Shard => crate::explore::shards::serve(cache).map(|()| Status::Clean),
        Job::Cell => crate::bench::remote::serve(&cache),
    }
}
