//! The `chef-x86` command.

mod arguments;
mod bench;
mod check;
mod cluster;
mod compare;
mod completions;
mod doctor;
mod environment;
mod exec;
mod explain;
mod explore;
mod export;
mod heap_check;
mod interp;
mod interrupt;
mod merging;
mod outside;
mod replay;
mod report;
mod resume;
mod run_folder;
mod settings;
mod status;
mod subject;
mod target;
mod terminal;
mod units;

use arguments::{Arguments, Command};
use status::Status;

/// Its heap is on huge pages, which spares a path many misses of the host's TLB.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let status = settings::parse(std::env::args_os().collect()).and_then(run);
    let status = status.unwrap_or_else(|error| {
        terminal::error(&error);
        Status::of_error(&error)
    });
    // SAFETY: all output is flushed. Exit handlers are skipped on purpose: a worker that has not
    // stopped in time may still be inside the solver, whose globals they would destroy.
    unsafe { libc::_exit(status.code()) }
}

fn run(arguments: Arguments) -> anyhow::Result<Status> {
    match arguments.command {
        None => subject::explore(arguments.explore),
        Some(Command::Diff(arguments)) => subject::diff(*arguments),
        Some(Command::Report(arguments)) => report::run(&arguments),
        Some(Command::Export(arguments)) => export::run(&arguments),
        Some(Command::Resume(arguments)) => {
            resume::run(&arguments).inspect(|_| subject::conclude(&arguments.folder))
        }
        Some(Command::Doctor(arguments)) => doctor::run(&arguments),
        Some(Command::Completions(arguments)) => completions::run(&arguments),

        Some(Command::Exec(arguments)) => exec::run(&arguments),
        Some(Command::Replay(arguments)) => replay::run(&arguments),
        Some(Command::Explain(arguments)) => explain::run(&arguments),
        Some(Command::Compare(arguments)) => compare::run(&arguments),
        Some(Command::Bench(arguments)) => bench::run(&arguments),
        Some(Command::Interp(command)) => interp::run(&command),
        Some(Command::Node(arguments)) => cluster::node::run(&arguments),
    }
}
