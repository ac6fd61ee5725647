//! Groups findings by kind, type and location. A group's tests are confirmed one by one until one
//! holds; those that fail become divergences.

use super::confirm::Verdict;
use crate::run_folder::{Kind, Outcome, Record};
use std::collections::{HashMap, VecDeque};

pub struct Group {
    /// The first stands for the group. The others are kept only while it is unsettled.
    candidates: VecDeque<Record>,
    pub tests: u64,
    pub standing: Standing,
    divergences: u64,
    is_announced: bool,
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

pub struct Divergence {
    pub test: Record,
    pub unpatched: Outcome,
}

type Key = (Kind, Option<String>, Option<String>);

pub struct Findings {
    /// In the order that they were found.
    groups: Vec<Group>,
    index: HashMap<Key, usize>,
    is_confirming: bool,
    pub divergences: Vec<Divergence>,
}

impl Group {
    pub fn first(&self) -> &Record {
        &self.candidates[0]
    }

    fn is_unsettled(&self) -> bool {
        self.standing == Standing::Unsettled && self.tests > 0
    }
}

fn key(record: &Record) -> Key {
    let outcome = &record.outcome;
    (
        outcome.kind,
        outcome.type_name.clone(),
        outcome.location.clone(),
    )
}

impl Findings {
    pub fn new(is_confirming: bool) -> Findings {
        Findings {
            groups: Vec::new(),
            index: HashMap::new(),
            is_confirming,
            divergences: Vec::new(),
        }
    }

    pub fn add(&mut self, record: Record) {
        let index = *self.index.entry(key(&record)).or_insert(self.groups.len());
        if index == self.groups.len() {
            self.groups.push(Group {
                candidates: VecDeque::new(),
                tests: 0,
                standing: match self.is_confirming {
                    true => Standing::Unsettled,
                    false => Standing::Unchecked,
                },
                divergences: 0,
                is_announced: false,
            });
        }
        let group = &mut self.groups[index];
        group.tests += 1;
        if group.tests == 1 || group.is_unsettled() {
            group.candidates.push_back(record);
        }
    }

    /// Those that have a test which has not diverged.
    pub fn groups(&self) -> impl Iterator<Item = &Group> {
        self.groups.iter().filter(|group| group.tests > 0)
    }

    /// Whether some finding stands, whatever becomes of the others.
    pub fn has_settled_group(&self) -> bool {
        self.groups().any(|group| !group.is_unsettled())
    }

    pub fn is_settled(&self) -> bool {
        !self.groups.iter().any(Group::is_unsettled)
    }

    /// Groups take turns, and hangs, which are slow to confirm, come last.
    pub fn next_to_confirm(&self) -> Option<Record> {
        let unsettled = self.groups.iter().filter(|group| group.is_unsettled());
        let next = unsettled
            .min_by_key(|group| (group.divergences, group.first().outcome.kind == Kind::Hang));
        next.map(|group| group.first().clone())
    }

    pub fn settle(&mut self, test: &Record, verdict: Verdict) {
        let group = &mut self.groups[self.index[&key(test)]];
        group.standing = match verdict {
            Verdict::Confirmed => Standing::Confirmed,
            Verdict::Inconclusive => Standing::Unconfirmed,
            Verdict::Diverged(unpatched) => {
                let test = group.candidates.pop_front().expect("it was the first");
                (group.tests, group.divergences) = (group.tests - 1, group.divergences + 1);
                return self.divergences.push(Divergence { test, unpatched });
            }
        };
        group.candidates.truncate(1);
    }

    /// The outcomes of the groups that have been settled since the last call.
    pub fn take_news(&mut self) -> Vec<Outcome> {
        let settled =
            (self.groups.iter_mut()).filter(|group| group.standing != Standing::Unsettled);
        settled
            .filter_map(|group| {
                let is_new = !std::mem::replace(&mut group.is_announced, true);
                is_new.then(|| group.first().outcome.clone())
            })
            .collect()
    }
}
