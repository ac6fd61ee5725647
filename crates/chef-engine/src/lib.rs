//! Explores an x86-64 Linux program, the *guest*, symbolically, and gives a test for each of its
//! high-level paths. An [`Explorer`] is an iterator over them:
//!
//! ```no_run
//! use chef_engine::{Explorer, Options};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let interpreter = chef_setup::Descriptor::find("python-symbex")?.build(&mut |_| ())?;
//! let command = interpreter.explore_command("test_email.py".as_ref(), &[]);
//! let launch = chef_engine::launch(command.program, command.args, command.env)?;
//! let options = Options::new(chef_setup::z3_library(&mut |_| ())?);
//!
//! chef_engine::on_deep_stack(|| {
//!     for test in Explorer::boot(&launch, &options)?.take(100) {
//!         let test = test?;
//!         println!("{:?} gives {:?}", test.inputs, test.outcome);
//!     }
//!     Ok(())
//! })?;
//! # Ok(())
//! # }
//! ```
//!
//! | To | Use |
//! |---|---|
//! | choose which branch goes next | [`Options::search_with`], and a [`Cupa`] or any other [`Searcher`] |
//! | start from known inputs | [`Options::seeds`] |
//! | end a search from another thread | [`Options::stop`] |
//! | learn whether it was complete | [`Explorer::statistics`] and [`Statistics::is_exhausted`] |
//! | search on several threads, in bounded memory | a [`Crew`] of [`Worker`]s |
//! | search in several processes | an [`Envoy`] in the crew for each [`Outpost`] |
//! | store or split pending work | [`Crew::take_backlog`], [`Backlog`] and [`Crew::resume`] |
//!
//! Inside, data flows one way: pick a *ticket* (a pending branch), solve it, restore a checkpoint and
//! replay, run to an exit, handle it, and get new tickets or a finished path.

pub mod abi;
mod assumptions;
mod backlog;
mod boot;
mod callers;
mod checkpoint;
mod crew;
mod discoveries;
mod error;
mod exec;
mod explorer;
mod frontier;
mod given;
mod hl_cfg;
mod hl_tree;
mod inputs;
pub mod inquiry;
mod merge;
mod optimization;
mod options;
mod parcel;
mod path;
mod portfolio;
mod process;
mod profile;
mod report;
mod rerun;
mod runner;
mod search;
mod seed;
mod shape;
mod source_map;
mod statistics;
mod test_case;
mod ticket;
mod visits;

pub use assumptions::{Assumptions, UnmetAssumption};
pub use backlog::Backlog;
pub use chef_linux::{Answer, HostView, Launch, Question, Sighting, SourceFrame, Stdio, outside};
pub use chef_solver::LayerStatistics;
pub use chef_vm::Counters;
pub use crew::{Crew, Dispatch, Envoy, Order, Outpost, Worker};
pub use error::Error;
pub use exec::{Ending, Execution, execute};
pub use explorer::{Explorer, Inquiry, Step};
pub use given::Misfit;
pub use hl_cfg::{CfgSize, HlCfg};
pub use inputs::InputKind;
pub use merge::{Estimation, Merge};
pub use num_bigint::BigInt;
pub use optimization::Optimization;
pub use options::{Options, SearcherFactory, Stop, Strategy, Watch};
pub use parcel::Parcel;
pub use profile::{ForkCounts, ForkKind, ProfiledPlace};
pub use rand::rngs::SmallRng;
pub use rerun::{Rerun, Rerunner};
pub use search::{Cupa, Lesson, Searcher, TicketId};
pub use seed::{Seed, SeedContent, SeedCounts, SeedMisfits};
pub use statistics::{Branches, Cause, MergeCounts, ParcelCounts, Statistics, Times};
pub use test_case::{InputValue, Outcome, TestCase};
pub use ticket::Place;

use std::ffi::OsString;
use std::path::PathBuf;

/// The stack that a thread needs to explore, since expressions can be deep.
pub const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a thread with [`STACK_BYTES`], and waits for it.
pub fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let thread = builder
            .spawn_scoped(scope, work)
            .map_err(Error::AddressSpace)?;
        (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// A guest that starts in the current folder, with just these variables, and whose output is dropped.
pub fn launch(
    program: PathBuf,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
) -> std::io::Result<Launch> {
    Ok(Launch {
        program,
        args,
        env,
        cwd: std::env::current_dir()?,
        stdio: Stdio::Capture,
        host: HostView::default(),
        outside: None,
    })
}
