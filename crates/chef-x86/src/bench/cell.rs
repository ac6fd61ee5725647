//! Runs one cell, here or on a cluster, and keeps its folder whole.

use super::errand::Errand;
use super::plan::Cell;
use super::remote::Shipment;
use super::results::CellResult;
use crate::interrupt::Interrupt;
use anyhow::{Context, Result};
use std::fs;

pub struct Job<'a> {
    pub cell: &'a Cell<'a>,
    pub errand: Errand,
    /// If it is to run on a cluster.
    pub shipment: Option<Shipment>,
}

impl Job<'_> {
    /// The result of an earlier exploration that need not be repeated.
    pub fn explored(&self) -> Option<CellResult> {
        CellResult::load(self.cell).filter(|result| {
            result.failure.is_none() && result.executable_sha256 == self.errand.executable_sha256
        })
    }

    /// `None` if it was interrupted. An error is one of the bench's own folder, or of the cluster.
    pub fn run(&self, interrupt: &Interrupt) -> Result<Option<CellResult>> {
        // A node explores and replays in one task.
        if self.shipment.is_some() {
            return self.explore(interrupt);
        }
        let mut result = match self.explored() {
            Some(result) => result,
            None => match self.explore(interrupt)? {
                Some(result) => result,
                None => return Ok(None),
            },
        };
        let is_measured = (self.errand).measure(&self.cell.folder, &mut result, interrupt)?;
        Ok(is_measured.then_some(result))
    }

    /// An earlier result stays until there is a new one.
    fn explore(&self, interrupt: &Interrupt) -> Result<Option<CellResult>> {
        let folder = &self.cell.folder;
        let cannot_write = || format!("cannot write {}", folder.display());
        let draft = folder.with_added_extension("partial");
        let _ = fs::remove_dir_all(&draft);
        fs::create_dir_all(&draft).with_context(cannot_write)?;
        let result = match &self.shipment {
            Some(shipment) => shipment.run(&self.errand, &draft, interrupt),
            None => Ok(self.errand.explore(&draft, interrupt)),
        };
        let result = match result {
            Ok(result) if result.failure.is_none() || !interrupt.has_come() => result,
            other => {
                let _ = fs::remove_dir_all(&draft);
                return other.map(|_| None);
            }
        };
        result.save(&draft)?;
        let _ = fs::remove_dir_all(folder);
        fs::rename(&draft, folder).with_context(cannot_write)?;
        Ok(Some(result))
    }
}
