//! What the runner tells the profile, if there is one.

use super::Runner;
use crate::ProfiledPlace;
use crate::path::History;
use crate::profile::{ForkKind, SiteId};
use chef_expr::Width;
use chef_solver::Answer;
use chef_vm::{Need, Slot};
use std::time::Instant;

impl Runner {
    pub fn profiled_places(&self) -> Option<Vec<ProfiledPlace>> {
        Some(self.profile.as_ref()?.places(&self.sources))
    }

    fn current_site(&mut self, kind: ForkKind) -> Option<SiteId> {
        let (profile, kernel) = (self.profile.as_mut()?, &self.process.kernel);
        let mut frames = kernel.innermost_frames(&self.process.machine, 2);
        // Deep in a library, what matters is the interpreter's call into it.
        if !frames.iter().any(|&frame| kernel.is_in_program(frame)) {
            let mut callers = self.process.frames().into_iter();
            if let Some(own) = callers.find(|&frame| kernel.is_in_program(frame)) {
                frames = vec![frames[0], own];
            }
        }
        Some(profile.site(kernel, frames, kind))
    }

    /// For the history of a ticket that is being left.
    pub(super) fn profile_fork(&mut self, history: &History) -> Option<()> {
        let decision = self.profile.as_ref().and(history.last())?;
        let site = self.current_site(match self.need {
            Need::Read { .. } | Need::Write { .. } => ForkKind::Address,
            Need::Jump => ForkKind::Branch,
            _ if self.path.pool.width(decision.subject) == Width::BOOL => ForkKind::Branch,
            _ => ForkKind::Value,
        })?;
        decision.site.set(site);
        // A parcel's forks were counted when its path first ran.
        self.guide.is_none().then_some(())?;
        let hlpc = self.process.tracked(Slot::HLPC);
        self.profile.as_mut()?.note_fork(site, hlpc);
        Some(())
    }

    pub(super) fn profile_query(&mut self, history: &History, began: Instant, answer: &Answer) {
        if let Some(profile) = &mut self.profile {
            profile.count(history.latest_site(), |counts| {
                counts.solver_time += began.elapsed();
                counts.infeasible += u64::from(matches!(answer, Answer::Unsat));
            });
        }
    }

    pub(super) fn profile_upper_bound(&mut self, began: Instant) -> Option<()> {
        let (time, site) = (began.elapsed(), self.current_site(ForkKind::Value)?);
        let profile = self.profile.as_mut()?;
        profile.count(site, |counts| counts.solver_time += time);
        Some(())
    }
}
