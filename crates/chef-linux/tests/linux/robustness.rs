//! Seeded noise in ELF headers and in system calls never panics the kernel.

use std::fs;

use chef_linux::{Kernel, Step};
use chef_vm::{ADDRESS_LIMIT, Slot};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::guest::Guest;

const EDGES: [u64; 12] = [
    0xfff,
    0x1000,
    0x2000,
    0x1_0000,
    1 << 31,
    1 << 40,
    ADDRESS_LIMIT - 0x1000,
    ADDRESS_LIMIT - 1,
    i64::MAX as u64,
    libc::AT_FDCWD as u64,
    -0x1000i64 as u64,
    u64::MAX,
];

#[test]
fn mutated_elf_files() {
    let mut guest = Guest::new("endings", &["-pie", "-fpie"]);
    let good = fs::read(&guest.launch.program).unwrap();
    let mut machine = guest.boot().unwrap().machine;
    let mut random = SmallRng::seed_from_u64(1);
    let mut loaded = 0;
    for _ in 0..1000 {
        let mut file = good.clone();
        for _ in 0..random.random_range(1..4) {
            // The program headers are at the start, and the section headers at the end.
            let distance = random.random_range(0..120) * 8;
            let at = *[distance, file.len() - 8 - distance]
                .choose(&mut random)
                .unwrap();
            match random.random() {
                true => file[at + random.random_range(0..8)] = random.random(),
                false => {
                    let edge = EDGES.choose(&mut random).unwrap();
                    file[at..at + 8].copy_from_slice(&edge.to_le_bytes());
                }
            }
        }
        fs::write(&guest.launch.program, file).unwrap();
        guest.launch.host = Default::default();
        machine.memory.unmap(0, ADDRESS_LIMIT);
        if let Ok(kernel) = Kernel::boot(&guest.launch, &mut machine) {
            let (lowest, _) = machine.memory.mappings().next().unwrap();
            machine.cpu.rip = lowest.start + random.random_range(0..0x2000);
            kernel.frames(&machine);
            kernel.symbolize(machine.cpu.rip);
            loaded += 1;
        }
    }
    assert!((100..950).contains(&loaded), "{loaded} of 1000 loaded");
}

#[test]
fn random_system_calls() {
    let guest = Guest::new("phases", &["-static"]);
    let mut run = guest.boot().unwrap();
    run.advance().unwrap();
    let scratch = run.machine.cpu.concrete(Slot::RSP).unwrap() / 0x1000 * 0x1000 - 0x10000;
    let paths = ["file", "host", "host/link", "new", ".", "/proc/self/fd/3"];
    for (address, path) in (scratch..).step_by(64).zip(paths) {
        run.machine.memory.write(address, path.as_bytes()).unwrap();
    }
    let (snapshot, kernel) = (
        run.machine.snapshot(chef_vm::Grain::Lines),
        run.kernel.clone(),
    );
    let mut random = SmallRng::seed_from_u64(2);
    let mut value = || match random.random_range(0..8) {
        0 | 1 => *EDGES.choose(&mut random).unwrap(),
        2 | 3 => scratch + 64 * random.random_range(0..12),
        4 => 1 << random.random_range(0..22),
        _ => random.random_range(0..8),
    };
    let mut numbers = SmallRng::seed_from_u64(3);
    let mut successes = 0;
    for _ in 0..150 {
        run.machine.restore(&snapshot);
        run.kernel = kernel.clone();
        for address in (scratch + 64 * paths.len() as u64..).step_by(8).take(64) {
            (run.machine.memory.write(address, &value().to_le_bytes())).unwrap();
        }
        for _ in 0..500 {
            use Slot as S;
            run.machine.cpu.rip = scratch;
            for slot in [S::RDI, S::RSI, S::RDX, S::R10, S::R8, S::R9] {
                run.machine.cpu.set_concrete(slot, value());
            }
            (run.machine.cpu).set_concrete(S::RAX, numbers.random_range(0..335));
            if run.kernel.syscall(&mut run.machine) != Step::Continue {
                break;
            }
            successes += usize::from(run.machine.cpu.concrete(S::RAX) == Ok(0));
        }
    }
    assert!(successes > 300, "only {successes} calls worked");
}
