//! Runs a path a block at a time, to note its high-level instructions and where it decides what.

use super::{End, Runner, Verdict};
use crate::inquiry::{Condition, SourceLine};
use crate::process::Event;
use crate::ticket::{Errand, Ticket};
use crate::{Error, abi};
use chef_expr::mix;
use chef_vm::Slot;
use rustc_hash::{FxHashMap, FxHashSet};

/// A path is watched block by block for at most this many instructions.
const LONGEST_WATCH: u64 = 30_000_000;
const SYSTEM_HEADERS: &str = "/usr/";

/// The high-level instructions of a path, or if the guest logs none, the blocks of the program's own
/// code that it runs. Its libraries are then what an interpreter is to a script.
#[derive(Default)]
pub(crate) struct Trail {
    positions: FxHashMap<u64, u32>,
    /// For each position, an HLPC or an address.
    pub places: Vec<u64>,
    pub is_native: bool,
    pub is_partial: bool,
}

#[derive(Default)]
pub(crate) struct Witness {
    pub trail: Trail,
    /// If so, the path ends where it leaves the trail. If not, it makes the trail.
    pub is_following: bool,
    /// So many of its conditions are known to lie on the trail.
    pub known_conditions: usize,
    /// The instruction count at which watching ends.
    pub deadline: u64,
    pub position: u32,
    pub conditions: Vec<Condition>,

    pub is_overdue: bool,
    pub node: Option<u64>,
    depth: u32,
    input_position: Option<u32>,
    input_bytes: usize,
    /// The latest event's number, if it was a hypercall.
    hypercall: Option<u8>,
}

impl Witness {
    pub fn leading(root: &Ticket, is_native: bool) -> Witness {
        Witness {
            trail: Trail {
                is_native,
                ..Trail::default()
            },
            deadline: root.checkpoint.root_instructions() + LONGEST_WATCH,
            ..Witness::default()
        }
    }

    pub fn following(trail: Trail, known_conditions: usize, deadline: u64) -> Witness {
        Witness {
            // A native trail's nodes are only known by watching every block.
            known_conditions: if trail.is_native { 0 } else { known_conditions },
            trail,
            is_following: true,
            deadline,
            ..Witness::default()
        }
    }

    /// Returns whether the node is on the trail.
    fn reach(&mut self, node: u64, place: u64) -> bool {
        if self.node.replace(node) == Some(node) {
            return true;
        }
        if !self.is_following {
            self.add_position(place);
        }
        let position = self.trail.positions.get(&node);
        position.map(|&at| self.position = at).is_some()
    }

    /// A path that follows is at the last position of a node as soon as it gets there.
    fn add_position(&mut self, place: u64) {
        self.position = self.trail.places.len() as u32;
        self.trail.places.push(place);
        (self.trail.positions).insert(self.node.unwrap_or_default(), self.position);
    }
}

impl Runner {
    /// Takes the ticket's model to the end of its path, or of the trail that it follows.
    pub fn run_before(
        &mut self,
        witness: Witness,
        mut ticket: Ticket,
    ) -> Result<(Witness, Verdict), Error> {
        self.witness = Some(Box::new(witness));
        let verdict = loop {
            let verdict = self.explore(ticket)?;
            self.note_conditions();
            let depth = self.path.state.history.depth();
            let latest = self.new_tickets.drain(..).next_back();
            match (&verdict, latest) {
                (Verdict::Nothing, _) if self.stop.is_requested() => {
                    return Err(Error::Interrupted);
                }
                (Verdict::Nothing, Some(next)) if matches!(next.errand, Errand::Resume(_)) => {
                    ticket = next;
                }
                // A failed assumption is only in the ticket that takes the path's place.
                (_, Some(next)) if next.history.depth() > depth => {
                    self.path.state.history = next.history;
                    self.note_conditions();
                    break verdict;
                }
                _ => break verdict,
            }
        };
        Ok((*self.witness.take().expect("it was just set"), verdict))
    }

    /// As [`Process::run_until`](crate::process::Process::run_until), before a witness.
    pub(super) fn run_witnessed(&mut self, tick: u64) -> Result<Event, End> {
        self.note_conditions();
        let witness = self.witness.as_mut().expect("there is a witness");
        loop {
            let now = self.process.machine.instructions();
            let is_running = self.path.state.finished.is_none();
            if is_running && now >= witness.deadline {
                (witness.is_overdue, witness.trail.is_partial) = (true, !witness.is_following);
                if witness.is_following {
                    return Err(End::Dropped);
                }
            }
            let is_watched = is_running
                && !witness.is_overdue
                && witness.conditions.len() >= witness.known_conditions;
            let limit = if is_watched { now + 1 } else { tick };
            let event = self.process.run_until(&mut self.path, limit);
            let (rip, latest) = (
                self.process.machine.cpu.rip,
                witness.node.unwrap_or_default(),
            );
            let [node, place] = match event {
                _ if !witness.trail.is_native => {
                    [Slot::PATH_HASH, Slot::HLPC].map(|slot| self.process.tracked(slot))
                }
                Event::Tick if self.process.kernel.is_in_program(rip) => [mix(latest, rip), rip],
                _ => [latest, rip],
            };
            if is_running && !witness.reach(node, place) {
                return Err(End::Dropped);
            }
            witness.hypercall = match event {
                Event::Hypercall(number) => Some(number),
                _ => None,
            };
            if !matches!(event, Event::Tick) || self.process.machine.instructions() >= tick {
                return Ok(event);
            }
        }
    }

    /// Notes the decisions that the latest event led to.
    fn note_conditions(&mut self) {
        let (witness, state) = (self.witness.as_mut(), &self.path.state);
        let witness = witness.expect("there is a witness");
        if std::mem::replace(&mut witness.input_bytes, state.inputs.bytes()) < state.inputs.bytes()
        {
            witness.input_position = Some(witness.position);
        }
        let count = state.history.depth() - witness.depth;
        witness.depth += count;
        let latest = state.history.decisions().take(count as usize);
        let conditions = Vec::from_iter(latest.filter_map(|decision| decision.condition));
        if witness.trail.is_native && !witness.is_following && !conditions.is_empty() {
            let mut frames = self.process.frames();
            frames[0] -= u64::from(witness.hypercall.is_some()) * abi::INSTRUCTION_BYTES;
            let is_own = |&&frame: &&u64| self.process.kernel.is_in_program(frame);
            witness.add_position(*frames.iter().find(is_own).unwrap_or(&frames[0]));
        }
        for &expr in conditions.iter().rev() {
            witness.conditions.push(Condition {
                expr,
                position: witness.position,
                follows_input: witness.input_position == Some(witness.position),
                is_concretization: witness.hypercall == Some(abi::CONCRETIZE),
            });
        }
    }

    /// The last HLPC of start-up, and then those at which the trail comes back into code that
    /// start-up had entered.
    pub fn hlpcs_under_way(&self, trail: &Trail) -> Vec<u64> {
        if trail.is_native || trail.places.first() != Some(&0) {
            return Vec::new();
        }
        let mut seen = FxHashSet::default();
        let is_resumed = |&hlpc: &u64| {
            (self.sources.first_of(hlpc)).is_some_and(|first| seen.insert(first) && first != hlpc)
        };
        let resumed = trail.places.iter().copied().filter(is_resumed);
        let last = Some(self.path.state.start_hlpc).filter(|&hlpc| hlpc != 0);
        last.into_iter().chain(resumed).collect()
    }

    pub fn line_of_hlpc(&self, hlpc: u64) -> SourceLine {
        let location = self.sources.locate(hlpc).unwrap_or_else(|| match hlpc {
            0 => "(start)".into(),
            _ => format!("HLPC {hlpc:#x}"),
        });
        SourceLine {
            location,
            folder: None,
        }
    }

    /// What is inlined from `chef.h` or from the system's headers counts as the line that calls it.
    pub fn line_of_address(&self, address: u64) -> SourceLine {
        let kernel = &self.process.kernel;
        let frames = kernel.source_frames(address);
        let own = (frames.iter())
            .find(|frame| !frame.is_idiom() && !frame.location.starts_with(SYSTEM_HEADERS));
        let folder = kernel.source_folder(address);
        let location = match folder {
            Some(_) => own.unwrap_or(&frames[0]).location.clone(),
            None => frames[0].function.clone(),
        };
        SourceLine { location, folder }
    }
}
