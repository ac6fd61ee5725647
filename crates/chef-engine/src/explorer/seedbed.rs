//! The tickets that seeds have left, as a tree. Each input lies behind just one pending ticket. A seed
//! takes that ticket's place, so seeds split the search between them and no path runs twice.

use crate::path::Path;
use crate::ticket::{Errand, Ticket};
use chef_expr::{Expr, Model};
use std::collections::VecDeque;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Seedbed {
    /// One for each seed's path, and by test one that holds the root.
    plots: Vec<Plot>,
    /// How many tickets they hold.
    waiting: usize,
    /// Seeds that have yet to run, each with the number of its test.
    pub fitted: VecDeque<(usize, Rc<Model>)>,
    /// The plot that takes the tickets of the running path.
    pub growing: Option<usize>,
    /// A seed's path that has used up its turn, with its plot.
    suspended: Option<(usize, Ticket)>,
    pub has_defaults: bool,
}

struct Plot {
    test: usize,
    /// In the order of its path.
    forks: Vec<Fork>,
}

struct Fork {
    /// What holds on the plot's own side.
    condition: Option<Expr>,
    other_side: Side,
}

enum Side {
    Pending(Ticket),
    Sown(usize),
}

impl Plot {
    fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.forks.iter().filter_map(|fork| match &fork.other_side {
            Side::Pending(ticket) => Some(ticket),
            Side::Sown(_) => None,
        })
    }
}

impl Seedbed {
    /// Comes for each test in turn, before all else.
    pub fn add_root(&mut self, root: Ticket) {
        let fork = Fork {
            condition: None,
            other_side: Side::Pending(root),
        };
        let (test, forks) = (self.plots.len(), vec![fork]);
        self.plots.push(Plot { test, forks });
        self.waiting += 1;
    }

    pub fn is_open(&self) -> bool {
        !self.plots.is_empty()
    }

    pub fn is_sown(&self, test: usize) -> bool {
        (self.plots.get(test)).is_some_and(|root| root.tickets().next().is_none())
    }

    pub fn len(&self) -> usize {
        // While it is open there is the closing to do, even with no ticket.
        let steps = self.fitted.len() + usize::from(self.suspended.is_some());
        (self.waiting + steps).max(self.is_open().into())
    }

    pub fn tickets(&self, test: usize) -> impl Iterator<Item = &Ticket> {
        let plots = self.plots.iter().filter(move |plot| plot.test == test);
        let suspended = (self.suspended.iter()).filter(move |it| self.plots[it.0].test == test);
        (plots.flat_map(Plot::tickets)).chain(suspended.map(|it| &it.1))
    }

    /// Takes out the ticket that the input lies behind, made over to it. There is none for the path
    /// of an earlier seed, or past a concretization.
    pub fn sow(&mut self, test: usize, model: &Rc<Model>, path: &mut Path) -> Option<Ticket> {
        path.follow(model.clone());
        let (mut plot, new_plot) = (test, self.plots.len());
        loop {
            let mut forks = self.plots[plot].forks.iter_mut();
            let fork = forks.find(|it| it.condition.is_none_or(|it| path.evaluate(it) == 0))?;
            let ticket = match &fork.other_side {
                Side::Pending(ticket) => ticket.clone().turned(&mut path.pool),
                Side::Sown(next) => {
                    plot = *next;
                    continue;
                }
            };
            let mut conditions = ticket.history.decisions().filter_map(|it| it.condition);
            if model.len() < ticket.input_bytes || !conditions.all(|it| path.evaluate(it) == 1) {
                return None;
            }
            drop(conditions);
            fork.other_side = Side::Sown(new_plot);
            let forks = Vec::new();
            self.plots.push(Plot { test, forks });
            (self.waiting, self.growing) = (self.waiting - 1, Some(new_plot));
            let errand = match ticket.errand {
                root @ Errand::Resume(_) => root,
                _ => Errand::Resume(ticket.place.instructions),
            };
            return Some(Ticket {
                model: model.clone(),
                errand,
                ..ticket
            });
        }
    }

    /// With the number of its test.
    pub fn take_suspended(&mut self) -> Option<(usize, Ticket)> {
        let (plot, ticket) = self.suspended.take()?;
        self.growing = Some(plot);
        Some((self.plots[plot].test, ticket))
    }

    /// Takes the tickets if a seed has left them, and says whether one has.
    pub fn take_in(&mut self, tickets: &mut Vec<Ticket>, is_on_repeat: bool) -> bool {
        let Some(plot) = self.growing.take() else {
            return false;
        };
        self.suspended = (tickets.pop_if(|last| last.is_suspended())).map(|last| (plot, last));
        self.waiting += tickets.len();
        self.plots[plot]
            .forks
            .extend(tickets.drain(..).map(|mut ticket| {
                ticket.place.is_on_repeat |= is_on_repeat;
                Fork {
                    condition: ticket.history.last().and_then(|last| last.condition),
                    other_side: Side::Pending(ticket),
                }
            }));
        true
    }

    /// Gives up the tickets of each path, with the number of its test. No path may be suspended.
    pub fn close(&mut self) -> Vec<(usize, Vec<Ticket>)> {
        self.waiting = 0;
        let tickets = |plot: Plot| (plot.test, plot.tickets().cloned().collect());
        self.plots.drain(..).map(tickets).collect()
    }
}
