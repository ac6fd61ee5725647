//! What compiled code does not do itself. It names a detour by number, and either leaves or has
//! the assistant do the work and goes on.

use crate::links::Links;
use crate::space::Workspace;
use crate::{ADDRESS_LIMIT, AccessKind, Edge, EdgeLog, GRANULE_BYTES, Registers, SlowAccess};
use chef_expr::divide_wide;
use chef_lift::{Condition, FloatCall};

/// Why compiled code has left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// It jumped to an address that has no trace.
    NotCompiled,
    /// The instruction needs the interpreter, whether or not it starts a trace.
    NeedsInterpreter,
    /// The address is past the instruction.
    Hypercall(u8),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit {
    pub address: u64,
    /// Instructions that were taken from the fuel and have not run.
    pub refund: u16,
    pub reason: Reason,
}

/// Bytes at an offset from a base.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub offset: i32,
    pub len: u8,
    pub kind: AccessKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Detour {
    Leave(Exit),
    /// The argument is the base plus `skew`.
    Access {
        span: Span,
        skew: i32,
        /// How many the shadow check covers.
        granules: u8,
        exit: Exit,
    },
    /// Enters the address in the argument into the jump cache, or else leaves for it.
    Jump,
    Float(FloatCall<()>),
    Condition(Condition),
    DivideWide,
    NoteEdge,
}

/// The pointers are those that compiled code is using, and it waits while they are used here.
pub(crate) struct Assistant<'a> {
    pub detours: &'a [Detour],
    pub links: &'a mut Links,
    pub memory: &'a mut dyn SlowAccess,
    pub registers: *mut Registers,
    pub edges: *mut EdgeLog,
    pub workspace: *mut Workspace,
}

/// Returns whether compiled code goes on.
pub(crate) extern "sysv64" fn assist(assistant: &mut Assistant, number: u32) -> bool {
    // SAFETY: `Jit::run` made the pointers from unique borrows that outlast the run. Compiled code
    // is waiting for this call, and nothing else reaches the workspace.
    let ([a, b, c], registers, edges) = unsafe {
        let arguments = (*assistant.workspace).arguments;
        (arguments, &mut *assistant.registers, &mut *assistant.edges)
    };
    let result = match assistant.detours[number as usize] {
        Detour::Leave(_) => return false,
        Detour::Access {
            span,
            skew,
            granules,
            ..
        } => {
            return admit(
                assistant.memory,
                a.wrapping_sub(skew as u64),
                span,
                granules,
            );
        }
        Detour::Jump => return assistant.links.cache(a),
        Detour::Float(call) => registers.float(call.with(a, b)),
        Detour::Condition(condition) => registers.test(condition),
        Detour::DivideWide => divide_wide(a, b, c),
        Detour::NoteEdge => {
            edges.note(Edge {
                from: a,
                to: b,
                opcode: Some(c as u32),
            });
            0
        }
    };
    // SAFETY: as above.
    unsafe { (*assistant.workspace).arguments[0] = result };
    true
}

#[inline]
fn admit(memory: &mut dyn SlowAccess, base: u64, span: Span, granules: u8) -> bool {
    const GRANULE: u64 = GRANULE_BYTES as u64;
    let start = base.wrapping_add(span.offset as u64);
    let window = (base & !(GRANULE - 1)).wrapping_add(span.offset as u64 & !(GRANULE - 1));
    // Later checks rely on the base being in bounds.
    if base.max(start).max(window) >= ADDRESS_LIMIT {
        return false;
    }
    let window = window..window + u64::from(granules) * GRANULE;
    memory.admit(start..start + u64::from(span.len), span.kind, window)
}
