//! Runs some picks concretely from their branch on. A path over a long input leaves far more tickets
//! than the search will ever pick, and they are most of its cost. A scout gives the same test and
//! leaves none. Its own ticket waits in their place, so no path is lost.

use crate::{Optimization, Options};

/// A test has no scouts while fewer tickets wait, so a small one runs each path once.
const AMPLE_TICKETS: usize = 10_000;
/// The tickets that a pick may leave, on average.
const TICKETS_PER_PICK: isize = 6;
/// The average is over about this many picks.
const PICKS_REMEMBERED: isize = 200;
/// Where fewer picks give a test, new ones lie several branches deep, and a scout takes one.
const LEAST_YIELD: f32 = 0.2;

/// Shares one test's picks between scouts and symbolic runs.
pub(super) struct ScoutShare {
    is_on: bool,
    /// The tickets that recent picks have left, less their allowance.
    surplus: isize,
    /// The share of recent picks that gave a test.
    tests_per_pick: f32,
}

impl ScoutShare {
    pub fn new(options: &Options) -> ScoutShare {
        ScoutShare {
            // A profile is about forks, and a scout has none.
            is_on: options.uses(Optimization::Scouts) && !options.profile,
            surplus: 0,
            tests_per_pick: 0.0,
        }
    }

    pub fn is_due(&self, waiting: usize) -> bool {
        self.is_on
            && self.surplus > 0
            && self.tests_per_pick >= LEAST_YIELD
            && waiting >= AMPLE_TICKETS
    }

    pub fn note_pick(&mut self, tickets_left: usize, is_test: bool) {
        self.tests_per_pick += (f32::from(is_test) - self.tests_per_pick) / PICKS_REMEMBERED as f32;
        let most = PICKS_REMEMBERED * TICKETS_PER_PICK;
        self.surplus = (self.surplus + tickets_left as isize - TICKETS_PER_PICK).clamp(-most, most);
    }
}
