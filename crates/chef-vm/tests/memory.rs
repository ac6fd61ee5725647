//! Checks guest memory against a plain array of bytes, under seeded random operations.

use chef_expr::{Evaluator, Expr, Model, Width};
use chef_vm::{
    ADDRESS_LIMIT, Access, Concrete, Exit, Fault, Grain, Machine, PAGE_SIZE, Protection, ReadError,
    Slot, Snapshot, SymbolicByte, Tiering, Value,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::ops::Range;

/// The pages in use, which lie on both sides of an edge between the snapshots' chunks.
const PAGES: usize = 8;
const START: u64 = 60 * PAGE_SIZE;
const END: u64 = START + PAGES as u64 * PAGE_SIZE;
const CODE: u64 = 0x100_0000;
/// `mov rax, [rdi]` and `mov [rdi], rax`, each followed by `int3`.
const LOAD_THEN_STORE: [u8; 8] = [0x48, 0x8b, 0x07, 0xcc, 0x48, 0x89, 0x07, 0xcc];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Byte {
    Concrete(u8),
    Symbolic(SymbolicByte),
}

#[derive(Clone)]
struct Reference {
    protections: [Option<Protection>; PAGES],
    bytes: Vec<Byte>,
}

impl Reference {
    fn protection(&self, address: u64) -> Option<Protection> {
        *self
            .protections
            .get((address.checked_sub(START)? / PAGE_SIZE) as usize)?
    }

    fn access(&mut self, address: u64, len: usize, access: Access) -> Result<&mut [Byte], Fault> {
        let allows = |protection: Protection| match access {
            Access::Write => protection.contains(Protection::WRITE),
            _ => protection != Protection::NONE,
        };
        match (address..address + len as u64).find(|&at| !self.protection(at).is_some_and(allows)) {
            Some(address) => Err(Fault::Access { address, access }),
            None => Ok(&mut self.bytes[(address - START) as usize..][..len]),
        }
    }

    fn write(&mut self, address: u64, bytes: &[Byte]) -> Result<(), Fault> {
        self.access(address, bytes.len(), Access::Write)?
            .copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, address: u64, len: usize) -> Result<Vec<Byte>, Fault> {
        Ok(self.access(address, len, Access::Read)?.to_vec())
    }
}

struct Test {
    rng: SmallRng,
    machine: Machine,
    reference: Reference,
    saved: Vec<(Snapshot, Reference)>,
    context: Concrete,
    model: Model,
    evaluator: Evaluator,
}

impl Test {
    fn new(seed: u64) -> Test {
        let mut machine = Machine::new(Tiering::Eager).unwrap();
        machine.memory.map(CODE, PAGE_SIZE, Protection::EXECUTE);
        machine.memory.initialize(CODE, &LOAD_THEN_STORE);
        Test {
            rng: SmallRng::seed_from_u64(seed),
            machine,
            reference: Reference {
                protections: [None; PAGES],
                bytes: vec![Byte::Concrete(0); (END - START) as usize],
            },
            saved: Vec::new(),
            context: Concrete::default(),
            model: Model::default(),
            evaluator: Evaluator::new(),
        }
    }

    /// Near the edge of a page, so that operations overlap and straddle.
    fn address(&mut self) -> u64 {
        START + self.rng.random_range(0..=PAGES as u64) * PAGE_SIZE + self.rng.random_range(0..96)
            - 72
    }

    fn width(&mut self) -> Width {
        Width::new(8 << self.rng.random_range(0..4))
    }

    fn len(&mut self) -> usize {
        let longest = if self.rng.random_bool(0.9) {
            40
        } else {
            2 * PAGE_SIZE as usize
        };
        self.rng.random_range(1..longest)
    }

    fn value(&mut self, width: Width) -> (Value, Vec<Byte>) {
        let number = self.rng.random::<u64>() & width.mask();
        let bytes = number.to_le_bytes().into_iter().take(width.bytes());
        if self.rng.random() {
            return (Value::Concrete(number), bytes.map(Byte::Concrete).collect());
        }
        let pool = &mut self.context.0;
        let variables: Vec<_> = bytes.map(|byte| pool.var(self.model.push(byte))).collect();
        let expr = variables
            .into_iter()
            .reduce(|low, high| pool.concat(high, low))
            .unwrap();
        let parts = (0..width.bytes()).map(|index| Byte::Symbolic(SymbolicByte::new(expr, index)));
        (Value::Symbolic(expr), parts.collect())
    }

    fn evaluate(&mut self, expr: Expr) -> u64 {
        self.evaluator.eval(&self.context.0, &self.model, expr)
    }

    fn change_mapping(&mut self) {
        let first = self.rng.random_range(0..PAGES);
        let pages: Range<usize> = first..PAGES.min(first + self.rng.random_range(1..4));
        let start = START + first as u64 * PAGE_SIZE;
        let len = pages.len() as u64 * PAGE_SIZE - self.rng.random_range(0..2);
        let protection = Protection::from_bits([3, 3, 3, 3, 7, 1, 0][self.rng.random_range(0..7)]);
        let (memory, reference) = (&mut self.machine.memory, &mut self.reference);
        let old = &mut reference.protections[pages.clone()];
        assert_eq!(memory.is_free(start, len), old.iter().all(Option::is_none));
        match self.rng.random_range(0..6) {
            0 => {
                memory.unmap(start, len);
                old.fill(None);
            }
            1 | 2 => {
                memory.map(start, len, protection);
                old.fill(Some(protection));
            }
            _ => {
                let is_mapped = old.iter().all(Option::is_some);
                assert_eq!(memory.protect(start, len, protection).is_ok(), is_mapped);
                return if is_mapped {
                    old.fill(Some(protection))
                };
            }
        }
        let offset = (start - START) as usize;
        reference.bytes[offset..][..pages.len() * PAGE_SIZE as usize].fill(Byte::Concrete(0));
    }

    fn find_free(&mut self) {
        let pages = self.rng.random_range(1..4);
        let is_free = |start: &u64| {
            (0..pages).all(|page| {
                self.reference
                    .protection(start + page * PAGE_SIZE)
                    .is_none()
            })
        };
        let highest = (pages..).map(|down| END - down * PAGE_SIZE).find(is_free);
        assert_eq!(
            self.machine.memory.find_free(pages * PAGE_SIZE, END),
            highest
        );
    }

    /// Runs the instruction at `CODE + offset`, which is compiled and so uses the shadows.
    fn execute(&mut self, offset: u64, address: u64, rax: Value) -> Result<Value, Fault> {
        self.machine.cpu.rip = CODE + offset;
        self.machine.cpu.set_concrete(Slot::RDI, address);
        self.machine.cpu.set(Slot::RAX, rax);
        match self.machine.run(&mut self.context, u64::MAX) {
            Exit::Fault(Fault::Breakpoint) => Ok(self.machine.cpu.get(Slot::RAX)),
            Exit::Fault(fault) => Err(fault),
            exit => panic!("{exit:?}"),
        }
    }

    fn store(&mut self) {
        let (address, width) = (self.address(), self.width());
        let (value, bytes) = self.value(width);
        let stored = match width {
            Width::W64 => self.execute(4, address, value).map(drop),
            _ => self.machine.memory.store_value(address, width, value),
        };
        assert_eq!(stored, self.reference.write(address, &bytes));
    }

    fn load(&mut self) {
        let (address, width) = (self.address(), self.width());
        let loaded = match width {
            Width::W64 => self.execute(0, address, Value::Concrete(0)),
            _ => self
                .machine
                .memory
                .load_value(&mut self.context, address, width),
        };
        let found = loaded.map(|value| match value {
            Value::Concrete(value) => (value, false),
            Value::Symbolic(expr) => (self.evaluate(expr), true),
        });
        let expected = self.reference.read(address, width.bytes()).map(|bytes| {
            bytes
                .iter()
                .rev()
                .fold((0, false), |(word, is_symbolic), &byte| match byte {
                    Byte::Concrete(byte) => (word << 8 | u64::from(byte), is_symbolic),
                    Byte::Symbolic(byte) => (
                        word << 8 | u64::from(byte.of(self.evaluate(byte.expr()))),
                        true,
                    ),
                })
        });
        assert_eq!(found, expected);
    }

    fn write(&mut self) {
        let (address, mut bytes) = (self.address(), vec![0; self.len()]);
        self.rng.fill(&mut bytes[..]);
        let expected = self.reference.write(
            address,
            &Vec::from_iter(bytes.iter().copied().map(Byte::Concrete)),
        );
        assert_eq!(self.machine.memory.write(address, &bytes), expected);
    }

    fn read(&mut self) {
        let (address, mut buffer) = (self.address(), vec![0; self.len()]);
        let expected = self
            .reference
            .read(address, buffer.len())
            .map_err(ReadError::Fault)
            .and_then(|bytes| {
                let concrete = bytes.into_iter().map(|byte| match byte {
                    Byte::Concrete(byte) => Ok(byte),
                    Byte::Symbolic(byte) => Err(ReadError::Symbolic(byte.expr())),
                });
                concrete.collect()
            });
        assert_eq!(
            self.machine
                .memory
                .read(address, &mut buffer)
                .map(|()| buffer),
            expected
        );
    }

    fn copy(&mut self) {
        let (from, to, len) = (self.address(), self.address(), self.len());
        let expected = self
            .reference
            .read(from, len)
            .and_then(|bytes| self.reference.write(to, &bytes));
        let memory = &mut self.machine.memory;
        assert_eq!(
            memory
                .read_bytes(from, len)
                .and_then(|bytes| memory.write_bytes(to, &bytes)),
            expected
        );
    }

    fn concretize(&mut self) {
        let chosen = self.rng.random_range(0..3);
        let (pool, model, evaluator) = (&self.context.0, &self.model, &mut self.evaluator);
        let mut value_of =
            |expr: Expr| (expr.index() % 3 == chosen).then(|| evaluator.eval(pool, model, expr));
        self.machine.concretize(&mut value_of);
        for byte in &mut self.reference.bytes {
            if let Byte::Symbolic(part) = *byte
                && let Some(value) = value_of(part.expr())
            {
                *byte = Byte::Concrete(part.of(value));
            }
        }
    }

    fn save(&mut self) {
        let grain = [Grain::Lines, Grain::Lines, Grain::Pages][self.rng.random_range(0..3)];
        let snapshot = self.machine.snapshot(grain);
        self.saved.push((snapshot, self.reference.clone()));
    }

    fn restore(&mut self) {
        if !self.saved.is_empty() {
            let (snapshot, reference) = &self.saved[self.rng.random_range(0..self.saved.len())];
            self.machine.restore(snapshot);
            self.reference = reference.clone();
            self.compare_everything();
        }
    }

    /// Uses only what leaves the memory's inner state alone.
    fn compare_everything(&self) {
        let memory = &self.machine.memory;
        let mut bytes: Vec<_> = (START..END)
            .map(|at| Byte::Concrete(memory.peek(at, Width::W8) as u8))
            .collect();
        for (offset, byte) in memory.symbolic_in(START, bytes.len()) {
            bytes[offset] = Byte::Symbolic(byte);
        }
        assert!(bytes == self.reference.bytes);
        for page in (START..END).step_by(PAGE_SIZE as usize) {
            let listed = memory.mappings().find(|(range, _)| range.contains(&page));
            assert_eq!(
                listed.map(|mapping| mapping.1),
                self.reference.protection(page)
            );
            assert_eq!(memory.protection(page), self.reference.protection(page));
        }
    }
}

#[test]
fn the_last_byte_of_the_address_space_is_like_any_other() {
    let mut memory = Machine::new(Tiering::InterpretOnly).unwrap().memory;
    memory.map(ADDRESS_LIMIT - PAGE_SIZE, PAGE_SIZE, Protection::WRITE);
    let (last, value) = (ADDRESS_LIMIT - 1, Value::Concrete(7));
    memory.store_value(last, Width::W8, value).unwrap();
    let mut load = |width| memory.load_value(&mut Concrete::default(), last, width);
    assert_eq!(load(Width::W8), Ok(value));
    assert!(load(Width::W16).is_err());
}

#[test]
fn memory_behaves_as_an_array_of_bytes() {
    for seed in 0..20 {
        let mut test = Test::new(seed);
        for _ in 0..5000 {
            match test.rng.random_range(0..100) {
                0..8 => test.change_mapping(),
                8 => test.find_free(),
                9 => test.concretize(),
                10..12 => test.save(),
                12..14 => test.restore(),
                14..20 => test.write(),
                20..26 => test.read(),
                26..32 => test.copy(),
                32..66 => test.store(),
                _ => test.load(),
            }
        }
        test.compare_everything();
        assert!(test.machine.counters().compiled > 0);
    }
}
