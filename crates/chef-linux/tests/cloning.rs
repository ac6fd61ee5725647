//! A kernel is cloned for every path, so a clone must copy nothing. This counts allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use chef_linux::{Kernel, Launch, Stdio};
use chef_vm::{Machine, Tiering};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `alloc` above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn a_clone_allocates_nothing() {
    let launch = Launch {
        program: "/bin/sh".into(),
        args: vec!["argument".into()],
        env: vec![("NAME".into(), "value".into())],
        cwd: "/".into(),
        stdio: Stdio::Capture,
        host: Default::default(),
        outside: None,
    };
    let mut machine = Machine::new(Tiering::InterpretOnly).unwrap();
    let kernel = Kernel::boot(&launch, &mut machine).unwrap();
    let before = ALLOCATIONS.get();
    assert!(before > 0);
    std::hint::black_box(kernel.clone());
    assert_eq!(ALLOCATIONS.get(), before);
    assert!(size_of::<Kernel>() <= 256);
}
