//! Applies an estimate to a state: which of its values must stay concrete.

use super::Estimate;
use super::flows::Variable;
use chef_expr::{Width, mix};
use chef_vm::{Cpu, Difference, Location, Machine, Memory, Slot};
use std::ops::Range;

/// Memory this near to the stack pointer is taken for the stack.
const STACK_REACH: u64 = 64 << 10;
/// Two pointers this near to each other are taken to be into one buffer.
const BUFFER_REACH: u64 = 256;

pub(crate) struct Heat<'a> {
    estimate: &'a Estimate,
    /// A value with more queries than this is hot.
    limit: f64,
    /// The variables in memory, at their present addresses.
    memory: Vec<(Range<u64>, f64)>,
    stack_pointer: u64,
    /// Below this, the analysis knows all that is read of the stack.
    frame_end: u64,
}

impl<'a> Heat<'a> {
    pub fn new(estimate: &'a Estimate, threshold: f64, cpu: &Cpu) -> Heat<'a> {
        let place = |(&variable, &queries): (&Variable, &f64)| {
            let Variable::Memory(at, bytes) = variable else {
                return None;
            };
            let base = at.base.map_or(Some(0), |base| cpu.concrete(base).ok())?;
            let start = base.wrapping_add(at.offset);
            Some((start..start.checked_add(bytes.into())?, queries))
        };
        let memory = Vec::from_iter(estimate.queries.iter().filter_map(place));
        let stack_pointer = cpu.concrete(Slot::RSP).unwrap_or(0);
        let ends = memory.iter().map(|(range, _)| range.end);
        let frame_end = ends
            .filter(|end| end.wrapping_sub(stack_pointer) < STACK_REACH)
            .max();
        Heat {
            estimate,
            limit: threshold * estimate.total,
            memory,
            stack_pointer,
            frame_end: frame_end.unwrap_or(stack_pointer),
        }
    }

    /// `None` for memory that the analysis has not seen.
    fn queries(&self, location: &Location) -> Option<f64> {
        let bytes = match location {
            Location::Register(slot) => {
                let queries = self.estimate.queries.get(&Variable::Register(*slot));
                return Some(queries.copied().unwrap_or(0.0));
            }
            Location::Memory(bytes) => bytes,
        };
        let overlapping = (self.memory.iter())
            .filter(|(range, _)| range.start < bytes.end && bytes.start < range.end);
        let dead = self.stack_pointer.saturating_sub(STACK_REACH)..self.frame_end;
        (overlapping.map(|it| it.1).reduce(f64::max)).or(dead.contains(&bytes.start).then_some(0.0))
    }

    /// An interpreter's heap is all counts, lengths and pointers that its code goes on to branch on.
    /// A native program's is more often data, and a pointer into a buffer may become symbolic there.
    pub fn allows(&self, difference: &Difference, memory: &Memory, is_native: bool) -> bool {
        let [a, b] = difference.values;
        let is_pointer = || {
            [a, b]
                .iter()
                .any(|&value| memory.protection(value).is_some())
        };
        let is_data = || is_native && a.abs_diff(b) <= BUFFER_REACH || !is_pointer();
        match (self.queries(&difference.location), &difference.location) {
            (Some(queries), _) => queries == 0.0 || queries <= self.limit && is_data(),
            // A caller's frame is judged when the paths are back in it.
            (None, Location::Memory(bytes))
                if bytes.start.abs_diff(self.stack_pointer) > STACK_REACH =>
            {
                is_native && is_data()
            }
            (None, _) => false,
        }
    }

    /// The same for states at one place whose hot values are alike.
    pub fn signature(&self, machine: &Machine) -> u64 {
        let is_hot = |queries: f64| queries > self.limit;
        let registers = self
            .estimate
            .queries
            .iter()
            .filter_map(|(variable, &queries)| match variable {
                Variable::Register(slot) if is_hot(queries) => Some(mix(
                    slot.index() as u64,
                    machine.cpu.concrete(*slot).unwrap_or(0),
                )),
                _ => None,
            });
        let memory = self
            .memory
            .iter()
            .filter(|it| is_hot(it.1))
            .map(|(range, _)| {
                let width = Width::new(8 * (range.end - range.start) as u32);
                mix(range.start, machine.memory.peek(range.start, width))
            });
        let place = mix(machine.cpu.rip, self.stack_pointer);
        registers.chain(memory).fold(place, u64::wrapping_add)
    }
}
