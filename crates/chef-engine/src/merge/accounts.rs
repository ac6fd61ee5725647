//! What forking and merging have each cost at a branch, and so whether to merge there.

use rustc_hash::FxHashMap;

/// A run with fewer tickets is over before the analysis of its code would have paid.
const FEWEST_TICKETS: u64 = 10_000;
/// A branch that forks so often within one high-level instruction shows that there will be more.
const LONG_STREAK: u32 = 8;
/// Merging is tried at a branch once its tickets have given so many repeats.
const LEAST_REPEATS: u64 = 4;
/// A branch where merging fails may cost this part of the work that its tickets waste.
const TRIAL_SHARE: f64 = 1.0 / 16.0;
/// Repeats and tests are counted over about this many picks.
const PICKS_REMEMBERED: f64 = 256.0;
/// A repeat leaves tickets that repeat too, which counts for up to this many.
const MOST_ECHOES: f64 = 64.0;
/// All merging together gets this share of the work, and more as repeats outnumber tests.
const LEAST_SHARE: f64 = 0.02;
/// With so many repeats for each other pick so far, it gets as much as all else. The share falls
/// steeply below that, since while tests come the search passes over most tickets that a join spares.
const EVEN_ODDS: f64 = 64.0;
const MOST_SHARE: f64 = 16.0;
/// After failures in a row, up to two to this power forks pass without a try.
const LONGEST_PAUSE: u32 = 10;

/// They count up in the order that the branches first fork. Zero is no account.
pub(crate) type AccountId = u32;

#[derive(Default)]
struct Account {
    tickets: u64,
    /// The pick and the high-level node of its latest ticket.
    latest: (u64, u64),
    /// How many tickets it has left there.
    streak: u32,
    repeats: u64,
    /// The work of the picks that gave repeats.
    wasted: u64,
    joins: u64,
    /// The work of its regions, and of the solver on the paths that they lead to.
    spent: u64,
    failures: u32,
    /// The number of tickets at which the next try is due.
    pause_until: u64,
}

pub(crate) struct Accounts {
    /// By HLPC and machine instruction.
    ids: FxHashMap<(u64, u64), AccountId>,
    accounts: Vec<Account>,
    picks: u64,
    repeats: u64,
    tickets: u64,
    is_large_run: bool,
    recent_repeats: f64,
    recent_tests: f64,
    /// The work that merging may still take.
    credit: f64,
}

impl Default for Accounts {
    fn default() -> Accounts {
        Accounts {
            ids: FxHashMap::default(),
            accounts: vec![Account::default()],
            picks: 0,
            repeats: 0,
            tickets: 0,
            is_large_run: false,
            recent_repeats: 0.0,
            recent_tests: 0.0,
            credit: 0.0,
        }
    }
}

impl Accounts {
    pub fn id(&mut self, hlpc: u64, pc: u64) -> AccountId {
        *self.ids.entry((hlpc, pc)).or_insert_with(|| {
            self.accounts.push(Account::default());
            self.accounts.len() as AccountId - 1
        })
    }

    fn of(&mut self, id: AccountId) -> &mut Account {
        &mut self.accounts[id as usize]
    }

    fn odds(&self) -> f64 {
        (self.recent_repeats / (self.recent_tests + 1.0)).min(MOST_ECHOES)
    }

    pub fn note_ticket(&mut self, id: AccountId, hl_node: u64) {
        let (now, account) = ((self.picks, hl_node), &mut self.accounts[id as usize]);
        if account.latest != now {
            (account.latest, account.streak) = (now, 0);
        }
        account.streak += 1;
        account.tickets += 1;
        self.tickets += 1;
        self.is_large_run |= self.tickets >= FEWEST_TICKETS || account.streak >= LONG_STREAK;
    }

    pub fn note_pick(&mut self, id: AccountId, is_repeat: bool, work: u64) {
        self.picks += 1;
        self.recent_repeats += f64::from(is_repeat) - self.recent_repeats / PICKS_REMEMBERED;
        self.recent_tests += f64::from(!is_repeat) - self.recent_tests / PICKS_REMEMBERED;
        self.repeats += u64::from(is_repeat);
        let odds = self.repeats as f64 / (self.picks - self.repeats + 1) as f64;
        self.credit += work as f64 * (LEAST_SHARE + (odds / EVEN_ODDS).powi(4)).min(MOST_SHARE);
        if is_repeat {
            self.of(id).repeats += 1;
            self.of(id).wasted += work;
        }
    }

    /// For a region that has run for the first time.
    pub fn note_try(&mut self, id: AccountId, joins: u64) {
        let account = self.of(id);
        account.joins += joins;
        account.failures = if joins == 0 { account.failures + 1 } else { 0 };
        account.pause_until = account.tickets + (1 << account.failures.min(LONGEST_PAUSE)) - 1;
    }

    /// For work that no one branch is to blame for.
    pub fn charge_all(&mut self, work: u64) {
        self.credit -= work as f64;
    }

    pub fn charge(&mut self, id: AccountId, work: u64) {
        if id == 0 {
            return;
        }
        self.of(id).spent += work;
        self.credit -= work as f64;
    }

    /// Whether tries have lately failed there.
    pub fn is_paused(&self, id: AccountId) -> bool {
        let account = &self.accounts[id as usize];
        account.tickets < account.pause_until
    }

    /// Each join saves a ticket, which is worth what the average one there has wasted.
    pub fn pays(&self, id: AccountId) -> bool {
        let account = &self.accounts[id as usize];
        self.is_large_run && account.repeats >= LEAST_REPEATS && self.credit > 0.0 && {
            let share = account.joins as f64 * (1.0 + self.odds()) / account.tickets.max(1) as f64;
            account.spent as f64 <= account.wasted as f64 * (share + TRIAL_SHARE)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wasteful() -> (Accounts, AccountId) {
        let mut accounts = Accounts::default();
        let (id, elsewhere) = (accounts.id(1, 2), accounts.id(5, 6));
        (0..LONG_STREAK).for_each(|_| accounts.note_ticket(elsewhere, 7));
        for _ in 0..LEAST_REPEATS {
            assert!(!accounts.pays(id));
            accounts.note_ticket(id, 7);
            accounts.note_pick(id, true, 1000);
        }
        (accounts, id)
    }

    #[test]
    fn merging_goes_on_until_it_has_cost_more_than_it_has_saved() {
        let (mut accounts, id) = wasteful();
        accounts.credit = f64::MAX;
        for _ in 0..100 {
            assert!(accounts.pays(id));
            accounts.note_try(id, 1);
            accounts.charge(id, 500);
        }
        accounts.charge(id, 1_000_000);
        assert!(!accounts.pays(id));
    }

    #[test]
    fn all_merging_stops_when_its_share_is_spent_until_picks_have_earned_more() {
        let (mut accounts, id) = wasteful();
        assert!(accounts.pays(id));
        accounts.charge_all(1000);
        assert!(!accounts.pays(id));
        let other = accounts.id(3, 4);
        accounts.note_pick(other, false, 100_000);
        assert!(accounts.pays(id));
    }

    #[test]
    fn a_small_run_never_merges() {
        let mut accounts = Accounts::default();
        let id = accounts.id(1, 2);
        for _ in 0..FEWEST_TICKETS {
            assert!(!accounts.pays(id));
            accounts.note_ticket(id, 7);
            accounts.note_pick(id, true, 1000);
        }
        assert!(accounts.pays(id));
    }

    #[test]
    fn a_branch_that_never_joins_gets_a_small_share() {
        let (mut accounts, id) = wasteful();
        accounts.credit = f64::MAX;
        accounts.note_try(id, 0);
        accounts.charge(id, 500);
        assert!(!accounts.pays(id) && accounts.is_paused(id));
        accounts.note_ticket(id, 7);
        accounts.note_pick(id, true, 5000);
        assert!(accounts.pays(id) && !accounts.is_paused(id));
    }
}
