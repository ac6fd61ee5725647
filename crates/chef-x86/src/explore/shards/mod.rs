//! A search on a cluster. Each worker is a *shard*, a process on some node, and has a thread in the
//! driver that calls it once for each slice of time. All else goes as on one machine.

mod courier;
mod link;
mod messages;
mod node;

pub use node::serve;

use crate::cluster::Cluster;
use crate::interrupt::Interrupt;
use chef_engine::{Answer, Launch, Options, Question};
use messages::Told;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// What each shard takes of its node, unless `--max-memory` says otherwise.
pub const DEFAULT_MEMORY: usize = 2 << 30;

/// What the driver's threads share.
pub struct Shards {
    cluster: Arc<Cluster>,
    /// All with the driver's view of its files.
    launches: Vec<Launch>,
    options: Options,
    memory: usize,
    interrupt: Interrupt,
    /// The hashes of the blocks of files that Ray has.
    blocks: Mutex<HashMap<Question, String>>,
}

impl Shards {
    pub fn new(
        cluster: Arc<Cluster>,
        launches: Vec<Launch>,
        options: Options,
        memory: usize,
        interrupt: Interrupt,
    ) -> Shards {
        Shards {
            cluster,
            launches,
            options,
            memory,
            interrupt,
            blocks: Mutex::default(),
        }
    }

    /// A guest sees the driver's files, wherever it runs.
    fn answer(&self, question: Question) -> (Question, Told) {
        let told = match self.launches[0].host.ask(question.clone()) {
            Answer::Block(block) => {
                let mut blocks = self.blocks.lock().unwrap_or_else(PoisonError::into_inner);
                let hash = blocks.entry(question.clone());
                Told::Object(hash.or_insert_with(|| self.cluster.put(&block)).clone())
            }
            answer => Told::Answer(answer),
        };
        (question, told)
    }
}
