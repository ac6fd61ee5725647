//! Every test, a column for each field, which keeps the page small and quick to load.
//!
//! The rest of the page's data names a test by its row here.

use crate::run_folder::{Outcome, Record};
use serde::Serialize;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::Hash;

const FINDING: u8 = 1;
const NEW_CODE: u8 = 2;
const NEW_PATH: u8 = 4;
const DIVERGENCE: u8 = 8;

#[derive(Default, Serialize)]
pub struct Table<'a> {
    ids: Vec<u64>,
    inputs: Vec<String>,
    milliseconds: Vec<u64>,
    flags: Vec<u8>,
    names: Column<&'a str>,
    outcomes: Column<&'a Outcome>,
    /// By row, for the few tests that have any.
    remarks: BTreeMap<usize, Remarks<'a>>,
}

/// Values that repeat, and the index of each row's.
#[derive(Serialize)]
struct Column<T> {
    values: Vec<T>,
    rows: Vec<usize>,
    #[serde(skip)]
    indices: HashMap<T, usize>,
}

#[derive(Serialize)]
struct Remarks<'a> {
    log: &'a [String],
    refused_call: Option<&'a String>,
    divergence: Option<&'a Outcome>,
}

impl<T> Default for Column<T> {
    fn default() -> Column<T> {
        Column {
            values: Vec::new(),
            rows: Vec::new(),
            indices: HashMap::new(),
        }
    }
}

impl<T: Copy + Eq + Hash> Column<T> {
    fn push(&mut self, value: T) {
        let index = self.indices.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        self.rows.push(*index);
    }
}

impl Table<'_> {
    pub fn of(tests: &[Record]) -> Table<'_> {
        let (mut table, mut paths) = (Table::default(), HashSet::new());
        for (row, test) in tests.iter().enumerate() {
            let flags = [
                (FINDING, test.finding),
                (NEW_CODE, test.new_code),
                (NEW_PATH, paths.insert((&test.test, &test.hl_path))),
                (DIVERGENCE, test.divergence.is_some()),
            ];
            (table.flags).push(flags.iter().filter(|it| it.1).map(|it| it.0).sum());
            table.ids.push(test.id);
            table.inputs.push(test.inputs.to_string());
            table.milliseconds.push((test.time_s * 1e3).round() as u64);
            table.names.push(&test.test);
            table.outcomes.push(&test.outcome);
            if !test.log.is_empty() || test.refused_call.is_some() || test.divergence.is_some() {
                let remarks = Remarks {
                    log: &test.log,
                    refused_call: test.refused_call.as_ref(),
                    divergence: test.divergence.as_ref(),
                };
                table.remarks.insert(row, remarks);
            }
        }
        table
    }
}
