//! The driver's calls to the shards of one seat, one shard after the other.

use super::Shards;
use super::messages::{Report, Request, Start, State, Told};
use crate::cluster::{Reply, Work};
use crate::status::EngineFailure;
use crate::terminal;
use anyhow::Result;
use chef_engine::{Dispatch, Options, Order, Question};
use std::time::Duration;

const SHORTEST_SLICE: Duration = Duration::from_millis(250);
/// Slices grow with the number of shards, so that busy ones make no more calls than the driver can take.
const SLICE_FOR_EACH_SHARD: Duration = Duration::from_millis(4);

pub struct Link<'a> {
    shards: &'a Shards,
    seat: usize,
    seats: usize,
    /// How many shards it has started.
    lives: u64,
    /// `None` until a shard has reported.
    pub state: Option<State>,
    question: Option<Question>,
    /// Those that this shard has finished, and may.
    pub paths: u64,
    pub most_paths: u64,
}

pub enum Called {
    /// With how many more paths have finished.
    Reported(Box<Dispatch>, u64),
    Lost(String),
    Abandoned,
}

impl Link<'_> {
    pub fn new(shards: &Shards, seat: usize, seats: usize) -> Link<'_> {
        Link {
            shards,
            seat,
            seats,
            lives: 0,
            state: None,
            question: None,
            paths: 0,
            most_paths: 0,
        }
    }

    pub fn is_working(&self) -> bool {
        self.state == Some(State::Working)
    }

    /// Starts a shard if there is none.
    pub fn call(
        &mut self,
        order: Order,
        is_last: bool,
        may_wait: impl FnMut() -> bool,
    ) -> Result<Called> {
        let (shards, view) = (self.shards, &self.shards.launches[0].host);
        let (start, questions) = match self.state {
            // What other guests have asked, this one will.
            None => (Some(self.start()), view.questions()),
            Some(_) => (None, Vec::from_iter(self.question.take())),
        };
        let answers = Vec::from_iter(questions.into_iter().map(|it| shards.answer(it)));
        let needs = Vec::from_iter(answers.iter().filter_map(|(_, told)| match told {
            Told::Object(hash) => Some(hash.clone()),
            Told::Answer(_) => None,
        }));
        let request = postcard::to_stdvec(&Request {
            start,
            answers,
            order,
            most_paths: self.most_paths,
            slice: SHORTEST_SLICE.max(SLICE_FOR_EACH_SHARD * self.seats as u32),
            is_last,
        })?;
        let work = Work::Shard {
            number: self.seat,
            is_working: self.is_working(),
        };
        let report = match (shards.cluster).ask(work, &needs, &request, may_wait)? {
            Reply::Done(report) => report,
            Reply::Failed { node, cause } => return Ok(self.lose(&node, cause)),
            Reply::Abandoned => return Ok(Called::Abandoned),
        };
        let report: Report = postcard::from_bytes(&report).map_err(|_| {
            EngineFailure("a node's engine is another build than the driver's".into())
        })?;
        (report.sightings.into_iter()).for_each(|sighting| view.note(sighting));
        shards.cluster.count(|usage| {
            usage.holding_bytes += report.dispatch.holding_bytes() as u64;
            usage.peak_rss_mb = usage.peak_rss_mb.max(report.peak_resident_bytes >> 20);
        });
        (self.state, self.question) = (Some(report.state), report.question);
        let finished = report.paths - std::mem::replace(&mut self.paths, report.paths);
        Ok(Called::Reported(Box::new(report.dispatch), finished))
    }

    fn start(&mut self) -> Start {
        // Each has a seed of its own, so that they search apart.
        let offset = (self.seat as u64) << 48 | self.lives << 40;
        (self.lives, self.paths, self.most_paths) = (self.lives + 1, 0, 0);
        Start {
            launches: self.shards.launches.clone(),
            options: Options {
                seed: self.shards.options.seed.wrapping_add(offset),
                ..self.shards.options.clone()
            },
            max_memory: self.shards.memory,
            seats: self.seats,
        }
    }

    fn lose(&mut self, node: &str, cause: String) -> Called {
        self.state = None;
        let place = match node {
            "" => String::new(),
            node => format!(" on node {node}"),
        };
        terminal::note(&format!(
            "note: a worker{place} has failed, and its work is pending again: {cause}"
        ));
        Called::Lost(cause)
    }
}
