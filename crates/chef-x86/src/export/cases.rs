//! A run's tests, each with its part in a finding.

use crate::replay::findings::{self, Finding};
use crate::run_folder::{Kind, Record};
use crate::terminal::escape;
use anyhow::{Result, bail};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

#[derive(Clone)]
pub struct Case {
    pub record: Record,
    /// The number of its finding.
    pub finding: Option<u64>,
    /// Whether it is the one test that stands for its finding.
    pub leads: bool,
    /// For a leader with a shortened input: the id of the test that it was made from.
    pub shortened_from: Option<u64>,
    pub traceback: String,
    pub command: String,
}

/// The leaders come first. One with a shortened input is a test of its own, with a new id.
pub fn gather(folder: &Path, mut tests: Vec<Record>, only: Option<&str>) -> Result<Vec<Case>> {
    let known = findings::read(folder)?.unwrap_or_default();
    let last_id = tests.iter().map(|test| test.id).max().unwrap_or(0);
    if let Some(name) = only {
        let names = BTreeSet::from_iter(tests.iter().map(|test| escape(&test.test)));
        tests.retain(|test| test.test == name);
        if tests.is_empty() {
            let names = Vec::from_iter(names).join(", ");
            bail!("the run has no test named {name}; it has {names}");
        }
    }

    let group = |test: &Record| {
        let outcome = &test.outcome;
        (
            outcome.kind,
            outcome.type_name.clone(),
            outcome.location.clone(),
        )
    };
    let known = HashMap::<_, _>::from_iter(known.iter().map(|finding| (finding.id, finding)));
    let mut last_number = known.values().map(|it| it.number).max().unwrap_or(0);
    let mut numbers = HashMap::<(Kind, _, _), u64>::new();
    let (mut leaders, mut others) = (Vec::new(), Vec::new());
    let findings = || tests.iter().filter(|test| test.finding);
    let described = findings().filter(|test| known.contains_key(&test.id));
    let mut led = BTreeSet::new();
    for test in described.chain(findings()) {
        if numbers.contains_key(&group(test)) {
            continue;
        }
        let mut leader = Case::plain(test.clone());
        let number = match known.get(&test.id) {
            Some(finding) => {
                leader.describe(finding, last_id.wrapping_add(1 + leaders.len() as u64));
                finding.number
            }
            None => {
                last_number += 1;
                last_number
            }
        };
        (leader.finding, leader.leads) = (Some(number), true);
        numbers.insert(group(test), number);
        led.insert(leader.record.id);
        leaders.push(leader);
    }
    leaders.sort_by_key(|leader| leader.finding);
    for test in tests.into_iter().filter(|test| !led.contains(&test.id)) {
        others.push(Case {
            finding: test.finding.then(|| numbers[&group(&test)]),
            ..Case::plain(test)
        });
    }
    leaders.append(&mut others);
    Ok(leaders)
}

impl Case {
    fn plain(record: Record) -> Case {
        Case {
            record,
            finding: None,
            leads: false,
            shortened_from: None,
            traceback: String::new(),
            command: String::new(),
        }
    }

    fn describe(&mut self, finding: &Finding, spare_id: u64) {
        self.traceback = finding.traceback.clone();
        self.command = finding.command.clone();
        if finding.inputs != self.record.inputs {
            self.shortened_from = Some(std::mem::replace(&mut self.record.id, spare_id));
            self.record = finding.applied_to(&self.record);
        }
    }
}
