//! A system call's argument registers. One is demanded only when the call uses it, so a symbolic
//! value left in another never causes a fork.

use chef_vm::{Cpu, Expr, Slot};

use crate::outcome::{Outcome, Stop};

pub struct Arguments([Result<u64, Expr>; 6]);

impl Arguments {
    pub fn of(cpu: &Cpu) -> Self {
        let slots = [
            Slot::RDI,
            Slot::RSI,
            Slot::RDX,
            Slot::R10,
            Slot::R8,
            Slot::R9,
        ];
        Self(slots.map(|slot| cpu.concrete(slot)))
    }

    /// The argument with this index, cut to the width of the parameter that takes it.
    pub fn get<T: FromRegister>(&self, index: usize) -> Outcome<T> {
        self.0[index]
            .map(T::from_register)
            .map_err(Stop::NeedsValue)
    }
}

pub trait FromRegister {
    fn from_register(value: u64) -> Self;
}

macro_rules! from_register {
    ($($integer:ty),*) => {$(
        impl FromRegister for $integer {
            fn from_register(value: u64) -> Self {
                value as Self
            }
        }
    )*};
}

from_register!(u64, i64, u32, i32);
