//! Groups findings by kind, type and location.

use crate::run_folder::{Kind, Record};
use std::collections::HashMap;

pub struct Group {
    pub first: Record,
    pub tests: u64,
}

#[derive(Default)]
pub struct Findings {
    /// In the order that they were found.
    groups: Vec<Group>,
    index: HashMap<(Kind, Option<String>, Option<String>), usize>,
    announced: usize,
}

impl Findings {
    pub fn add(&mut self, record: Record) {
        let outcome = record.outcome.clone();
        let key = (outcome.kind, outcome.type_name, outcome.location);
        let index = *self.index.entry(key).or_insert(self.groups.len());
        match self.groups.get_mut(index) {
            Some(group) => group.tests += 1,
            None => self.groups.push(Group {
                first: record,
                tests: 1,
            }),
        }
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The groups that have appeared since the last call.
    pub fn take_news(&mut self) -> &[Group] {
        &self.groups[std::mem::replace(&mut self.announced, self.groups.len())..]
    }
}
