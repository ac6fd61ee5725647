//! The ledger's part in resuming: it takes up an earlier process's tests, and stores pending work.

use super::Ledger;
use crate::explore::findings::{Divergence, Group, Standing};
use crate::run_folder::{Kind, Record, TESTS};
use crate::terminal::{self, counted};
use anyhow::{Context, Result, bail};
use chef_engine::{Backlog, Outcome};
use std::time::Duration;

/// What the run had come to before this process.
#[derive(Clone, Copy, Default)]
pub struct Earlier {
    pub tests: u64,
    /// The crew knows the code of the tests up to this one.
    pub covered_tests: u64,
    pub explore_s: f64,
    pub ll_paths: u64,
}

impl Earlier {
    /// The seconds of the whole run, once this process has explored for `time`.
    pub fn after(&self, time: Duration) -> f64 {
        ((self.explore_s * 1e6).round() + time.as_micros() as f64) / 1e6
    }
}

/// As far as it makes a test of its own.
fn outcome_as_found(test: &Record) -> Result<Outcome> {
    let (outcome, message) = (&test.outcome, String::new());
    let type_name = outcome.type_name.clone().unwrap_or_default();
    let location = outcome.location.clone().unwrap_or_default();
    Ok(match outcome.kind {
        Kind::Ok => Outcome::Ok {
            status: outcome.status,
        },
        Kind::Exception => Outcome::Exception {
            type_name,
            message,
            location,
            expected: !test.finding && test.divergence.is_none(),
        },
        Kind::Crash => Outcome::Crash {
            signal: type_name,
            message,
            location,
            backtrace: Vec::new(),
        },
        Kind::Hang => Outcome::Hang { location },
        Kind::Assumption => bail!("no search gives its outcome"),
    })
}

impl Ledger {
    /// Takes up the tests in the folder. Findings are confirmed anew.
    pub fn recall(&mut self, mut earlier: Earlier) -> Result<()> {
        let file = self.folder.path().join(TESTS);
        for (line, test) in (1..).zip(self.folder.tests()?) {
            let recalled = test.and_then(|test| {
                earlier.explore_s = earlier.explore_s.max(test.time_s);
                self.recall_test(test, earlier.covered_tests)
            });
            recalled.with_context(|| format!("cannot use line {line} of {}", file.display()))?;
        }
        self.folder.drop_torn_line()?;
        // The summary of a killed run is ahead of its backlog, and behind its tests.
        let counted_paths = self.crew.statistics().ll_paths;
        earlier.ll_paths = (earlier.ll_paths.max(self.tests)).saturating_sub(counted_paths);
        self.earlier = Some(earlier);
        self.update();
        let (folder, tests) = (self.folder.path().display(), counted(self.tests, "test"));
        terminal::note(&match self.statistics.pending {
            0 => format!("Resuming {folder}, with {tests}."),
            pending => format!("Resuming {folder}, with {tests} and {pending} pending."),
        });
        Ok(())
    }

    fn recall_test(&mut self, test: Record, covered_tests: u64) -> Result<()> {
        self.tests += 1;
        if test.id != self.tests {
            bail!("its id is {}, so tests have been moved or removed", test.id);
        }
        let hl_path = u64::from_str_radix(&test.hl_path, 16).context("its hl_path is no hash")?;
        (self.crew).know_test(&test.test, hl_path, &outcome_as_found(&test)?);
        if test.new_code && test.id > covered_tests {
            (self.crew).know_code(test.test.clone(), test.inputs.0.clone());
        }
        self.has_seen_input |= !test.inputs.0.is_empty();
        self.readings.add(&test);
        let mut members = self.members.iter_mut();
        if let Some(member) = members.find(|it| Some(&it.interp) == test.interp.as_ref()) {
            member.tests += 1;
        }
        if let Some(unpatched) = test.divergence.clone() {
            (self.findings.divergences).push(Divergence { test, unpatched });
        } else if test.finding {
            self.findings.add(test);
        }
        Ok(())
    }

    pub fn is_resumed(&self) -> bool {
        self.earlier.is_some()
    }

    pub fn earlier(&self) -> Earlier {
        self.earlier.unwrap_or_default()
    }

    /// Whether a finding stands that this process was the first to come to.
    pub fn has_new_finding(&self) -> bool {
        let is_new = |group: &Group| {
            group.standing != Standing::Unsettled && group.first().id > self.earlier().tests
        };
        self.findings.has_settled_group() && self.findings.groups().any(is_new)
    }

    /// Stores the pending work now and then.
    pub fn keep_up(&mut self) -> Result<()> {
        let keeper = self.keeper.as_mut().filter(|_| self.began.is_some());
        let backlog = keeper.and_then(|keeper| keeper.poll(&self.crew, self.tests));
        self.keep(backlog)
    }

    pub fn keep(&mut self, backlog: Option<Backlog>) -> Result<()> {
        let Some(backlog) = backlog else {
            return Ok(());
        };
        self.collect()?;
        if let Some(keeper) = self.keeper.as_mut().filter(|_| !self.is_closed) {
            keeper.store(backlog, &self.folder, self.tests);
        }
        Ok(())
    }
}
