//! Every input that differs from a rare one in one byte. A rare input is often one early decision
//! away from more, and a ticket for that decision would have to find the rest again.

use chef_expr::{ByteSet, Model, Var};
use std::collections::BTreeSet;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Sweep {
    /// The input in hand, its bytes that are still to be changed, and the values left for the last.
    current: Rc<Model>,
    places: Vec<u32>,
    left: ByteSet,
    /// The bytes that branches have asked about, and the values that they have asked for.
    vars: BTreeSet<u32>,
    letters: ByteSet,
}

impl Sweep {
    pub fn note_letter(&mut self, var: Var, letter: u8) {
        self.vars.insert(var.0);
        self.letters.insert(letter);
    }

    pub fn begin(&mut self, model: Rc<Model>) {
        self.places = Vec::from_iter(self.vars.range(..model.bytes().len() as u32).copied());
        (self.current, self.left) = (model, self.letters);
    }

    pub fn neighbour(&mut self) -> Option<Model> {
        loop {
            let var = Var(*self.places.last()?);
            self.left.remove(self.current.get(var));
            if let Some(letter) = self.left.first() {
                self.left.remove(letter);
                let mut neighbour = Model::clone(&self.current);
                neighbour.set(var, letter);
                return Some(neighbour);
            }
            self.places.pop();
            self.left = self.letters;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_asked_byte_gets_each_asked_value() {
        let mut sweep = Sweep::default();
        for (var, letter) in [(0, b'a'), (2, b'b'), (9, b'b')] {
            sweep.note_letter(Var(var), letter);
        }
        sweep.begin(Rc::new(Model::from_bytes(*b"a..")));
        let all = std::iter::from_fn(|| Some(sweep.neighbour()?.bytes().to_vec()));
        assert_eq!(Vec::from_iter(all), [b"a.a", b"a.b", b"b.."]);
    }
}
