//! The tests that share a kind, a type and a location, and the input that shows them best.

use crate::explore::confirm::Verdict;
use crate::explore::confirm::plainness::{size, weight};
use crate::run_folder::{Inputs, Kind, Outcome, Record};
use std::collections::VecDeque;

/// After this many divergences, the rest of a group stays unconfirmed, and takes no memory.
const MOST_DIVERGENCES: u64 = 1000;

pub struct Group {
    /// The first stands for the group. The others are kept only while it is unsettled.
    pub(super) candidates: VecDeque<Record>,
    /// The earliest of the shortest tests that have the first's name, if it is shorter than that.
    shorter: Option<Record>,
    pub tests: u64,
    pub standing: Standing,
    pub(super) divergences: u64,
    pub(super) is_announced: bool,
    /// What came of the first test, and of the shorter one. The better of the two depends only on
    /// the group's tests, and not on when they came.
    examples: [Option<Example>; 2],
    /// The ids of the tests that have been shrunk.
    pub(super) shrunk: Vec<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Unsettled,
    Confirmed,
    /// The attempt to confirm it came to nothing.
    Unconfirmed,
    /// The run confirms nothing.
    Unchecked,
}

/// An input that shows a finding, and what is known of how it fails.
#[derive(Clone)]
pub struct Example {
    pub inputs: Inputs,
    pub outcome: Outcome,
    /// As the guest's language prints it.
    pub traceback: Option<String>,
    /// A line for each of the innermost frames, from the inside out.
    pub frames: Vec<String>,
    /// For a test of a function: the call, as source.
    pub call: Option<String>,
    /// Whether shrinking has come to its end, and no step improves it.
    pub is_shrunk: bool,
}

impl Example {
    pub fn of(test: &Record) -> Example {
        Example {
            inputs: test.inputs.clone(),
            outcome: test.outcome.clone(),
            traceback: None,
            frames: test.outcome.backtrace.clone(),
            call: None,
            is_shrunk: false,
        }
    }
}

impl Group {
    pub(super) fn new(standing: Standing) -> Group {
        Group {
            candidates: VecDeque::new(),
            shorter: None,
            tests: 0,
            standing,
            divergences: 0,
            is_announced: false,
            examples: [None, None],
            shrunk: Vec::new(),
        }
    }

    pub fn first(&self) -> &Record {
        &self.candidates[0]
    }

    /// The best that has held, or else the shortest test.
    pub fn example(&self) -> Example {
        let held = self.examples.iter().flatten();
        let best = held.min_by_key(|example| weight(&example.inputs)).cloned();
        best.unwrap_or_else(|| Example::of(self.shorter.as_ref().unwrap_or(self.first())))
    }

    /// A hang is left alone: each run that still showed it would take all of its budget.
    pub fn may_shrink(&self) -> bool {
        self.standing == Standing::Confirmed && !self.is_hang()
    }

    pub(super) fn is_unsettled(&self) -> bool {
        self.standing == Standing::Unsettled && self.tests > 0
    }

    pub(super) fn is_hang(&self) -> bool {
        self.first().outcome.kind == Kind::Hang
    }

    pub(super) fn add(&mut self, record: Record) {
        self.tests += 1;
        if self.tests > 1 && self.is_shortest(&record) {
            self.shorter = Some(record.clone());
        }
        let has_room = self.divergences + self.candidates.len() as u64 <= MOST_DIVERGENCES;
        if self.tests == 1 || self.is_unsettled() && has_room {
            self.candidates.push_back(record);
        }
    }

    fn is_shortest(&self, record: &Record) -> bool {
        let shortest = self.shorter.as_ref().unwrap_or(self.first());
        record.test == shortest.test && size(&record.inputs) < size(&shortest.inputs)
    }

    /// Takes the verdict on the first test. If that has diverged, it is returned with the outcome.
    pub(super) fn settle(
        &mut self,
        verdict: Verdict,
        example: Option<Example>,
    ) -> Option<(Record, Outcome)> {
        let mut diverged = None;
        self.examples[0] = example;
        self.standing = match verdict {
            Verdict::Confirmed => Standing::Confirmed,
            Verdict::Inconclusive => Standing::Unconfirmed,
            Verdict::Diverged(unpatched) => {
                diverged = self.candidates.pop_front().map(|test| (test, unpatched));
                (self.tests, self.divergences) = (self.tests - 1, self.divergences + 1);
                self.shorter = None;
                for at in 1..self.candidates.len() {
                    if self.is_shortest(&self.candidates[at]) {
                        self.shorter = Some(self.candidates[at].clone());
                    }
                }
                if self.divergences < MOST_DIVERGENCES {
                    return diverged;
                }
                Standing::Unconfirmed
            }
        };
        self.candidates.truncate(1);
        diverged
    }

    pub(super) fn next_to_shrink(&self) -> Option<&Record> {
        if !self.may_shrink() {
            return None;
        }
        let mut tests = self.shorter.iter().chain([self.first()]);
        tests.find(|test| !self.shrunk.contains(&test.id))
    }

    pub(super) fn take_shrunk(&mut self, test: &Record, example: Option<Example>) {
        self.shrunk.push(test.id);
        match test.id == self.first().id {
            true => self.examples[0] = example.or(self.examples[0].take()),
            false => self.examples[1] = example,
        }
    }
}
