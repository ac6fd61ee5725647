//! One call of a shard. Both ends are of one version, so these have no format of their own.

use chef_engine::{Answer, Dispatch, Launch, Options, Order, Question, Sighting};
use serde::{Deserialize, Serialize};
use std::time::Duration;

#[derive(Serialize, Deserialize)]
pub struct Request {
    /// In the first.
    pub start: Option<Start>,
    pub answers: Vec<(Question, Told)>,
    pub order: Order,
    /// How many paths it may finish in all its life.
    pub most_paths: u64,
    /// The longest that it may take to report.
    pub slice: Duration,
    pub is_last: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub launches: Vec<Launch>,
    pub options: Options,
    pub max_memory: usize,
    /// How many shards the search has.
    pub seats: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Told {
    Answer(Answer),
    /// A block of a file, by the hash under which the node's cache has it.
    Object(String),
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub state: State,
    /// What its guest waits to learn.
    pub question: Option<Question>,
    pub sightings: Vec<Sighting>,
    pub dispatch: Dispatch,
    /// Those that it has finished.
    pub paths: u64,
    pub peak_resident_bytes: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Booting,
    Working,
    /// After the last request, with all its pending work.
    Left,
    OutOfMemory,
}
