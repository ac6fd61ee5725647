//! The exit statuses.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Clean,
    /// Findings, or for replay, divergences, or for compare, missed paths.
    Findings,
    /// A wrong call or a failed set-up.
    BadInput,
    /// The engine could not run the guest, or some path of it.
    EngineLimit,
    /// The guest's own, from `exec`.
    Guest(i32),
}

/// A failure that is the engine's, not the user's or the guest's.
#[derive(Debug)]
pub struct EngineFailure(pub String);

impl EngineFailure {
    pub fn panicked() -> EngineFailure {
        EngineFailure("the engine failed; this is a bug in chef-x86".into())
    }
}

impl std::fmt::Display for EngineFailure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for EngineFailure {}

impl Status {
    pub fn of_error(error: &anyhow::Error) -> Status {
        use chef_engine::Error::{Panic, Unsupported, Workers};
        let is_engines = matches!(
            error.downcast_ref(),
            Some(Unsupported(_) | Panic(_) | Workers(_))
        );
        if is_engines || error.is::<EngineFailure>() {
            Status::EngineLimit
        } else {
            Status::BadInput
        }
    }

    pub fn code(self) -> i32 {
        match self {
            Status::Clean => 0,
            Status::Findings => 1,
            Status::BadInput => 2,
            Status::EngineLimit => 3,
            Status::Guest(code) => code,
        }
    }
}
