//! Every neighbour of the inputs that were first to take a branch. Such an input is often one early
//! decision away from more, and a ticket for that decision would have to find the rest again.

use super::keep;
use chef_expr::{ByteSet, Model, Var};
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

const MOST_PIONEERS: usize = 64;

/// An input, and the change to try next.
struct Pioneer {
    model: Rc<Model>,
    var: u32,
    letter: u16,
}

pub(super) struct Sweep {
    /// The latest last. It was the hardest to find, and goes first.
    pioneers: VecDeque<Pioneer>,
    /// The bytes that branches have asked about, and the values that they have asked for.
    vars: BTreeSet<u32>,
    letters: ByteSet,
}

impl Sweep {
    pub fn new() -> Sweep {
        Sweep {
            pioneers: VecDeque::new(),
            vars: BTreeSet::new(),
            letters: ByteSet::EMPTY,
        }
    }

    pub fn note_letter(&mut self, var: Var, letter: u8) {
        self.vars.insert(var.0);
        self.letters.insert(letter);
    }

    pub fn note_pioneer(&mut self, model: Rc<Model>) {
        let (var, letter) = (0, 0);
        let pioneer = Pioneer { model, var, letter };
        keep(&mut self.pioneers, pioneer, MOST_PIONEERS);
    }

    pub fn neighbour(&mut self) -> Option<Model> {
        loop {
            let at = self.pioneers.back_mut()?;
            let len = at.model.bytes().len() as u32;
            let Some(&var) = self.vars.range(at.var..len).next() else {
                self.pioneers.pop_back();
                continue;
            };
            let own = at.model.get(Var(var));
            let is_next = |&letter: &u8| u16::from(letter) >= at.letter && letter != own;
            let Some(letter) = self.letters.iter().find(is_next) else {
                (at.var, at.letter) = (var + 1, 0);
                continue;
            };
            (at.var, at.letter) = (var, u16::from(letter) + 1);
            let mut model = Model::clone(&at.model);
            model.set(Var(var), letter);
            return Some(model);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_asked_byte_gets_each_asked_value_and_the_latest_pioneer_goes_first() {
        let mut sweep = Sweep::new();
        for (var, letter) in [(0, b'a'), (2, b'b'), (9, b'b')] {
            sweep.note_letter(Var(var), letter);
        }
        for bytes in [&b"a.."[..], b"-"] {
            sweep.note_pioneer(Rc::new(Model::from_bytes(bytes)));
        }
        let all = std::iter::from_fn(|| Some(sweep.neighbour()?.bytes().to_vec()));
        assert_eq!(
            Vec::from_iter(all),
            [&b"a"[..], b"b", b"b..", b"a.a", b"a.b"]
        );
    }
}
