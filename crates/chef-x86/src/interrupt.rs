//! Turns the signals that ask a command to end into a flag, so that it can end in order.

use anyhow::{Context, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn catch() -> Result<Interrupt> {
        let flag = Arc::<AtomicBool>::default();
        let register = |signal, flag| {
            signal_hook::flag::register(signal, flag).context("cannot handle signals")
        };
        for signal in [SIGINT, SIGTERM] {
            register(signal, flag.clone())?;
        }
        if !is_ignored(SIGHUP) {
            register(SIGHUP, flag.clone())?;
        }
        // A file size limit then fails a write, as a full disk does.
        register(SIGXFSZ, Arc::default())?;
        Ok(Interrupt(flag))
    }

    /// From now on, those signals end the process at once.
    pub fn release(self) -> Result<()> {
        let hang_up = Some(SIGHUP).filter(|_| !is_ignored(SIGHUP));
        for signal in [SIGINT, SIGTERM].into_iter().chain(hang_up) {
            signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))
                .context("cannot handle signals")?;
        }
        Ok(())
    }

    pub fn has_come(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// As under `nohup`.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
