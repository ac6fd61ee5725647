//! What a slow set-up tells its caller along the way.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A step begins.
    Step(String),
    /// The step is still running. Sent about once a second, for a line that is redrawn.
    Working { step: String, elapsed: Duration },
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Progress::Step(step) => f.write_str(step),
            Progress::Working { step, elapsed } => write!(f, "{step} ({} s)", elapsed.as_secs()),
        }
    }
}

pub(crate) type Report<'a> = &'a mut dyn FnMut(Progress);
