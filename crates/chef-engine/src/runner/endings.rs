//! Names a finished path and its outcome. The place of a finding must not depend on chance, since
//! findings are grouped by it.

use super::Runner;
use crate::process::Event;
use crate::{Cause, Outcome};
use chef_linux::Signal;
use chef_vm::{Fault, Need, Slot};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many more instructions a hang runs to show its loop.
const PROBE_INSTRUCTIONS: u64 = 1_000_000;

impl Runner {
    pub(super) fn hl_path(&self) -> u64 {
        let state = &self.path.state;
        state
            .finished
            .unwrap_or_else(|| match self.process.tracked(Slot::PATH_HASH) {
                0 => state.native_hash,
                logged => logged,
            })
    }

    /// The program's own line where the guest has described its code, and else a native symbol.
    pub(super) fn location(&self) -> String {
        self.sources
            .locate(self.process.tracked(Slot::HLPC))
            .unwrap_or_else(|| {
                // A failure inside a library, as in `abort`, is placed at the program's call.
                let (kernel, frames) = (&self.process.kernel, self.process.frames());
                let own = frames.iter().find(|&&frame| kernel.is_in_program(frame));
                self.process.symbol_at(*own.unwrap_or(&frames[0]))
            })
    }

    pub(super) fn reported_outcome(&mut self, status: Option<i32>) -> Outcome {
        let exception = self.path.state.report.clone().exception(&mut self.path);
        exception.unwrap_or(Outcome::Ok { status })
    }

    pub(super) fn crash(&mut self, signal: Signal, fault: Option<Fault>) -> Outcome {
        self.finish();
        self.concretize_all();
        Outcome::Crash {
            signal: signal.name().to_string(),
            message: self.process.describe_crash(fault),
            location: self.location(),
            backtrace: self.process.backtrace(),
        }
    }

    /// Ends a path that has used up its instructions.
    pub(super) fn cut_off(&mut self) -> Outcome {
        self.make_concrete();
        let fallback = self.location();
        let location = self.find_loop().unwrap_or(fallback);
        self.statistics
            .narrow(Cause::InstructionBudget, location.clone());
        Outcome::Hang { location }
    }

    /// Makes the high-level path final.
    pub(super) fn finish(&mut self) {
        self.collect_edges();
        self.path.state.finished = Some(self.hl_path());
    }

    pub(super) fn make_concrete(&mut self) {
        self.finish();
        self.concretize_machine();
    }

    /// Runs on, a block at a time, to find the head of the outermost loop: the target of the rarest
    /// backward jump in the program's own code, or else the lowest address in the outermost frame.
    fn find_loop(&mut self) -> Option<String> {
        let end = self.instructions() + PROBE_INSTRUCTIONS;
        let (mut heads, mut outermost) = (BTreeMap::<u64, u64>::new(), None);
        let mut previous = self.process.tracked(Slot::HLPC);
        while self.instructions() < end {
            let next_block = self.instructions() + 1;
            match self.process.run_until(&mut self.path, next_block) {
                Event::Tick | Event::Hypercall(_) => {}
                Event::Symbolic(expr, Need::Value) => self.supply_value(expr).ok()?,
                _ => break,
            }
            let hlpc = self.process.tracked(Slot::HLPC);
            if hlpc < previous && self.sources.share_code(hlpc, previous) {
                *heads.entry(hlpc).or_default() += 1;
            }
            previous = hlpc;
            let cpu = &self.process.machine.cpu;
            outermost = outermost.max(Some((cpu.concrete(Slot::RSP).ok(), Reverse(cpu.rip))));
        }
        // Loops that run in step differ by one, depending on where the probe began.
        let fewest = heads.values().min().map_or(0, |fewest| fewest + 1);
        let rarest = heads.iter().filter(|head| *head.1 <= fewest);
        let line = rarest
            .map(|head| *head.0)
            .chain([previous])
            .find_map(|hlpc| self.sources.locate(hlpc));
        line.or_else(|| Some(self.process.symbol_at(outermost?.1.0)))
    }
}
