//! What a run has found so far: written by the worker, read by the main thread.

use super::findings::Findings;
use super::memory;
use crate::run_folder::{Ending, Member, Progress, Record, RunFolder, Settings, Summary};
use anyhow::Result;
use chef_engine::{Portfolio, ProfiledPlace, Statistics, TestCase};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub struct Ledger {
    pub findings: Findings,
    pub profile: Option<Vec<ProfiledPlace>>,
    /// Empty unless there are several builds.
    members: Vec<Member>,
    folder: RunFolder,
    settings: Settings,
    statistics: Statistics,
    tests: u64,
    has_seen_input: bool,
    launched: Instant,
    /// When start-up was over.
    began: Option<Instant>,
    /// How long the search took, once only confirmations are left.
    searched: Option<Duration>,
    ended: Option<Ending>,
}

#[derive(Clone)]
pub struct SharedLedger(Arc<Mutex<Ledger>>);

impl SharedLedger {
    pub fn new(ledger: Ledger) -> SharedLedger {
        SharedLedger(Arc::new(Mutex::new(ledger)))
    }

    /// What was found is worth reporting even after a panic.
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    pub fn new(
        folder: RunFolder,
        settings: Settings,
        findings: Findings,
        builds: Vec<String>,
    ) -> Ledger {
        let member = |interp| Member {
            interp,
            tests: 0,
            ll_paths: 0,
        };
        Ledger {
            findings,
            profile: None,
            members: match builds.len() {
                2.. => builds.into_iter().map(member).collect(),
                _ => Vec::new(),
            },
            folder,
            settings,
            statistics: Statistics::default(),
            tests: 0,
            has_seen_input: false,
            launched: Instant::now(),
            began: None,
            searched: None,
            ended: None,
        }
    }

    pub fn begin(&mut self, portfolio: &Portfolio) {
        self.began = Some(Instant::now());
        self.update(portfolio);
    }

    pub fn update(&mut self, portfolio: &Portfolio) {
        self.statistics = portfolio.statistics();
        for (member, explorer) in self.members.iter_mut().zip(portfolio.explorers()) {
            member.ll_paths = explorer.ll_paths();
        }
    }

    /// A test is on disk before it is counted or shown.
    pub fn record(&mut self, build: usize, test: TestCase) -> Result<()> {
        let record = Record {
            interp: self.members.get(build).map(|member| member.interp.clone()),
            ..Record::new(self.tests + 1, seconds(self.explore_time()), test)
        };
        self.folder.append(&record)?;
        if let Some(member) = self.members.get_mut(build) {
            member.tests += 1;
        }
        self.tests += 1;
        self.has_seen_input |= !record.inputs.0.is_empty();
        if record.finding {
            self.findings.add(record);
        }
        Ok(())
    }

    pub fn end_search(&mut self, portfolio: &Portfolio, profile: Option<Vec<ProfiledPlace>>) {
        self.profile = profile;
        self.searched = Some(self.explore_time());
        self.update(portfolio);
    }

    /// Writes the last summary, and marks the tests that have diverged.
    pub fn end(&mut self, ending: Ending) -> Result<()> {
        self.ended = Some(ending);
        let amended = HashMap::from_iter(self.findings.divergences.iter().map(|divergence| {
            let record = Record {
                finding: false,
                divergence: Some(divergence.unpatched.clone()),
                ..divergence.test.clone()
            };
            (record.id, record)
        }));
        self.write_summary()?;
        match amended.is_empty() {
            true => Ok(()),
            false => self.folder.amend(&amended),
        }
    }

    pub fn has_seen_input(&self) -> bool {
        self.has_seen_input
    }

    pub fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    pub fn explore_time(&self) -> Duration {
        self.began.map(|began| began.elapsed()).unwrap_or_default()
    }

    pub fn tests(&self) -> u64 {
        self.tests
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    pub fn summary(&self) -> Summary<'_> {
        let progress = Progress {
            ended: self.ended,
            boot_s: seconds(self.began.unwrap_or_else(Instant::now) - self.launched),
            explore_s: seconds(self.searched.unwrap_or_else(|| self.explore_time())),
            peak_rss_mb: memory::peak_resident_bytes() >> 20,
            tests: self.tests,
            findings: self.findings.groups().count() as u64,
            divergences: self.findings.divergences.len() as u64,
        };
        Summary::new(&self.settings, progress, &self.statistics, &self.members)
    }

    pub fn write_summary(&self) -> Result<()> {
        self.folder.replace_summary(&self.summary())
    }
}

fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}
