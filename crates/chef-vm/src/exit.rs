//! Why the machine stopped.

use chef_expr::{Expr, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// The instruction limit was reached.
    Budget,
    /// `rip` is past the instruction.
    Syscall,
    /// `rip` is past the instruction.
    Hypercall(u8),
    /// `rip` is at the instruction, which has changed no register.
    Fault(Fault),
    /// The instruction at `rip` is valid, but the lifter does not know it.
    Unsupported,
    /// The instruction at `rip` waits for [`Machine::supply`](crate::Machine::supply). Running
    /// again without an answer gives the same exit.
    Symbolic(Expr, Need),
}

/// What a symbolic value is needed for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// A branch condition, or an operand that must be concrete.
    Value,
    /// A jump target.
    Jump,
    /// The base of a store.
    Write { offset: i32, width: Width },
    /// The base of a load, which [`Machine::supply_result`](crate::Machine::supply_result) can
    /// answer too.
    Read { offset: i32, width: Width },
    /// Answer with `supply_result`.
    UpperBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Access {
        address: u64,
        access: Access,
    },
    Divide,
    InvalidInstruction,
    Breakpoint,
    /// A privileged instruction or a misaligned vector.
    Protection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Execute,
}
