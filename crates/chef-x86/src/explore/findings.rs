//! Groups findings by kind, type and location. A group's tests are confirmed one by one until one
//! holds; those that fail become divergences.

use super::confirm::Verdict;
use crate::run_folder::{Kind, Outcome, Record};
use std::collections::{HashMap, VecDeque};

/// After this many divergences, the rest of a group stays unconfirmed, and takes no memory.
const MOST_DIVERGENCES: u64 = 1000;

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
        let has_room = group.divergences + group.candidates.len() as u64 <= MOST_DIVERGENCES;
        if group.tests == 1 || group.is_unsettled() && has_room {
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
                self.divergences.push(Divergence { test, unpatched });
                if group.divergences < MOST_DIVERGENCES {
                    return;
                }
                Standing::Unconfirmed
            }
        };
        group.candidates.truncate(1);
    }

    /// The outcomes of the groups that have been settled since the last call.
    pub fn take_news(&mut self) -> Vec<Outcome> {
        let settled =
            (self.groups.iter_mut()).filter(|group| group.tests > 0 && !group.is_unsettled());
        settled
            .filter_map(|group| {
                let is_new = !std::mem::replace(&mut group.is_announced, true);
                is_new.then(|| group.first().outcome.clone())
            })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hang(id: u64) -> Record {
        let record = serde_json::json!({
            "id": id, "test": "T", "inputs": {}, "hl_path": "0000000000000000", "time_s": 0.0,
            "finding": true, "outcome": {"kind": "hang"},
        });
        serde_json::from_str(&record.to_string()).unwrap()
    }

    #[test]
    fn a_group_that_keeps_diverging_is_left_unconfirmed_whenever_its_tests_come() {
        for batch in [1, 7, 3000] {
            let mut findings = Findings::new(true);
            for id in 1..=3000 {
                findings.add(hang(id));
                while let Some(test) = findings.next_to_confirm().filter(|_| id % batch == 0) {
                    findings.settle(&test, Verdict::Diverged(Outcome::bare(Kind::Ok)));
                }
                findings.take_news();
            }
            assert_eq!(findings.divergences.len(), 1000);
            let group = findings.groups().next().unwrap();
            assert!(group.standing == Standing::Unconfirmed);
            assert_eq!((group.tests, group.first().id), (2000, 1001));
            assert_eq!(group.candidates.len(), 1);
        }
    }
}
