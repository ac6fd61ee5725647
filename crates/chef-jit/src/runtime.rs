//! Holds compiled code and runs it.

use crate::abi::PLACEHOLDER;
use crate::detour::{Assistant, Detour, Exit};
use crate::emit::{Output, emit};
use crate::links::{JUMP_BYTES, Links};
use crate::plan::Planner;
use crate::routines::{Enter, Routines};
use crate::space::Workspace;
use crate::trace::MOST_UNCHECKED;
use crate::{EdgeLog, Features, Reason, Registers, Reservation, SlowAccess, Trace};
use std::io;

/// The buffer has two halves of this size: for the traces, and for their rare parts.
const HALF_BYTES: u32 = 48 << 20;
/// A guest call takes 16 bytes of the host's stack, and the stack is emptied on leaving.
const MOST_FUEL: u64 = 1 << 15;

pub struct Jit {
    features: Features,
    code: Reservation<u8>,
    routines: Routines,
    planner: Planner,
    output: Output,
    links: Links,
    /// The guest address that the latest trace ends in a jump to.
    last_jump: Option<u64>,
}

/// A trace of one [`Jit`].
#[derive(Clone, Copy, Debug)]
pub struct Entry(u32);

/// Where compiled code stopped.
#[derive(Clone, Copy, Debug)]
pub struct Stop {
    pub address: u64,
    pub instructions: u64,
    pub reason: Reason,
}

impl Jit {
    pub fn new(features: Features) -> io::Result<Jit> {
        let code = Reservation::executable(2 * HALF_BYTES as usize)?;
        let mut output = Output::default();
        output.cold.restart(HALF_BYTES);
        output.detours.push(Detour::Jump);
        let mut jit = Jit {
            features,
            routines: Routines::emit(&mut output.hot, features),
            planner: Planner::default(),
            output,
            links: Links::new(&code),
            code,
            last_jump: None,
        };
        jit.install();
        Ok(jit)
    }

    pub fn features(&self) -> Features {
        self.features
    }

    /// Whether it is time to replace it. Forgotten traces keep their room.
    pub fn is_full(&self) -> bool {
        let used = (self.output.hot.start).max(self.output.cold.start - HALF_BYTES);
        used > HALF_BYTES / 8 * 7
    }

    /// The trace must have no code yet. Flags that it inherits are expected to be of the kind in
    /// `registers`. `None` if it needs more room than there is.
    pub fn compile(&mut self, trace: &Trace, registers: &Registers) -> Option<Entry> {
        let (address, end) = (trace.blocks()[0].start(), self.output.hot.start);
        if self.last_jump == Some(address) {
            self.output.hot.restart(end - JUMP_BYTES);
        }
        let entry = self.output.hot.start;
        let plan = self.planner.plan(trace, registers, self.features);
        let fits = emit(plan, self.features, self.routines, &mut self.output)
            && self.output.hot.position() <= HALF_BYTES
            && self.output.cold.position() <= 2 * HALF_BYTES;
        if !fits {
            self.output.hot.restart(end);
            self.output.cold.bytes.clear();
            self.output.links.clear();
            return None;
        }
        self.last_jump = self.output.last_jump;
        self.install();
        (self.links).connect(&mut self.code, address, entry, &self.output.links);
        self.output.links.clear();
        Some(Entry(entry))
    }

    fn install(&mut self) {
        for part in [&mut self.output.hot, &mut self.output.cold] {
            self.code[part.start as usize..][..part.bytes.len()].copy_from_slice(&part.bytes);
            part.restart(part.position());
        }
    }

    /// Nothing will reach the trace at this address again.
    pub fn forget(&mut self, address: u64) {
        self.links.disconnect(&mut self.code, address);
    }

    /// Runs a trace, and those that it leads to, for at most `instructions`. `None` if those are
    /// too few to start.
    ///
    /// # Safety
    ///
    /// `entry` must be of this `Jit`.
    #[inline]
    pub unsafe fn run(
        &mut self,
        entry: Entry,
        registers: &mut Registers,
        memory: &mut dyn SlowAccess,
        edges: &mut EdgeLog,
        instructions: u64,
    ) -> Option<Stop> {
        let fuel = (instructions.checked_sub(MOST_UNCHECKED as u64)?).min(MOST_FUEL) as i64;
        let origin = memory.space().origin();
        let workspace = origin.cast::<Workspace>().wrapping_sub(1);
        let jump_cache = self.links.cache_address();
        let mut assistant = Assistant {
            detours: &self.output.detours,
            links: &mut self.links,
            memory,
            registers,
            edges,
            workspace,
        };
        // SAFETY: the workspace lies in the space, which never moves. Both positions are starts of
        // code that `install` copied in. That code touches the registers, the workspace, the jump
        // cache and the edge log within their bounds, the shadows within their guards, and guest
        // bytes that have a fast shadow or that `admit` has seen to be near a base in the space.
        let (detour, rest, argument) = unsafe {
            (*workspace).fuel = fuel;
            (*workspace).placeholder = *PLACEHOLDER;
            (*workspace).jump_cache = jump_cache;
            (*workspace).edges = assistant.edges as usize;
            let (code, registers) = (self.code.as_ptr(), assistant.registers);
            (*workspace).assistant = &raw mut assistant as usize;
            let enter = code.add(self.routines.enter as usize);
            let enter = std::mem::transmute::<*const u8, Enter>(enter);
            let detour = enter(registers, origin, code.add(entry.0 as usize));
            (detour, (*workspace).fuel, (*workspace).arguments[0])
        };
        registers.notice_overwritten();
        let exit = match self.output.detours[detour as usize] {
            Detour::Leave(exit) | Detour::Access { exit, .. } => exit,
            _ => Exit {
                address: argument,
                refund: 0,
                reason: Reason::NotCompiled,
            },
        };
        Some(Stop {
            address: exit.address,
            instructions: (fuel - rest) as u64 - u64::from(exit.refund),
            reason: exit.reason,
        })
    }
}
