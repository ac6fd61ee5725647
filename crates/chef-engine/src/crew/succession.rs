//! Replaces an explorer that has died or has grown too large. Its tickets go to the exchange as
//! parcels, and a new one boots.

use super::Crew;
use super::hand::Hand;
use crate::explorer::Estate;
use crate::hl_tree::lock;
use crate::parcel::Parcel;
use crate::{Cause, Error, Explorer, Statistics, TestCase};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Work that has been in hand at this many deaths is given up, and counted.
const MOST_DEATHS_BY_ONE_PARCEL: u32 = 3;
/// A run ends when this many explorers, and two more for each job, die young in a row.
const MOST_YOUNG_DEATHS: usize = 10;
/// An explorer is young until it has run this many paths.
const YOUNG_PATHS: u64 = 100;

#[derive(Default)]
pub(super) struct Obituary {
    pub causes: BTreeMap<String, u64>,
    suspects: FxHashMap<Parcel, u32>,
    young_in_a_row: usize,
}

/// A panic as an error.
pub(super) fn survive<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let describe = |panic: Box<dyn Any + Send>| {
        let literal = panic.downcast_ref::<&str>().map(|text| (*text).to_owned());
        let text = literal.or_else(|| panic.downcast_ref::<String>().cloned());
        Err(Error::Panic(text.unwrap_or_default()))
    };
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(describe)
}

impl Crew {
    pub(super) fn note_deaths(&self, cause: String, count: u64) {
        *lock(&self.obituary).causes.entry(cause).or_default() += count;
    }
}

impl Hand {
    /// Hands over all that a dead explorer held. A test that it had yet to report goes to `test`.
    pub fn bury(
        &mut self,
        crew: &Crew,
        cause: &Error,
        test: &mut Option<TestCase>,
    ) -> Result<(), Error> {
        crew.note_deaths(cause.to_string(), 1);
        let fatal = || Error::Workers(cause.to_string());
        let mut estate = survive(|| Ok(self.explorer.evacuate())).map_err(|_| fatal())?;
        let taken = self.in_hand.take().map(|taken| taken.parcel);
        let taken_tickets = taken.as_ref().map_or(0, Parcel::tickets);

        let mut obituary = lock(&crew.obituary);
        obituary.young_in_a_row = match self.explorer.ll_paths() {
            ..YOUNG_PATHS => obituary.young_in_a_row + 1,
            _ => 0,
        };
        let mut is_hopeless = obituary.young_in_a_row >= MOST_YOUNG_DEATHS + 2 * crew.seats.len();
        for parcel in estate.in_hand.take().into_iter().chain(taken) {
            let deaths = obituary.suspects.entry(parcel.clone()).or_default();
            *deaths += 1;
            // With the only root gone, there would be no search left to speak of.
            let is_root = parcel.model.is_empty() && self.explorer.test_names().count() == 1;
            is_hopeless |= is_root && *deaths >= MOST_DEATHS_BY_ONE_PARCEL;
            if *deaths < MOST_DEATHS_BY_ONE_PARCEL || is_hopeless {
                estate.choice.push(parcel);
            } else {
                let key = (Cause::EngineFault, cause.to_string());
                *self.past.narrowed.entry(key).or_default() += parcel.tickets();
            }
        }
        drop(obituary);

        *test = estate.test.take();
        self.hand_over(crew, estate);
        crew.exchanges[self.build].count_out(taken_tickets);
        self.let_go(crew);
        match is_hopeless {
            true => Err(fatal()),
            false => Ok(()),
        }
    }

    /// For a live explorer, between two turns.
    pub fn retire(&mut self, crew: &Crew) {
        let estate = self.explorer.evacuate();
        self.hand_over(crew, estate);
        self.let_go(crew);
    }

    /// As [`Hand::retire`], with no successor. Returns all that it has counted.
    pub fn make_way(&mut self, crew: &Crew) -> Statistics {
        self.retire(crew);
        let bequests = &crew.exchanges[self.build].bequests;
        std::iter::from_fn(|| self.stock.pop()).for_each(|parcel| bequests.push(parcel));
        self.publish(crew);
        self.past.clone().plus(self.explorer.settled_statistics())
    }

    fn hand_over(&mut self, crew: &Crew, estate: Estate) {
        let exchange = &crew.exchanges[self.build];
        exchange.set_idle(&mut self.is_idle, false);
        for parcel in estate.choice {
            exchange.bequeath(parcel);
        }
        for parcel in &estate.rest {
            self.fold(exchange, parcel);
        }
    }

    /// The old explorer goes first, so that the two are never in memory together.
    pub fn succeed(mut self, crew: &Crew) -> Result<Hand, Error> {
        self.past = self.past.plus(self.explorer.settled_statistics());
        let old = self.explorer;
        _ = survive(move || {
            drop(old);
            Ok(())
        });
        let (launch, discoveries) = (&crew.launches[self.build], crew.discoveries.clone());
        let explorer = survive(|| Explorer::join(launch, &self.options, discoveries, false))?;
        self.explorer = Box::new(explorer);
        Ok(self)
    }
}
