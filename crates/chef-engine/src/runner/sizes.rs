//! Short inputs first. A guest chooses an input's size by enumerating an input with no name, and
//! the solver, left alone, would come up with the sizes in any order.

use super::Runner;
use crate::path::{Choice, History};
use crate::ticket::Ticket;
use chef_expr::{Model, Var, Width};
use rustc_hash::FxHashSet;

/// The values that the latest decisions have taken or ruled out for their common subject.
fn tried(history: &History) -> impl Iterator<Item = u64> {
    let subject = history.last().map(|last| last.subject);
    history.decisions().map_while(move |decision| {
        let (Choice::Is(value)
        | Choice::IsNot(value)
        | Choice::AtMost(value)
        | Choice::Region(value)) = decision.choice();
        (Some(decision.subject) == subject).then_some(value)
    })
}

impl Runner {
    /// The `size_bytes` and the `sizes_tried` of a ticket for the last decision.
    pub(super) fn size_choice(&self, history: &History) -> (u8, u16) {
        let vars = self.path.state.inputs.size_choice();
        match vars.filter(|_| self.has_short_first).zip(history.last()) {
            Some((vars, last))
                if vars.len() <= 8 && self.path.pool.width(last.subject) != Width::BOOL =>
            {
                let count = tried(history).take(u16::MAX.into()).count();
                (vars.len() as u8, count as u16)
            }
            _ => (0, 0),
        }
    }
}

/// If the ticket is for another size, asks for the least that is left.
pub(super) fn suggest_least(ticket: &Ticket, hint: &mut Model) {
    if ticket.place.size_bytes == 0 {
        return;
    }
    let tried = FxHashSet::from_iter(tried(&ticket.history));
    let least = (0_u64..).find(|size| !tried.contains(size));
    let vars = ticket.input_bytes - usize::from(ticket.place.size_bytes)..ticket.input_bytes;
    for (var, byte) in vars.zip(least.unwrap_or_default().to_le_bytes()) {
        hint.set(Var(var as u32), byte);
    }
}
