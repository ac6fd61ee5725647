//! Takes one ticket to the end of its path: solves it, replays to it, and runs on.

mod forking;
pub(crate) mod hypercall;
mod tables;

use crate::checkpoint::{Checkpoint, Checkpoints, SavedState};
use crate::path::{History, Path};
use crate::process::{Event, Process};
use crate::source_map::SourceMap;
use crate::ticket::{Errand, Place, Ticket};
use crate::{Cause, Error, Launch, Options, Outcome, Statistics, Stop};
use chef_expr::Model;
use chef_solver::{Answer, Effort, Solver};
use chef_vm::{Need, Slot};
use std::rc::Rc;

/// A path that has run this many instructions in one turn makes way for others.
const TURN: u64 = 20_000_000;
/// The solver's last try at one ticket.
const HIGHEST_EFFORT: u32 = 4;

pub(crate) struct Runner {
    pub process: Process,
    pub path: Path,
    pub solver: Solver,
    pub checkpoints: Checkpoints,
    pub statistics: Statistics,
    pub stop: Stop,
    /// Left by the latest run.
    pub new_tickets: Vec<Ticket>,
    /// Instructions that paths have run past their tickets.
    pub work: u64,
    sources: SourceMap,
    /// The running path's latest checkpoint, with its instruction count. `None` during start-up.
    anchor: Option<(Rc<Checkpoint>, u64)>,
    /// The decisions that the replay has yet to meet, the next one last.
    replay: Vec<History>,
    /// The instruction count at which the path left what earlier runs have seen.
    new_from: u64,
    checkpoint_interval: u64,
    path_instructions: u64,
}

pub(crate) enum Verdict {
    Finished {
        hl_path: u64,
        outcome: Outcome,
    },
    /// The solver could not tell yet.
    Postponed(Ticket),
    Nothing,
}

/// Why a path stops running.
enum End {
    Outcome(Outcome),
    /// It gives no test; any work that it leaves is in the new tickets.
    Dropped,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for End {
    fn from(error: E) -> End {
        End::Failed(error.into())
    }
}

impl Runner {
    pub fn new(launch: &Launch, options: &Options) -> Result<Runner, Error> {
        let solver = Solver::new(options.z3_library.clone());
        options.stop.also_interrupt(solver.interrupter());
        Ok(Runner {
            process: Process::boot(launch, options.jit)?,
            path: Path::new(),
            solver,
            checkpoints: Checkpoints::new(options.checkpoint_bytes),
            statistics: Statistics::default(),
            stop: options.stop.clone(),
            new_tickets: Vec::new(),
            work: 0,
            sources: SourceMap::default(),
            anchor: None,
            replay: Vec::new(),
            new_from: 0,
            checkpoint_interval: options.checkpoint_interval,
            path_instructions: options.path_instructions,
        })
    }

    pub fn explore(&mut self, ticket: Ticket) -> Result<Verdict, Error> {
        let (checkpoint, saved) = self.checkpoints.nearest(&ticket.checkpoint);
        self.replay = ticket.history.since(&saved.path.history);
        let (model, new_from) = match ticket.errand {
            Errand::Resume(instructions) => (ticket.model, instructions),
            Errand::Solve(effort) => match self.solve(&ticket, &saved, effort)? {
                Answer::Sat(model) => (Rc::new(model), saved.instructions),
                Answer::Unsat => return Ok(Verdict::Nothing),
                Answer::Unknown => return Ok(self.give_up(ticket, effort)),
            },
        };
        self.process.restore(&saved.process);
        self.path.state = saved.path.clone();
        self.path.follow(model);
        self.new_from = new_from;
        let deadline = checkpoint
            .root_instructions()
            .saturating_add(self.path_instructions);
        self.anchor = Some((checkpoint, saved.instructions));

        let Err(end) = self.run(deadline);
        self.collect_notices();
        self.work += self.instructions().saturating_sub(self.new_from);
        match end {
            End::Failed(error) => Err(error),
            End::Dropped => Ok(Verdict::Nothing),
            End::Outcome(_) if !self.replay.is_empty() => {
                self.mismatch();
                Ok(Verdict::Nothing)
            }
            End::Outcome(outcome) => Ok(Verdict::Finished {
                hl_path: self.hl_path(),
                outcome,
            }),
        }
    }

    fn solve(
        &mut self,
        ticket: &Ticket,
        saved: &SavedState,
        effort: Effort,
    ) -> Result<Answer, Error> {
        let mut conditions = self
            .replay
            .iter()
            .filter_map(|history| history.last()?.condition);
        let wanted = conditions
            .next()
            .expect("a ticket to solve ends in a condition");
        let mut constraints = saved.path.constraints.clone();
        conditions
            .rev()
            .for_each(|condition| constraints.add(&mut self.path.pool, condition));
        let mut hint = Model::clone(&ticket.model);
        hint.truncate(ticket.input_bytes);
        Ok(self
            .solver
            .solve(&mut self.path.pool, &constraints, wanted, &hint, effort)?)
    }

    fn give_up(&mut self, ticket: Ticket, effort: Effort) -> Verdict {
        if self.stop.is_requested() {
            return Verdict::Postponed(ticket);
        }
        if effort.0 < HIGHEST_EFFORT {
            return Verdict::Postponed(Ticket {
                errand: Errand::Solve(Effort(effort.0 + 1)),
                ..ticket
            });
        }
        self.statistics
            .narrow(Cause::UnknownSolverResult, self.describe(&ticket.place));
        Verdict::Nothing
    }

    fn run(&mut self, deadline: u64) -> Result<std::convert::Infallible, End> {
        loop {
            match self.process.run(&mut self.path) {
                Event::Symbolic(expr, Need::Value) => self.supply_value(expr)?,
                Event::Symbolic(base, Need::Read { offset, width }) => {
                    match self.read_table(base, offset, width) {
                        Some(value) => self.process.machine.supply_result(value),
                        None => self.supply_value(base)?,
                    }
                }
                Event::Symbolic(expr, Need::UpperBound) => self.supply_upper_bound(expr)?,
                Event::KernelNeeds(expr) => {
                    let value = self.resolve(expr, false)?;
                    self.process
                        .machine
                        .concretize(|other| (other == expr).then_some(value));
                }
                Event::Hypercall(number) => self.hypercall(number)?,
                Event::Tick if self.instructions() < deadline => self.tick()?,
                Event::Tick | Event::Deadlock => {
                    return Err(End::Outcome(Outcome::Hang {
                        location: self.location(),
                    }));
                }
                Event::Exited(status) => {
                    return Err(End::Outcome(self.reported_outcome(Some(status))));
                }
                Event::Killed(signal, fault) => {
                    return Err(End::Outcome(Outcome::Crash {
                        signal: signal.name().to_string(),
                        message: self.process.describe_crash(fault),
                        location: self.location(),
                    }));
                }
                Event::Unsupported => {
                    let instruction = self.process.describe_instruction();
                    self.statistics
                        .narrow(Cause::UnsupportedInstruction, instruction);
                    return Err(End::Dropped);
                }
            }
        }
    }

    /// Suspends the path if its turn is over.
    fn tick(&mut self) -> Result<(), End> {
        self.collect_notices();
        let now = self.instructions();
        let turn_is_over = self.replay.is_empty() && now >= self.new_from + TURN;
        if !turn_is_over && !self.stop.is_requested() {
            return Ok(());
        }
        self.take_checkpoint();
        let history = self
            .replay
            .first()
            .unwrap_or(&self.path.state.history)
            .clone();
        self.leave_ticket(history, Errand::Resume(now), false);
        Err(End::Dropped)
    }

    fn instructions(&self) -> u64 {
        self.process.machine.instructions()
    }

    pub fn save(&mut self) -> SavedState {
        SavedState {
            process: self.process.save(),
            path: self.path.state.clone(),
            instructions: self.instructions(),
        }
    }

    /// Does nothing once the state depends on the model.
    fn take_checkpoint(&mut self) {
        if self.path.state.finished.is_none() && !self.path.state.report_is_symbolic {
            let (state, parent) = (self.save(), self.anchor.take().map(|anchor| anchor.0));
            self.anchor = Some((self.checkpoints.add(parent, state), self.instructions()));
        }
    }

    fn leave_ticket(&mut self, history: History, errand: Errand, side: bool) {
        self.new_tickets.push(Ticket {
            checkpoint: self
                .anchor
                .as_ref()
                .expect("start-up does not fork")
                .0
                .clone(),
            history,
            model: self.path.model().clone(),
            input_bytes: self.path.state.inputs.bytes(),
            errand,
            place: Place {
                side,
                ..self.place()
            },
        });
    }

    fn collect_notices(&mut self) {
        let notices = self.process.kernel.take_notices();
        self.statistics.note(notices);
    }

    fn mismatch(&mut self) -> End {
        self.statistics
            .narrow(Cause::ReplayMismatch, self.describe(&self.place()));
        End::Dropped
    }

    fn place(&self) -> Place {
        Place {
            hl_node: self.process.tracked(Slot::PATH_HASH),
            hlpc: self.process.tracked(Slot::HLPC),
            pc: self.process.machine.cpu.rip,
            side: false,
        }
    }

    fn describe(&self, place: &Place) -> String {
        let symbol = self.process.symbol_at(place.pc);
        self.sources
            .locate(place.hlpc)
            .map_or(symbol.clone(), |line| format!("{line}, in {symbol}"))
    }

    fn location(&self) -> String {
        let place = self.place();
        self.sources
            .locate(place.hlpc)
            .unwrap_or_else(|| self.process.symbol_at(place.pc))
    }

    fn hl_path(&self) -> u64 {
        self.path
            .state
            .finished
            .unwrap_or_else(|| match self.process.tracked(Slot::PATH_HASH) {
                0 => self.path.state.native_hash,
                logged => logged,
            })
    }

    fn reported_outcome(&mut self, status: Option<i32>) -> Outcome {
        let report = &mut self.path.state.report;
        match report.exception_type.take() {
            Some(type_name) => Outcome::Exception {
                type_name,
                message: std::mem::take(&mut report.message),
                location: std::mem::take(&mut report.location),
                expected: report.expected,
            },
            None => Outcome::Ok { status },
        }
    }
}
