//! When a server is done. It has one client, and would wait for the next for ever.

use super::endpoint::PATIENCE;
use crate::clock::Nanos;
use crate::task::thread::Until;
use crate::{Kernel, Notice};

impl Kernel {
    pub(super) fn begin_serving(&mut self) {
        self.outside.waited.get_or_insert(0);
    }

    /// Comes when all threads wait, till `wake_up` or for ever.
    pub(crate) fn has_finished_serving(&mut self, wake_up: Option<Nanos>) -> bool {
        let Some(waited) = self.outside.waited else {
            return false;
        };
        let waits_for_io = (self.threads.iter().filter_map(|thread| thread.wait))
            .any(|wait| wait.until == Until::Io);
        if !waits_for_io {
            return false;
        }
        let pause = wake_up.map_or(Nanos::MAX, |due| due.saturating_sub(self.clock.now()));
        let waited = waited.saturating_add(pause);
        self.outside.waited = Some(waited);
        let is_done = waited >= PATIENCE.as_nanos() as Nanos;
        if is_done && wake_up.is_some() && self.has_open_connection() {
            let what = "a server's long wait, with its client still connected";
            self.notify(Notice::Unsupported(what.into()));
        }
        is_done
    }
}
