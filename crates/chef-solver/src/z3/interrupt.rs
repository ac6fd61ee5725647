//! Stops Z3 from another thread.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::api::{Api, Handle};

/// Makes a solver's running and later Z3 queries return `Unknown`.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    check_ended: Condvar,
}

#[derive(Default)]
struct State {
    is_interrupted: bool,
    running: Option<RunningCheck>,
}

struct RunningCheck {
    context: Handle,
    interrupt: unsafe extern "C" fn(Handle),
}

// SAFETY: the context is only passed to `Z3_interrupt`, which any thread may call.
unsafe impl Send for RunningCheck {}

impl Interrupter {
    /// Returns once no query is running. It takes a lock, so it is not for a signal handler.
    pub fn interrupt(&self) {
        let mut state = self.state();
        state.is_interrupted = true;
        // Z3 misses an interrupt that comes just before it starts, so keep asking.
        while let Some(check) = &state.running {
            // SAFETY: a context stays alive while it is registered, and the lock is held.
            unsafe { (check.interrupt)(check.context) };
            let waited = self
                .0
                .check_ended
                .wait_timeout(state, Duration::from_millis(2));
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.state().is_interrupted
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `check` so that it can be interrupted, unless that has happened already.
    ///
    /// # Safety
    /// `context` is a Z3 context that outlives the call, and `check` does not unwind.
    pub(super) unsafe fn while_registered<T>(
        &self,
        api: &Api,
        context: Handle,
        check: impl FnOnce() -> T,
    ) -> Option<T> {
        let mut state = self.state();
        if state.is_interrupted {
            return None;
        }
        state.running = Some(RunningCheck {
            context,
            interrupt: api.interrupt,
        });
        drop(state);
        let result = check();
        self.state().running = None;
        self.0.check_ended.notify_all();
        Some(result)
    }
}
