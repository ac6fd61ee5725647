//! Runs a case on the host CPU. A signal handler swaps the thread's whole context for the case's,
//! and swaps it back at the next signal, which is the case's fault or its `int3`.

use crate::state::{FS_BASE, GS_BASE, *};
use libc::*;
use std::arch::asm;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr};

const SIGNALS: [c_int; 5] = [SIGTRAP, SIGSEGV, SIGBUS, SIGFPE, SIGILL];
const GENERAL: [c_int; 16] = [
    REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9,
    REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
];
const ARCH_SET_GS: u64 = 0x1001;
const ARCH_SET_FS: u64 = 0x1002;
/// The word of a signal frame's `xsave` header that says which parts to load.
const XSAVE_PARTS: usize = 64;
const X87_AND_SSE: u64 = 3;
const SIGNAL_STACK_BYTES: usize = 1 << 17;

/// The mappings and the handlers belong to the process, so one test at a time has them.
static IN_USE: Mutex<()> = Mutex::new(());
static EXCHANGE: AtomicPtr<Exchange> = AtomicPtr::new(ptr::null_mut());

/// Holds the context that is not running.
struct Exchange {
    state: State,
    own_fs_base: u64,
    case_is_running: bool,
}

pub struct Host {
    _in_use: MutexGuard<'static, ()>,
    _signal_stack: Vec<u8>,
    old_stack: stack_t,
    old_actions: [sigaction; SIGNALS.len()],
}

/// # Safety
///
/// While `fs` is not the thread's own, nothing may use thread-local storage.
unsafe fn set_segment_base(which: u64, base: u64) {
    // SAFETY: the call changes only the base, for which the caller answers.
    unsafe {
        asm!("syscall", inout("rax") SYS_arch_prctl => _, in("rdi") which, in("rsi") base,
             out("rcx") _, out("r11") _);
    }
}

extern "C" fn swap_contexts(signal: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    // SAFETY: `Host::run` points this at an exchange that it leaves alone until it is resumed.
    let Some(exchange) = (unsafe { EXCHANGE.load(Ordering::SeqCst).as_mut() }) else {
        std::process::abort();
    };
    exchange.case_is_running ^= true;
    let fs_base = if exchange.case_is_running {
        FS_BASE
    } else {
        exchange.own_fs_base
    };
    // SAFETY: neither this handler nor a case uses thread-local storage. The kernel's frame holds
    // an `xsave` area, which starts as an `fxsave` image does.
    let (image, address) = unsafe {
        set_segment_base(ARCH_SET_FS, fs_base);
        let image = context.uc_mcontext.fpregs.cast::<[u64; XSAVE_PARTS + 1]>();
        (&mut *image, info.si_addr() as u64)
    };
    let state = &mut exchange.state;
    let mut swap = |register: c_int, value: &mut u64| {
        let saved = &mut context.uc_mcontext.gregs[register as usize];
        *value = mem::replace(saved, *value as i64) as u64;
    };
    for (register, value) in GENERAL.into_iter().zip(&mut state.general) {
        swap(register, value);
    }
    swap(REG_RIP, &mut state.rip);
    swap(REG_EFL, &mut state.flags);
    image[..FLOAT_WORDS].swap_with_slice(&mut state.floats);
    image[XSAVE_PARTS] |= X87_AND_SSE;
    state.ending = match signal {
        SIGTRAP => Ending::Breakpoint,
        SIGFPE => Ending::Divide,
        SIGILL => Ending::Invalid,
        _ if info.si_code == SI_KERNEL => Ending::Protection,
        _ => Ending::page_fault(address),
    };
}

impl Host {
    pub fn new() -> Host {
        let in_use = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
        let mut signal_stack = vec![0; SIGNAL_STACK_BYTES];
        let stack = stack_t {
            ss_sp: signal_stack.as_mut_ptr().cast(),
            ss_flags: 0,
            ss_size: SIGNAL_STACK_BYTES,
        };
        // SAFETY: the mappings replace nothing, the stack lives until `drop` takes it away, the
        // handler has the signature for `SA_SIGINFO`, and nothing else uses `gs`.
        unsafe {
            for (range, protection) in MAPPINGS {
                let (start, len) = (range.start as *mut c_void, range.count());
                let flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
                assert_eq!(
                    mmap(start, len, protection_bits(protection), flags, -1, 0),
                    start
                );
            }
            set_segment_base(ARCH_SET_GS, GS_BASE);
            let (mut old_stack, mut action): (stack_t, sigaction) = mem::zeroed();
            assert_eq!(sigaltstack(&stack, &mut old_stack), 0);
            action.sa_sigaction = swap_contexts as *const () as usize;
            action.sa_flags = SA_SIGINFO | SA_ONSTACK;
            let old_actions = SIGNALS.map(|signal| {
                let mut old = mem::zeroed();
                assert_eq!(sigaction(signal, &action, &mut old), 0);
                old
            });
            Host {
                _in_use: in_use,
                _signal_stack: signal_stack,
                old_stack,
                old_actions,
            }
        }
    }

    fn memory(&mut self, start: u64, len: usize) -> &mut [u8] {
        // SAFETY: callers stay within `MAPPINGS`, which `self` owns.
        unsafe { std::slice::from_raw_parts_mut(start as *mut u8, len) }
    }

    fn write_data(&mut self, data: &[u8]) {
        let (writable, read_only) = data.split_at(2 * PAGE);
        self.memory(DATA, 2 * PAGE).copy_from_slice(writable);
        if self.memory(READ_ONLY, PAGE) != read_only {
            // SAFETY: the page is one of `MAPPINGS`.
            let protect = |bits| assert_eq!(unsafe { mprotect(READ_ONLY as _, PAGE, bits) }, 0);
            protect(PROT_READ | PROT_WRITE);
            self.memory(READ_ONLY, PAGE).copy_from_slice(read_only);
            protect(PROT_READ);
        }
    }
}

impl Runner for Host {
    fn load(&mut self, program: &Program) {
        self.memory(CODE, PAGE).copy_from_slice(&program.page());
    }

    fn run(&mut self, start: &State) -> State {
        self.write_data(&start.data);
        let own_fs_base;
        // SAFETY: the ABI keeps the thread's own pointer at `fs:0`.
        unsafe { asm!("mov {}, fs:0", out(reg) own_fs_base) };
        let exchange = UnsafeCell::new(Exchange {
            state: start.clone(),
            own_fs_base,
            case_is_running: false,
        });
        EXCHANGE.store(exchange.get(), Ordering::SeqCst);
        // SAFETY: the handler comes back here with every register as it was. A case has no system
        // call, and the addresses that it uses are in `MAPPINGS` or far from the process's own.
        unsafe { asm!("int3", clobber_abi("sysv64")) };
        EXCHANGE.store(ptr::null_mut(), Ordering::SeqCst);
        let mut end = exchange.into_inner().state;
        end.rip -= u64::from(end.ending == Ending::Breakpoint);
        end.data.copy_from_slice(self.memory(DATA, 3 * PAGE));
        end.normalized()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // SAFETY: this undoes what `new` did.
        unsafe {
            for (signal, action) in SIGNALS.into_iter().zip(&self.old_actions) {
                sigaction(signal, action, ptr::null_mut());
            }
            sigaltstack(&self.old_stack, ptr::null_mut());
            for (range, _) in MAPPINGS {
                munmap(range.start as _, range.count());
            }
        }
    }
}
