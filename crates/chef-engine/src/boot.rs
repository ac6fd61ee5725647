//! Runs a guest's start-up, concretely, to the point where each of its tests turns symbolic.

use crate::checkpoint::SavedState;
use crate::path::PathState;
use crate::process::Event;
use crate::runner::Runner;
use crate::{Error, Launch, Options, abi};
use chef_vm::{Grain, Slot};

/// Start-up may take this many times a path's instructions.
pub(crate) const BUDGET_FACTOR: u64 = 100;

enum Milestone {
    Declared(String),
    Started,
    Exited(i32),
    /// A program with outside inputs has ended, in whatever way, before it read any.
    EndedUnread,
}

/// Returns each test's name with the state that its paths begin from.
pub(crate) fn boot(
    runner: &mut Runner,
    launch: &Launch,
    options: &Options,
) -> Result<Vec<(String, SavedState)>, Error> {
    let program = launch
        .program
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let loaded = runner.save(Grain::Pages);
    let mut tests = Vec::new();
    let declares_tests = loop {
        match advance(runner, launch, options, "")? {
            Milestone::Declared(name) => tests.push((name, runner.save(Grain::Pages))),
            Milestone::Exited(0) | Milestone::EndedUnread if !tests.is_empty() => break true,
            // A program with no input has one path, from its start.
            Milestone::Exited(0) | Milestone::EndedUnread => {
                tests.push((program, loaded));
                break false;
            }
            Milestone::Exited(status) => {
                return Err(failure(runner, &format!("exited with status {status}")));
            }
            Milestone::Started => {
                tests = vec![(program, begin_paths(runner))];
                break false;
            }
        }
    };
    if let Some(wanted) = &options.test {
        let mut known = Vec::from_iter(tests.iter().map(|test| test.0.clone()));
        known.dedup();
        tests.retain(|test| test.0 == *wanted);
        if tests.is_empty() {
            return Err(Error::UnknownTest {
                wanted: wanted.clone(),
                known,
            });
        }
    }
    if declares_tests {
        for (name, state) in &mut tests {
            *state = set_up(runner, launch, options, name, state)?;
        }
    }
    if runner.process.kernel.ignores_outside() {
        let problem = "never asked for its arguments: this interpreter's test library cannot run \
                       a script with --auto or --sym-*";
        return Err(failure(runner, problem));
    }
    Ok(tests)
}

fn set_up(
    runner: &mut Runner,
    launch: &Launch,
    options: &Options,
    name: &str,
    declared: &SavedState,
) -> Result<SavedState, Error> {
    let enter = |runner: &mut Runner| {
        runner.process.restore(&declared.process);
        runner.process.machine.cpu.set_concrete(Slot::RAX, 1);
    };
    enter(runner);
    let when = format!(" while setting `{name}` up");
    match advance(runner, launch, options, &when)? {
        Milestone::Started => Ok(begin_paths(runner)),
        Milestone::EndedUnread => {
            let ended = runner.process.save(Grain::Pages);
            enter(runner);
            let root = begin_paths(runner);
            runner.process.restore(&ended);
            Ok(root)
        }
        Milestone::Declared(other) => Err(failure(
            runner,
            &format!("declared `{other}` inside `{name}`"),
        )),
        Milestone::Exited(status) => Err(failure(
            runner,
            &format!("exited with status {status}{when}"),
        )),
    }
}

fn begin_paths(runner: &mut Runner) -> SavedState {
    let start_hlpc = runner.process.tracked(Slot::HLPC);
    for slot in [Slot::PATH_HASH, Slot::HLPC] {
        runner.process.machine.cpu.set_concrete(slot, 0);
    }
    runner.path.state = PathState {
        start_hlpc,
        ..PathState::default()
    };
    runner.save(Grain::Pages)
}

/// `when` ends the sentence of an error.
fn advance(
    runner: &mut Runner,
    launch: &Launch,
    options: &Options,
    when: &str,
) -> Result<Milestone, Error> {
    let limit = options.path_instructions.saturating_mul(BUDGET_FACTOR);
    let has_outside = launch.outside.is_some();
    loop {
        let event = runner.process.run(&mut runner.path);
        runner.statistics.note(runner.process.kernel.take_notices());
        match event {
            Event::Tick if options.stop.is_requested() => return Err(Error::Interrupted),
            // Such a program may well hang before it reads anything, which is a finding.
            Event::Tick
                if has_outside
                    && !runner.process.kernel.ignores_outside()
                    && runner.process.machine.instructions() > options.path_instructions =>
            {
                return Ok(Milestone::Started);
            }
            Event::Tick if runner.process.machine.instructions() > limit => {
                return Err(failure(
                    runner,
                    &format!("was still running after {limit} instructions{when}"),
                ));
            }
            Event::Tick => {}
            Event::Hypercall(abi::BEGIN_TEST) => {
                return runner.test_name().map(Milestone::Declared);
            }
            Event::Hypercall(abi::START_SYMBOLIC) => return Ok(Milestone::Started),
            Event::Hypercall(abi::MAKE_INPUT | abi::ADD_SHAPE) => {
                runner.process.machine.cpu.rip -= abi::INSTRUCTION_BYTES;
                return Ok(Milestone::Started);
            }
            Event::KernelNeedsInput => {
                runner.process.take_back_syscall();
                return Ok(Milestone::Started);
            }
            Event::Exited(_)
            | Event::Killed(..)
            | Event::Deadlock
            | Event::Hypercall(abi::END_SYMBOLIC)
                if has_outside && !runner.process.kernel.ignores_outside() =>
            {
                return Ok(Milestone::EndedUnread);
            }
            Event::Hypercall(number) => {
                if runner.hypercall_at_start_up(number)?.is_break() {
                    return Ok(Milestone::Exited(0));
                }
            }
            Event::Exited(status) => return Ok(Milestone::Exited(status)),
            Event::Killed(signal, fault) => {
                let cause = runner.process.describe_crash(fault);
                return Err(failure(
                    runner,
                    &format!("was killed by {} ({cause}){when}", signal.name()),
                ));
            }
            Event::Deadlock => return Err(failure(runner, &format!("deadlocked{when}"))),
            Event::Unsupported => {
                return Err(Error::Unsupported(runner.process.describe_instruction()));
            }
            Event::Symbolic(..) | Event::KernelNeeds(_) | Event::KernelNeedsName(_) => {
                unreachable!("nothing is symbolic yet")
            }
        }
    }
}

fn failure(runner: &Runner, what: &str) -> Error {
    let mut message = format!("before any input was symbolic, the program {what}");
    let output = runner.process.kernel.output_tail();
    if !output.trim().is_empty() {
        message += &format!(". Its output ends:\n{}", output.trim_end());
    }
    Error::Setup(message)
}
