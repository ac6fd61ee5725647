//! What the picks from one class have given and cost, and the weights that follow from it.

use super::Lesson;

/// The work of a short path. Costs are counted in these.
const UNIT_OF_WORK: f32 = 100_000.0;
/// About how many of a class's latest picks its yield is taken from.
const MEMORY: f32 = 12.0;
/// A class that has stopped giving tests still gets a turn now and then.
const LEAST_YIELD: f32 = 0.05;
/// Keeps every weight positive, so that every ticket can be picked.
pub(super) const LEAST_WEIGHT: f32 = 1e-20;

#[derive(Clone, Copy)]
pub(super) struct Record {
    /// At most [`MEMORY`].
    picks: f32,
    /// The share of the picks that gave a test, the latest counting most.
    tests: f32,
    /// The cost of a pick, the latest counting most.
    cost: f32,
    spent: f32,
}

/// An untried class is taken to be as good as any can be.
impl Default for Record {
    fn default() -> Record {
        Record {
            picks: 1.0,
            tests: 1.0,
            cost: 1.0,
            spent: 1.0,
        }
    }
}

impl Record {
    pub fn learn(&mut self, lesson: Lesson) {
        let cost = lesson.work as f32 / UNIT_OF_WORK;
        self.picks = (self.picks + 1.0).min(MEMORY);
        self.tests += (f32::from(lesson.is_test) - self.tests) / self.picks;
        self.cost += (cost - self.cost) / self.picks;
        self.spent += cost;
    }

    /// From 0 to 1: high where picks have lately given tests.
    pub fn promise(&self) -> f32 {
        self.tests.max(LEAST_YIELD).powi(3)
    }

    /// High where tests have lately come cheap.
    pub fn by_yield(&self) -> f32 {
        (self.promise() / self.cost.powi(2)).max(LEAST_WEIGHT)
    }

    /// High where little work has gone.
    pub fn by_neglect(&self) -> f32 {
        self.spent.powi(-2).max(LEAST_WEIGHT)
    }
}
