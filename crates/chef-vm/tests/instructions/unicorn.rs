//! Runs a case on Unicorn. It is under the GPL, so only these tests load it, at run time.

use crate::state::*;
use chef_setup::Wheel;
use libloading::Library;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::ptr;

const WHEEL: Wheel = Wheel {
    kind: "oracles",
    name: "unicorn",
    requirement: "unicorn==2.1.4",
    url: "https://files.pythonhosted.org/packages/e7/df/\
          ded5e3684c2d7600b30cc8a7530277b8cb36644a1a9d34cade7ebb45604c/\
          unicorn-2.1.4-cp37-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    sha256: "9d6e6dea140560de4ebd8446661f7ef84a357d428c14a3ef09dacd306ec8c239",
    folder: "unicorn/lib",
    library: "libunicorn.so.2",
};

/// The numbers of Unicorn's C interface.
mod api {
    pub const X86: usize = 4;
    pub const MODE_64: usize = 8;
    pub const EPYC: usize = 35;
    pub const SET_CPU_MODEL: usize = 7 | 1 << 26 | 1 << 30;
    pub const FORGET_CODE: usize = 9 | 2 << 26 | 1 << 30;
    pub const HOOK_INTERRUPT: usize = 1;
    pub const INVALID_INSTRUCTION: i32 = 10;

    pub const GENERAL: [usize; 16] = [
        35, 38, 40, 37, 44, 36, 43, 39, 106, 107, 108, 109, 110, 111, 112, 113,
    ];
    pub const EFLAGS: usize = 25;
    pub const FPSW: usize = 31;
    pub const RIP: usize = 41;
    pub const ST0: usize = 114;
    pub const XMM0: usize = 122;
    pub const FPCW: usize = 246;
    pub const FPTAG: usize = 247;
    pub const MXCSR: usize = 249;
    pub const FS_BASE: usize = 250;
    pub const GS_BASE: usize = 251;
}

const INTERRUPT_FLAG: u64 = 0x200;

/// Every function that we call takes up to seven words, and some are variadic.
type Function = unsafe extern "C" fn(usize, ...) -> c_int;

pub struct Unicorn {
    engine: usize,
    /// Restored before each run, because Unicorn would take two faults in a row for a double one.
    fresh_context: usize,
    interrupt: Cell<Option<u32>>,
    read_register: Function,
    write_register: Function,
    library: Library,
}

fn function(library: &Library, name: &str) -> Function {
    // SAFETY: the pinned library's functions take words and return an error code.
    *unsafe { library.get(name.as_bytes()) }.expect(name)
}

extern "C" fn on_interrupt(_: *mut c_void, number: u32, unicorn: &Unicorn) {
    unicorn.interrupt.set(Some(number));
    unicorn.call("uc_emu_stop", &[]);
}

impl Unicorn {
    pub fn new() -> Box<Unicorn> {
        let path = WHEEL
            .fetch(&mut |_| ())
            .unwrap_or_else(|error| panic!("{error}"));
        // SAFETY: the library is pinned by its hash, and loading it has no effects.
        let library = unsafe { Library::new(path) }.expect("Unicorn loads");
        let (mut engine, mut hook) = (0usize, 0usize);
        // SAFETY: these are the arguments of `uc_open`.
        let opened = unsafe { function(&library, "uc_open")(api::X86, api::MODE_64, &mut engine) };
        assert_eq!(opened, 0);
        let mut unicorn = Box::new(Unicorn {
            engine,
            fresh_context: 0,
            interrupt: Cell::new(None),
            read_register: function(&library, "uc_reg_read"),
            write_register: function(&library, "uc_reg_write"),
            library,
        });
        unicorn.call("uc_ctl", &[api::SET_CPU_MODEL, api::EPYC]);
        for (range, protection) in MAPPINGS {
            let bits = protection_bits(protection) as usize;
            unicorn.call("uc_mem_map", &[range.start as usize, range.count(), bits]);
        }
        unicorn.set(api::FS_BASE, [FS_BASE, 0]);
        unicorn.set(api::GS_BASE, [GS_BASE, 0]);
        let mut context = 0usize;
        unicorn.call("uc_context_alloc", &[&raw mut context as usize]);
        unicorn.call("uc_context_save", &[context]);
        unicorn.fresh_context = context;
        let (callback, data) = (on_interrupt as *const (), ptr::from_ref(&*unicorn));
        let arguments = [
            &raw mut hook as usize,
            api::HOOK_INTERRUPT,
            callback as _,
            data as _,
            1,
        ];
        unicorn.call("uc_hook_add", &arguments);
        unicorn
    }

    /// The engine is the first argument, and those left out at the end are zero.
    fn try_call(&self, name: &str, arguments: &[usize]) -> c_int {
        let [a, b, c, d, e, f] = std::array::from_fn(|i| arguments.get(i).copied().unwrap_or(0));
        // SAFETY: each caller passes what the function of that name takes.
        unsafe { function(&self.library, name)(self.engine, a, b, c, d, e, f) }
    }

    fn call(&self, name: &str, arguments: &[usize]) {
        assert_eq!(self.try_call(name, arguments), 0, "{name}");
    }

    fn set(&self, register: usize, value: [u64; 2]) {
        // SAFETY: no register that we name is over 16 bytes.
        let error = unsafe { (self.write_register)(self.engine, register, &value) };
        assert_eq!(error, 0);
    }

    fn get(&self, register: usize) -> [u64; 2] {
        let mut value = [0; 2];
        // SAFETY: no register that we name is over 16 bytes.
        let error = unsafe { (self.read_register)(self.engine, register, &mut value) };
        assert_eq!(error, 0);
        value
    }

    fn write(&self, address: u64, bytes: &[u8]) {
        self.call(
            "uc_mem_write",
            &[address as usize, bytes.as_ptr() as usize, bytes.len()],
        );
    }
}

/// The x87 and vector registers, each with the index of its first word in [`State::floats`].
fn wide_registers() -> impl Iterator<Item = (usize, usize)> {
    let registers = (api::ST0..api::ST0 + 8).chain(api::XMM0..api::XMM0 + 16);
    registers.zip((X87_STACK..).step_by(2))
}

impl Runner for Unicorn {
    fn load(&mut self, program: &Program) {
        self.write(CODE, &program.page());
        self.call(
            "uc_ctl",
            &[api::FORGET_CODE, CODE as usize, CODE as usize + PAGE],
        );
    }

    fn run(&mut self, start: &State) -> State {
        self.call("uc_context_restore", &[self.fresh_context]);
        self.write(DATA, &start.data);
        let x87 = start.floats[X87_CONTROL];
        let empty_tags = (0..8).map(|index| (!x87 >> (32 + index) & 1) * (3 << (2 * index)));
        let control = [
            (api::EFLAGS, start.flags | INTERRUPT_FLAG),
            (api::FPCW, x87 & 0xffff),
            (api::FPSW, x87 >> 16 & 0xffff),
            (api::FPTAG, empty_tags.sum()),
            (api::MXCSR, start.floats[MXCSR]),
        ];
        for (register, value) in api::GENERAL.into_iter().zip(start.general).chain(control) {
            self.set(register, [value, 0]);
        }
        for (register, index) in wide_registers() {
            self.set(register, [start.floats[index], start.floats[index + 1]]);
        }

        let error = self.try_call("uc_emu_start", &[start.rip as usize, usize::MAX]);

        let mut end = start.clone();
        end.ending = match (error, self.interrupt.take()) {
            (0, Some(0)) => Ending::Divide,
            (0, Some(3)) => Ending::Breakpoint,
            (api::INVALID_INSTRUCTION, _) => Ending::Invalid,
            _ => Ending::Protection,
        };
        let word = |register| self.get(register)[0];
        end.general = api::GENERAL.map(word);
        end.rip = word(api::RIP).wrapping_sub((end.ending == Ending::Breakpoint).into());
        end.flags = word(api::EFLAGS);
        let tags = word(api::FPTAG);
        let in_use = (0..8).map(|index| u64::from(tags >> (2 * index) & 3 != 3) << index);
        end.floats[X87_CONTROL] =
            word(api::FPCW) | word(api::FPSW) << 16 | in_use.sum::<u64>() << 32;
        end.floats[MXCSR] = word(api::MXCSR);
        for (register, index) in wide_registers() {
            end.floats[index..][..2].copy_from_slice(&self.get(register));
        }
        self.call(
            "uc_mem_read",
            &[
                DATA as usize,
                end.data.as_mut_ptr() as usize,
                end.data.len(),
            ],
        );
        end.normalized()
    }
}
