//! A merged path costs as much as a hundred plain ones. So while a search for coverage still finds
//! new branches, dynamic merging waits.

use super::AccountId;
use crate::Strategy;

/// Until so much work is done, nearly every branch is new, and that says nothing.
const FIRST_WORK: u64 = 100_000_000;

pub(crate) struct HeadStart {
    is_on: bool,
    newest_branch: AccountId,
    /// The work at which merging goes on.
    until: u64,
}

impl HeadStart {
    pub fn new(strategy: Strategy) -> HeadStart {
        HeadStart {
            is_on: matches!(strategy, Strategy::Auto | Strategy::CupaCoverage),
            newest_branch: 0,
            until: 0,
        }
    }

    /// Comes at each fork. A new branch gives the search as much work again as the run has had.
    pub fn lasts(&mut self, branch: AccountId, work: u64) -> bool {
        if branch > self.newest_branch && work >= FIRST_WORK && self.is_on {
            self.until = 2 * work;
        }
        self.newest_branch = self.newest_branch.max(branch);
        work < self.until
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(strategy: Strategy) -> [bool; 5] {
        let mut head_start = HeadStart::new(strategy);
        let forks = [(1, 0), (1, 2), (2, 3), (1, 5), (2, 6)];
        forks.map(|(branch, work)| head_start.lasts(branch, work * FIRST_WORK))
    }

    #[test]
    fn a_late_new_branch_holds_merging_back_in_a_search_for_coverage_only() {
        assert_eq!(waits(Strategy::Auto), [false, false, true, true, false]);
        assert_eq!(waits(Strategy::Dfs), [false; 5]);
    }
}
