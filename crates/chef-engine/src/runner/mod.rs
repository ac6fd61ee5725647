//! Takes one ticket to the end of its path: solves it, replays to it, and runs on.

mod addresses;
mod assuming;
mod budgets;
mod concretizing;
mod edges;
mod endings;
mod forking;
mod hypercall;
mod large_tables;
mod outside;
mod profiling;
mod region;
mod saving;
mod scouting;
mod shapes;
mod sizes;
mod solving;
mod tables;
mod unpacking;
mod varying;
mod witness;

use self::budgets::Budgets;
use self::edges::Coverage;
use self::region::Merging;
use self::unpacking::Guide;
use crate::assumptions::Assumptions;
use crate::checkpoint::{Checkpoint, Checkpoints};
use crate::given::Given;
use crate::path::{History, Path};
use crate::process::{Event, Process};
use crate::profile::Profile;
use crate::search::Variation;
use crate::source_map::SourceMap;
use crate::ticket::{Errand, Place, Ticket};
use crate::{Cause, Error, Launch, Optimization, Options, Outcome, Statistics, Stop, Watch};
use chef_expr::{Expr, Model, Width};
use chef_linux::Notice;
use chef_solver::{Answer, Solver};
use chef_vm::{Access, Grain, Need, Slot};
use std::convert::Infallible;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;

pub(crate) use self::region::Junction;
pub(crate) use self::unpacking::Unpacked;
pub(crate) use self::witness::{Trail, Witness};

pub(crate) struct Runner {
    pub process: Process,
    pub path: Path,
    pub solver: Solver,
    pub checkpoints: Checkpoints,
    pub statistics: Statistics,
    pub stop: Stop,
    pub watch: Watch,
    pub coverage: Coverage,
    pub profile: Option<Profile>,
    /// Inputs that take these values in place of their defaults.
    pub given: Option<Given>,
    /// Those of the running test.
    pub assumptions: Assumptions,
    /// The HLPC and the subject of the running path's latest branch on an input.
    latest_branch: Option<(u64, Expr)>,
    has_short_first: bool,
    /// Left by the latest run.
    pub new_tickets: Vec<Ticket>,
    /// Whether nobody will use the tickets of the running path.
    is_aside: bool,
    /// Whether the running path is to run concretely.
    is_scouting: bool,
    /// Whether to follow the first input alone.
    is_concolic: bool,
    budgets: Budgets,
    /// Whether the machine, if restored to this moment, would make the engine do just what it
    /// is about to do.
    can_save: bool,
    /// What the event at hand needs a symbolic value for.
    need: Need,
    sources: SourceMap,
    /// The running path's latest checkpoint, with its instruction count. `None` during start-up.
    anchor: Option<(Rc<Checkpoint>, u64)>,
    /// The decisions that the replay has yet to meet, the next one last.
    replay: Vec<History>,
    /// While a parcel is being unpacked.
    guide: Option<Guide>,
    /// While a test's path is being studied.
    witness: Option<Box<Witness>>,
    /// The instruction count at which the path left what earlier runs have seen.
    new_from: u64,
    checkpoint_interval: u64,
    variation: Option<Variation>,
    /// Whether the running path's model has just come from the solver.
    may_vary: bool,
    merging: Merging,
    grain: Grain,
    tables: Option<tables::KeptTables>,
    large_tables: Option<large_tables::LargeTables>,
}

pub(crate) enum Verdict {
    Finished { hl_path: u64, outcome: Outcome },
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
        let solver = solving::solver(options);
        options.stop.also_interrupt(solver.interrupter());
        let process = Process::boot(launch, options.jit, options.features())?;
        let pages = process.machine.memory.page_usage();
        Ok(Runner {
            process,
            path: Path::new(options),
            solver,
            checkpoints: Checkpoints::new(options.checkpoint_bytes, pages),
            statistics: Statistics::default(),
            stop: options.stop.clone(),
            watch: options.watch.clone(),
            coverage: Coverage::default(),
            profile: options.profile.then(Profile::default),
            given: None,
            assumptions: Assumptions::default(),
            latest_branch: None,
            has_short_first: options.uses(Optimization::ShortFirst),
            need: Need::Value,
            new_tickets: Vec::new(),
            is_aside: false,
            is_scouting: false,
            is_concolic: options.concolic,
            budgets: Budgets::new(options),
            can_save: false,
            sources: SourceMap::default(),
            anchor: None,
            replay: Vec::new(),
            guide: None,
            witness: None,
            new_from: 0,
            variation: Variation::for_run(options),
            may_vary: false,
            merging: Merging::new(options),
            checkpoint_interval: match options.uses(Optimization::Checkpoints) && !options.concolic
            {
                true => options.checkpoint_interval,
                false => u64::MAX,
            },
            tables: (options.uses(Optimization::KeptTables)).then(Default::default),
            large_tables: (options.uses(Optimization::LargeTables)).then(Default::default),
            grain: match options.uses(Optimization::LineSnapshots) {
                true => Grain::Lines,
                false => Grain::Pages,
            },
        })
    }

    pub fn explore(&mut self, ticket: Ticket) -> Result<Verdict, Error> {
        let ticket = ticket.turned(&mut self.path.pool);
        let (checkpoint, saved) = self.checkpoints.nearest(&ticket.checkpoint);
        self.replay = ticket.history.since(&saved.path.history);
        self.may_vary = self.given.is_none() && !matches!(ticket.errand, Errand::Resume(_));
        let (model, new_from) = match ticket.errand {
            Errand::Resume(instructions) => (ticket.model, instructions),
            _ => match self.solve(&ticket, &saved)? {
                Answer::Sat(model) => (Rc::new(model), saved.instructions),
                Answer::Unsat => return Ok(Verdict::Nothing),
                Answer::Unknown => return Ok(self.give_up(ticket)),
            },
        };
        self.process.restore(&saved.process);
        self.shed_pages();
        self.forget_unclaimed_edges();
        self.path.state = saved.path.clone();
        self.path.follow(model);
        self.new_from = new_from;
        self.latest_branch = None;
        self.merging.replay_work = 0;
        self.begin_turn(checkpoint.root_instructions());
        self.anchor = Some((checkpoint, saved.instructions));
        if self.can_scout() && self.path.state.inputs.bytes() >= ticket.input_bytes {
            self.begin_scouting();
        }

        let Err(end) = self.run();
        self.collect_notices();
        self.collect_edges();
        self.rank_forks();
        self.statistics.branches += std::mem::take(&mut self.path.branches);
        self.end_turn();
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

    /// For a path that pending tickets cover. It leaves one only at a branch that is new, and they
    /// count what it meets.
    pub fn explore_aside(&mut self, ticket: Ticket, as_scout: bool) -> Result<Verdict, Error> {
        let statistics = std::mem::take(&mut self.statistics);
        (self.is_aside, self.is_scouting) = (true, as_scout);
        // The statistics of a worker that dies here are still read.
        let verdict = catch_unwind(AssertUnwindSafe(|| self.explore(ticket)));
        (self.is_aside, self.is_scouting) = (false, false);
        self.statistics = statistics;
        verdict.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Runs an input from `root` to its end, without merging, and leaves no ticket.
    pub fn follow_alone(&mut self, root: &Ticket, model: Rc<Model>) -> Result<Verdict, Error> {
        let was_concolic = std::mem::replace(&mut self.is_concolic, true);
        let verdict = self.explore_aside(
            Ticket {
                model,
                ..root.clone()
            },
            false,
        );
        self.is_concolic = was_concolic;
        verdict
    }

    fn run(&mut self) -> Result<Infallible, End> {
        self.leave_junction()?;
        loop {
            let next_tick = self.next_tick();
            let event = match self.witness {
                None => self.process.run_until(&mut self.path, next_tick),
                Some(_) => self.run_witnessed(next_tick)?,
            };
            self.can_save = matches!(event, Event::Symbolic(..));
            self.need = match event {
                Event::Symbolic(_, need) => need,
                _ => Need::Value,
            };
            match event {
                Event::Symbolic(expr, need) => self.meet(expr, need)?,
                Event::KernelNeeds(_)
                    if self.has_merged_natively()
                        && self.process.is_in_syscall()
                        && self.swallow_output() => {}
                Event::KernelNeeds(expr) => {
                    let value = self.resolve(expr)?;
                    self.process
                        .machine
                        .concretize(|other| (other == expr).then_some(value));
                }
                Event::KernelNeedsName(expr) => self.supply_name_byte(expr)?,
                Event::KernelNeedsInput => self.make_outside_input()?,
                Event::Hypercall(number) => self.hypercall(number)?,
                Event::Tick => self.tick()?,
                Event::Deadlock => {
                    let location = self.location();
                    return Err(End::Outcome(Outcome::Hang { location }));
                }
                Event::Exited(status) => {
                    return Err(End::Outcome(self.reported_outcome(Some(status))));
                }
                Event::Killed(signal, fault) => {
                    return Err(End::Outcome(self.crash(signal, fault)));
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

    fn meet(&mut self, expr: Expr, need: Need) -> Result<(), End> {
        match need {
            Need::Value | Need::Jump if self.try_region(expr, need)? => Ok(()),
            Need::Value => self.supply_value(expr),
            Need::UpperBound => self.supply_upper_bound(expr),
            Need::Jump => self.supply_address(expr, 0, Width::W8, Access::Execute),
            Need::Read { offset, width } => self.supply_address(expr, offset, width, Access::Read),
            Need::Write { offset, width } => {
                self.supply_address(expr, offset, width, Access::Write)
            }
        }
    }

    fn instructions(&self) -> u64 {
        self.process.machine.instructions()
    }

    fn leave_ticket(&mut self, history: History, errand: Errand, side: bool) {
        if self.is_concolic {
            self.statistics.pending += 1;
            return;
        }
        // Its history lacks the branches on all that has been made concrete.
        if self.runs_concretely() {
            return;
        }
        if matches!(errand, Errand::Turn) {
            self.profile_fork(&history);
        }
        let (question, byte) = self.question(&history);
        let (size_bytes, sizes_tried) = self.size_choice(&history);
        let place = Place {
            size_bytes,
            sizes_tried,
            side,
            question,
            byte,
            ..self.place()
        };
        let is_new = (self.variation.as_mut())
            .is_some_and(|variation| variation.note_fork(&place, self.path.model()));
        if self.is_aside && !(is_new && matches!(errand, Errand::Turn)) {
            return;
        }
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
            place,
        });
    }

    fn rank_forks(&mut self) {
        for streak in (self.new_tickets).chunk_by_mut(|a, b| a.place.pc == b.place.pc) {
            for (later, ticket) in (0..).zip(streak.iter_mut().rev()) {
                ticket.place.later_forks = later;
            }
        }
    }

    fn collect_notices(&mut self) {
        let notices = self.take_notices();
        for notice in &notices {
            if let Notice::Denied(call) = notice {
                self.statistics.narrow(Cause::DeniedCall, call.clone());
            }
        }
        self.statistics.note(notices);
    }

    fn take_notices(&mut self) -> Vec<Notice> {
        let notices = self.process.kernel.take_notices();
        let refusal = (notices.iter()).find(|notice| !matches!(notice, Notice::KeptConcrete(_)));
        if let Some(Notice::Denied(call) | Notice::Unsupported(call)) = refusal {
            self.path
                .state
                .refused_call
                .get_or_insert_with(|| call.as_str().into());
        }
        notices
    }

    fn mismatch(&mut self) -> End {
        self.statistics
            .narrow(Cause::ReplayMismatch, self.describe(&self.place()));
        End::Dropped
    }

    fn stack_pointer(&self) -> u64 {
        self.process.machine.cpu.concrete(Slot::RSP).unwrap_or(0)
    }

    fn place(&self) -> Place {
        let relations = self.path.state.constraints.relations().len();
        Place {
            hl_node: self.process.tracked(Slot::PATH_HASH),
            hlpc: self.process.tracked(Slot::HLPC),
            pc: self.process.machine.cpu.rip,
            stack: self.stack_pointer() as u16,
            context: self.path.state.callers.context() as u16,
            is_rereading: self.path.state.callers.is_rereading(),
            relations: u16::try_from(relations).unwrap_or(u16::MAX),
            instructions: self.instructions(),
            visit: self.path.state.visits.to(self.process.tracked(Slot::HLPC)),
            merged_at: self.path.state.merged_at,
            ..Place::default()
        }
    }

    pub fn describe(&self, place: &Place) -> String {
        let symbol = self.process.symbol_at(place.pc);
        self.sources
            .locate(place.hlpc)
            .map_or(symbol.clone(), |line| format!("{line}, in {symbol}"))
    }
}
