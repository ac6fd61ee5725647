//! The run folder: `tests.jsonl` and `summary.json`, as docs/run-folder.md describes them.

mod inputs;
mod literals;
mod reader;
mod record;
mod reopening;
mod summary;
mod workers;
mod writer;

pub use inputs::Inputs;
pub use reader::{RecordedRun, read_summary_json};
pub use record::{Kind, Outcome, Record};
pub use summary::{Ending, Instructions, Member, Progress, Settings, Summary};
pub use workers::{Delivery, Workers};
pub use writer::{RunFolder, Unnumbered, reserve_folder};

pub const FORMAT: u32 = 1;

pub const TESTS: &str = "tests.jsonl";
pub const SUMMARY: &str = "summary.json";
