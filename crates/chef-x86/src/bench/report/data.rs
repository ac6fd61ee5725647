//! The results of a plan's cells, and their means over seeds.

use crate::bench::plan::{Cell, Plan};
use crate::bench::portfolio::{Configuration, Portfolio, Target};
use crate::bench::results::{CellResult, Summary};
use crate::run_folder::Ending;
use chef_chart::Spread;
use std::collections::HashMap;

pub const NOTHING_PENDING: &str = "*";
pub const ENDED_EARLY: &str = "†";

pub struct Data<'a> {
    pub portfolio: &'a Portfolio,
    pub cells: Vec<(&'a Cell<'a>, Option<CellResult>)>,
}

/// The explorations of one target in one configuration that have not failed.
pub struct Runs<'a>(pub Vec<(&'a CellResult, &'a Summary)>);

impl<'a> Data<'a> {
    pub fn load(plan: &'a Plan) -> Data<'a> {
        let cells = plan.cells.iter().map(|cell| (cell, CellResult::load(cell)));
        Data {
            portfolio: plan.portfolio,
            cells: cells.collect(),
        }
    }

    pub fn results(&self) -> impl Iterator<Item = (&Cell<'a>, &CellResult)> {
        (self.cells.iter()).filter_map(|(cell, result)| Some((*cell, result.as_ref()?)))
    }

    pub fn finished(&self) -> usize {
        self.results()
            .filter(|(_, result)| result.replay.is_some())
            .count()
    }

    pub fn targets(&self, group: &str) -> Vec<&'a Target> {
        Vec::from_iter(
            self.portfolio
                .targets
                .iter()
                .filter(|target| target.group == group),
        )
    }

    pub fn of_target(&self, target: &Target) -> impl Iterator<Item = (&Cell<'a>, &CellResult)> {
        self.results()
            .filter(|(cell, _)| cell.target.name == target.name)
    }

    pub fn runs(&self, target: &Target, configuration: &Configuration) -> Runs<'_> {
        let cells = self
            .of_target(target)
            .filter(|(cell, _)| cell.configuration == *configuration);
        Runs(
            cells
                .filter_map(|(_, result)| Some((result, result.counts()?)))
                .collect(),
        )
    }

    /// The lines of each of the target's files that any cell loaded, so that all cells share one
    /// denominator even if some modules are loaded on demand.
    pub fn executable_lines(&self, target: &Target) -> usize {
        let replays = self
            .of_target(target)
            .filter_map(|(_, result)| result.replay.as_ref());
        let files = replays.flat_map(|replay| &replay.lines);
        let mut most = HashMap::new();
        for (name, lines) in files {
            let known = most.entry(name).or_default();
            *known = lines.executable.max(*known);
        }
        most.values().sum()
    }

    /// High-level paths over the mean of those of `reference`, which counts as at least 1.
    pub fn relative_paths(
        &self,
        target: &Target,
        configuration: &Configuration,
        reference: &Configuration,
    ) -> Option<Spread> {
        let unit = self.runs(target, reference).hl_paths()?.mean.max(1.0);
        let paths = self.runs(target, configuration).hl_paths()?;
        Some(scaled(paths, 1.0 / unit))
    }
}

impl Runs<'_> {
    pub fn hl_paths(&self) -> Option<Spread> {
        spread(self.0.iter().map(|(_, summary)| summary.hl_paths as f64))
    }

    pub fn hl_percent(&self) -> Option<Spread> {
        spread(
            self.0
                .iter()
                .filter_map(|(_, summary)| summary.hl_percent()),
        )
    }

    pub fn covered_lines(&self) -> Option<Spread> {
        spread(
            self.0
                .iter()
                .filter_map(|(result, _)| Some(result.covered_lines()? as f64)),
        )
    }

    pub fn marks(&self) -> String {
        let marks = [
            (Ending::NothingPending, NOTHING_PENDING),
            (Ending::MaxMemory, ENDED_EARLY),
        ];
        let applies = |ending| {
            self.0
                .iter()
                .any(|(_, summary)| summary.ended == Some(ending))
        };
        (marks.into_iter().filter(|&(ending, _)| applies(ending)))
            .map(|(_, mark)| mark)
            .collect()
    }
}

/// The mean and the sample standard deviation, which is 0 for one value.
pub fn spread(values: impl Iterator<Item = f64>) -> Option<Spread> {
    let values = Vec::from_iter(values);
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    let deviation = (squares / (count - 1.0).max(1.0)).sqrt();
    (!values.is_empty()).then_some(Spread { mean, deviation })
}

pub fn scaled(spread: Spread, factor: f64) -> Spread {
    Spread {
        mean: spread.mean * factor,
        deviation: spread.deviation * factor,
    }
}

#[cfg(test)]
mod tests {
    use super::spread;

    #[test]
    fn the_deviation_is_that_of_a_sample() {
        let of = |values: &[f64]| spread(values.iter().copied()).map(|s| (s.mean, s.deviation));
        assert_eq!(of(&[1.0, 3.0, 5.0]), Some((3.0, 2.0)));
        assert_eq!(of(&[7.0]), Some((7.0, 0.0)));
        assert_eq!(of(&[]), None);
    }
}
