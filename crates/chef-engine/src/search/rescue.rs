//! The work of a way of picking that takes over while no tests come.

use super::Lesson;

/// It gets this many times the work of the other picks that it earns from.
const SHARE: u64 = 3;

pub(super) struct Rescue {
    /// It gets no work until the picks since the last test have added up to this.
    patience: u64,
    /// What a pick adds.
    measure: fn(Lesson) -> u64,
    barren: u64,
    has_chosen: bool,
    /// The work that it is owed, which is negative after a costly pick.
    credit: i64,
}

impl Rescue {
    pub fn new(patience: u64, measure: fn(Lesson) -> u64) -> Rescue {
        Rescue {
            patience,
            measure,
            barren: 0,
            has_chosen: false,
            credit: 0,
        }
    }

    /// Whether the next pick is its own.
    pub fn claim(&mut self, has_tickets: bool) -> bool {
        if self.barren < self.patience || !has_tickets {
            self.credit = self.credit.min(0);
        }
        self.has_chosen = self.credit > 0;
        self.has_chosen
    }

    /// Says what came of the latest pick, whoever chose it. Returns whether it was its own.
    pub fn learn(&mut self, lesson: Lesson, earns: bool) -> bool {
        self.barren = match lesson.is_test {
            true => 0,
            false => self.barren.saturating_add((self.measure)(lesson)),
        };
        let was_own = std::mem::take(&mut self.has_chosen);
        match was_own {
            true => self.credit -= lesson.work as i64,
            false if earns => self.credit += (SHARE * lesson.work) as i64,
            false => {}
        }
        was_own
    }
}
