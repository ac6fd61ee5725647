//! A worker's tests on their way to the ledger. The worker puts them into words, so the ledger has
//! only to number them.

use crate::outside::Readings;
use crate::run_folder::{Record, Unnumbered};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Only its worker and whoever collects ever meet at its lock. It has cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
pub struct Outbox(Mutex<Batch>);

#[derive(Default)]
pub struct Batch {
    pub text: Vec<u8>,
    pub entries: Vec<Entry>,
    /// Of these tests and of earlier ones.
    pub readings: Readings,
    /// What the worker has spent on posting them.
    pub time: Duration,
}

pub struct Entry {
    /// Of the batch's text.
    pub range: Range<usize>,
    pub time_s: f64,
    pub build: usize,
    pub has_input: bool,
    pub finding: Option<Box<Record>>,
}

impl Outbox {
    fn lock(&self) -> MutexGuard<'_, Batch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns how many bytes wait.
    pub fn post(&self, build: usize, record: Record, line: &Unnumbered) -> usize {
        let (time_s, has_input) = (record.time_s, !record.inputs.0.is_empty());
        let began = std::time::Instant::now();
        let mut batch = self.lock();
        batch.readings.add(&record);
        let finding = record.finding.then(|| Box::new(record));
        let start = batch.text.len();
        batch.text.extend_from_slice(line.bytes());
        let range = start..batch.text.len();
        batch.entries.push(Entry {
            range,
            time_s,
            build,
            has_input,
            finding,
        });
        batch.time += began.elapsed();
        batch.text.len()
    }

    /// Swaps its batch for an empty one, whose room it then reuses.
    pub fn swap(&self, empty: &mut Batch) {
        std::mem::swap(&mut *self.lock(), empty);
    }
}
