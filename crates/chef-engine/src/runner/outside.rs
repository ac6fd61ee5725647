//! Makes the inputs that the kernel asks for, and bounds the search over the names of files.

use super::{End, Runner};
use crate::Cause;
use crate::abi::kind;
use crate::inputs::InputKind;
use crate::path::Choice;
use chef_expr::{BinOp, Expr, Var};
use chef_linux::outside::Request;
use chef_vm::{Bytes, SymbolicByte};
use std::rc::Rc;

impl Runner {
    pub(super) fn make_outside_input(&mut self) -> Result<(), End> {
        let request = self.process.kernel.request();
        let mut first = self.first_value(&request)?;
        if request.may_be_shorter {
            let len = self.choose_length(first.len(), request.first.len())?;
            first.extend(&request.first[first.len()..]);
            first.truncate(len);
        }
        let bytes = self.add_bytes(Some(request.name.clone()), &first);
        if request.is_c_string {
            Rc::make_mut(&mut self.path.state.inputs).mark_c_string();
        }
        for &byte in bytes.iter().filter(|_| request.is_c_string) {
            let is_nul = self.equals(byte, 0);
            let is_not_nul = self.path.pool.not(is_nul);
            self.assume(is_not_nul)?;
        }
        let symbolic = bytes.iter().map(|&byte| SymbolicByte::new(byte, 0));
        let mut content = Bytes {
            concrete: vec![0; bytes.len()],
            symbolic: symbolic.enumerate().collect(),
        };
        if self.runs_concretely() {
            content.concrete = self.path.evaluate_bytes(&content);
            content.symbolic.clear();
        }
        self.process.kernel.supply(content);
        Ok(())
    }

    fn first_value(&mut self, request: &Request) -> Result<Vec<u8>, End> {
        let Some(given) = &mut self.given else {
            return Ok(request.first.clone());
        };
        if given.passes((&request.name, 0), Some(kind::BYTES)) {
            return Ok(request.first.clone());
        }
        let longest = request.first.len();
        let shortest = if request.may_be_shorter { 0 } else { longest };
        let content = |len| given.content((&request.name, 0), kind::BYTES, len);
        (shortest..=longest).find_map(content).ok_or(End::Dropped)
    }

    fn add_bytes(&mut self, name: Option<String>, first: &[u8]) -> Vec<Expr> {
        let inputs = Rc::make_mut(&mut self.path.state.inputs);
        let vars = inputs.add(name, InputKind::Bytes, first.len());
        self.path.extend_model(vars.start, first);
        (vars.map(|var| self.path.pool.var(Var(var as u32)))).collect()
    }

    /// One path for each length, from an input that tests leave out.
    fn choose_length(&mut self, first: usize, longest: usize) -> Result<usize, End> {
        let width = (longest.max(1).ilog2() / 8 + 1) as usize;
        let bytes = self.add_bytes(None, &first.to_le_bytes()[..width]);
        let pool = &mut self.path.pool;
        let len = (bytes[1..].iter()).fold(bytes[0], |low, &high| pool.concat(high, low));
        if longest + 1 < 1 << (8 * width) {
            let fits = pool.binary_constant(BinOp::ULt, len, longest as u64 + 1);
            self.assume(fits)?;
        }
        Ok(self.resolve(len)? as usize)
    }

    /// Nearly all other names lead to no file, so each byte gets one other value, not 255. A path
    /// that has taken it leaves no more tickets for names.
    pub(super) fn supply_name_byte(&mut self, expr: Expr) -> Result<(), End> {
        let (depth, tickets) = (self.path.state.history.depth(), self.new_tickets.len());
        let value = self.resolve(expr)?;
        let state = &mut self.path.state;
        let mut decided = (state.history.decisions()).take_while(|made| made.depth > depth);
        let is_other = decided.any(|made| matches!(made.choice(), Choice::IsNot(_)));
        drop(decided);
        state.has_other_name |= is_other;
        if state.has_other_name && self.new_tickets.len() > tickets {
            self.new_tickets.truncate(tickets);
            let place = format!("a name at {}", self.location());
            self.statistics.narrow(Cause::Concretization, place);
        }
        let machine = &mut self.process.machine;
        machine.concretize(|other| (other == expr).then_some(value));
        Ok(())
    }
}
