//! Shares a worker's time among several builds of one interpreter. They must give a program the same
//! HLPCs, so that a path is one test whichever of them finds it.

/// The build that finds new tests fastest gets this many times the work of one that finds none.
const BEST_SHARE: f64 = 8.0;
/// A build's yield is taken over about this much of its latest work.
const YIELD_WINDOW: f64 = 1e9;
/// A build runs this long before another may, so that the host's caches stay warm.
const TURN: u64 = 20_000_000;

pub(crate) struct Portfolio {
    members: Vec<Member>,
    current: usize,
    /// The work that is left of the current build's turn.
    turn: u64,
}

#[derive(Clone, Default)]
struct Member {
    /// New tests, each faded by the work since.
    recent_yield: f64,
    /// Its work over its share. The build that is furthest behind goes next.
    clock: f64,
    is_done: bool,
}

impl Portfolio {
    pub fn new(builds: usize) -> Portfolio {
        Portfolio {
            members: vec![Member::default(); builds],
            current: 0,
            turn: 0,
        }
    }

    /// The build whose turn it is, which the other methods speak of; `None` once all are done.
    pub fn next(&mut self) -> Option<usize> {
        if self.turn == 0 {
            let waiting = (self.members.iter().enumerate()).filter(|(_, member)| !member.is_done);
            let (number, _) = waiting.min_by(|a, b| a.1.clock.total_cmp(&b.1.clock))?;
            (self.current, self.turn) = (number, TURN);
        }
        Some(self.current)
    }

    pub fn charge(&mut self, work: u64, is_test: bool) {
        let yields = self.members.iter().map(|member| member.recent_yield);
        let best_yield = yields.fold(f64::MIN_POSITIVE, f64::max);
        let member = &mut self.members[self.current];
        member.clock += work as f64 / (1.0 + (BEST_SHARE - 1.0) * member.recent_yield / best_yield);
        member.recent_yield /= 1.0 + work as f64 / YIELD_WINDOW;
        member.recent_yield += f64::from(is_test);
        self.turn = self.turn.saturating_sub(work);
    }

    /// The build has nothing to do for now, and saves up no claim.
    pub fn pass(&mut self) {
        let clocks = self.members.iter().map(|member| member.clock);
        self.members[self.current].clock = clocks.fold(0.0, f64::max) + 1.0;
        self.turn = 0;
    }

    pub fn end(&mut self) {
        self.members[self.current].is_done = true;
        self.turn = 0;
    }
}
