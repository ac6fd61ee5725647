//! Groups findings by kind, type and location. A group's tests are confirmed one by one until one
//! holds; those that fail become divergences. Then the group's input is shrunk.

mod group;

use super::confirm::Verdict;
use crate::replay::findings::{self as file, Finding, Listing};
use crate::run_folder::{Ending, Kind, Outcome, Record, RunFolder};
use anyhow::Result;
use chef_engine::Stop;
use std::cell::Cell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

pub use group::{Example, Group, Standing};

/// How long the findings get after `--time`, on top of the start-up of their guests.
const GRACE: Duration = Duration::from_secs(5);
/// The end of the grace is for describing the input that shrinking has come to.
const WRAP_UP: Duration = Duration::from_secs(1);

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
    pub is_shrinking: bool,
    pub divergences: Vec<Divergence>,
    /// Ends the attempt to confirm a hang, while there is one.
    pub hang_in_hand: Option<Stop>,
    /// Set once `--time` has run out.
    deadline: Option<Instant>,
    /// Since the file was written.
    has_changed: Cell<bool>,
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
            is_shrinking: is_confirming,
            divergences: Vec::new(),
            hang_in_hand: None,
            deadline: None,
            has_changed: Cell::new(false),
        }
    }

    pub fn add(&mut self, record: Record) {
        let index = *self.index.entry(key(&record)).or_insert(self.groups.len());
        if index == self.groups.len() {
            self.groups.push(Group::new(match self.is_confirming {
                true => Standing::Unsettled,
                false => Standing::Unchecked,
            }));
        }
        self.groups[index].add(record);
        self.has_changed.set(true);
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

    /// Whether nothing is left to confirm or to shrink.
    pub fn is_finished(&self) -> bool {
        self.is_settled() && self.groups().all(|group| !self.awaits_shrinking(group))
    }

    fn awaits_shrinking(&self, group: &Group) -> bool {
        self.is_shrinking && group.next_to_shrink().is_some()
    }

    /// Whether a run whose search is over waits for the findings, given the budget that has run out.
    pub fn may_go_on(&mut self, spent: Option<Ending>, boot_time: Duration) -> bool {
        if spent != Some(Ending::Time) {
            return spent.is_none();
        }
        let has_quicker_work =
            self.next_to_confirm(false).is_some() || self.next_to_shrink().is_some();
        if let Some(stop) = self.hang_in_hand.take_if(|_| has_quicker_work) {
            stop.request();
        }
        let now = Instant::now();
        now < *self.deadline.get_or_insert(now + GRACE + 2 * boot_time)
    }

    pub fn must_wrap_up(&self) -> bool {
        (self.deadline).is_some_and(|deadline| Instant::now() + WRAP_UP >= deadline)
    }

    /// The groups of hangs take turns, and so do the others.
    pub fn next_to_confirm(&self, is_hang: bool) -> Option<Record> {
        let waiting = (self.groups()).filter(|it| it.is_unsettled() && it.is_hang() == is_hang);
        let next = waiting.min_by_key(|group| group.divergences);
        next.map(|group| group.first().clone())
    }

    pub fn settle(&mut self, test: &Record, verdict: Verdict, example: Option<Example>) {
        let diverged = self.group_of(test).settle(verdict, example);
        (self.divergences).extend(diverged.map(|(test, unpatched)| Divergence { test, unpatched }));
    }

    /// Groups take turns.
    pub fn next_to_shrink(&self) -> Option<Record> {
        let waiting = self.groups().filter(|group| self.awaits_shrinking(group));
        let next = waiting.min_by_key(|group| group.shrunk.len())?;
        next.next_to_shrink()
            .filter(|_| !self.must_wrap_up())
            .cloned()
    }

    pub fn take_shrunk(&mut self, test: &Record, example: Option<Example>) {
        self.group_of(test).take_shrunk(test, example);
    }

    fn group_of(&mut self, test: &Record) -> &mut Group {
        self.has_changed.set(true);
        &mut self.groups[self.index[&key(test)]]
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

    /// Replaces `findings.json` if it is out of date, or the run has ended.
    pub fn write(&self, folder: &RunFolder, has_ended: bool) -> Result<()> {
        if !self.has_changed.replace(false) && !has_ended {
            return Ok(());
        }
        let describe = |(number, group): (u64, &Group)| {
            let (first, example) = (group.first(), group.example());
            Finding {
                number,
                id: first.id,
                test: first.test.clone(),
                tests: group.tests,
                confirmed: group.standing == Standing::Confirmed,
                shrunk: example.is_shrunk,
                traceback: (example.traceback)
                    .unwrap_or_else(|| file::traceback_of(&example.outcome)),
                outcome: example.outcome,
                portable_inputs: example.inputs.portable(),
                inputs: example.inputs,
                call: example.call,
                command: file::command(folder.path(), number),
            }
        };
        let findings = (1..).zip(self.groups()).map(describe).collect();
        folder.replace_json(file::FINDINGS, &Listing::new(findings))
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

    fn failure(id: u64, text: &str) -> Record {
        Record {
            inputs: serde_json::from_value(serde_json::json!({"text": text})).unwrap(),
            outcome: Outcome::bare(Kind::Exception),
            ..hang(id)
        }
    }

    #[test]
    fn a_group_that_keeps_diverging_is_left_unconfirmed_whenever_its_tests_come() {
        for batch in [1, 7, 3000] {
            let mut findings = Findings::new(true);
            for id in 1..=3000 {
                findings.add(hang(id));
                while let Some(test) = findings.next_to_confirm(true).filter(|_| id % batch == 0) {
                    findings.settle(&test, Verdict::Diverged(Outcome::bare(Kind::Ok)), None);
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

    #[test]
    fn the_shortest_test_is_shrunk_first_even_if_it_comes_after_the_verdict() {
        let (mut findings, first) = (Findings::new(true), failure(1, "long"));
        findings.add(first.clone());
        findings.settle(&first, Verdict::Confirmed, Some(Example::of(&first)));
        for (id, text) in [(2, "longer"), (3, "xy"), (4, "ab")] {
            findings.add(failure(id, text));
        }
        for (id, result) in [(3, "x"), (1, "on")] {
            assert!(!findings.is_finished());
            let test = findings.next_to_shrink().unwrap();
            assert_eq!(test.id, id);
            findings.take_shrunk(&test, Some(Example::of(&failure(id, result))));
        }
        assert!(findings.is_finished());
        let best = findings.groups().next().unwrap().example();
        assert_eq!(best.inputs, failure(0, "x").inputs);
    }

    #[test]
    fn only_time_has_a_grace_in_which_a_hang_gives_way() {
        let (mut findings, stop) = (Findings::new(true), Stop::default());
        let boot_time = Duration::from_secs(3600);
        findings.add(hang(1));
        findings.hang_in_hand = Some(stop.clone());
        assert!(!findings.may_go_on(Some(Ending::Interrupt), boot_time));
        assert!(findings.may_go_on(Some(Ending::Time), boot_time) && !stop.is_requested());
        findings.add(failure(2, "late"));
        assert!(findings.may_go_on(Some(Ending::Time), boot_time) && stop.is_requested());
        findings.deadline = Some(Instant::now());
        assert!(!findings.may_go_on(Some(Ending::Time), boot_time) && findings.must_wrap_up());
    }
}
