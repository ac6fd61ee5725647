//! Runs a case on the VM, with concrete values or with some of them hidden behind variables.

use crate::state::*;
use chef_expr::{Evaluator, Expr, Model, Width};
use chef_vm::{
    Concrete, Exit, Fault, Features, Machine, PAGE_SIZE, Protection, Slot, Tiering, Value,
};
use rand::Rng;
use rand::rngs::SmallRng;
use std::ops::Range;

/// More than any case runs.
const INSTRUCTION_LIMIT: u64 = 1 << 24;

pub struct Guest {
    pub machine: Machine,
    context: Concrete,
    model: Model,
    evaluator: Evaluator,
    /// How often the last run needed the value of an expression.
    pub questions: usize,
    /// How many instructions of the last run were interpreted.
    pub interpreted: u64,
}

/// Each slot that [`State::floats`] holds, with its index there.
fn float_slots() -> impl Iterator<Item = (usize, Slot)> {
    (0..FLOAT_WORDS).map(|index| match index {
        MXCSR => (index, Slot::MXCSR),
        XMM.. => (index, Slot::xmm((index - XMM) / 2, index % 2)),
        _ => (index, Slot::x87(index)),
    })
}

impl Guest {
    pub fn new(tiering: Tiering) -> Guest {
        Guest::with_features(tiering, Features::default())
    }

    pub fn with_features(tiering: Tiering, features: Features) -> Guest {
        let mut machine = Machine::with_features(tiering, features).unwrap();
        for (range, protection) in MAPPINGS {
            machine
                .memory
                .map(range.start, range.end - range.start, protection);
        }
        // The lifter takes fewer liberties with code that can change.
        machine
            .memory
            .protect(CODE, PAGE_SIZE, Protection::EXECUTE)
            .unwrap();
        let (model, evaluator) = Default::default();
        Guest {
            machine,
            context: Concrete::default(),
            model,
            evaluator,
            questions: 0,
            interpreted: 0,
        }
    }

    pub fn make_code_writable(&mut self) {
        let protection = Protection::EXECUTE | Protection::WRITE;
        self.machine
            .memory
            .protect(CODE, PAGE_SIZE, protection)
            .unwrap();
    }

    pub fn begin(&mut self, start: &State) {
        let cpu = &mut self.machine.cpu;
        *cpu = Default::default();
        cpu.rip = start.rip;
        cpu.set_rflags(start.flags);
        cpu.set_concrete(Slot::FS_BASE, FS_BASE);
        cpu.set_concrete(Slot::GS_BASE, GS_BASE);
        for (number, &value) in start.general.iter().enumerate() {
            cpu.set_concrete(Slot::general(number), value);
        }
        for (index, slot) in float_slots() {
            cpu.set_concrete(slot, start.floats[index]);
        }
        self.machine.memory.initialize(DATA, &start.data);
        (self.questions, self.interpreted) = (0, 0);
    }

    /// Runs for about `instructions` more, answering questions from the model.
    pub fn advance(&mut self, instructions: u64) -> Exit {
        let limit = self.machine.instructions() + instructions;
        let interpreted = self.machine.counters().interpreted;
        loop {
            match self.machine.run(&mut self.context, limit) {
                Exit::Symbolic(expr, _) => {
                    let value = self.evaluator.eval(&self.context.0, &self.model, expr);
                    self.machine.supply(expr, value);
                    self.questions += 1;
                }
                exit => {
                    self.interpreted += self.machine.counters().interpreted - interpreted;
                    return exit;
                }
            }
        }
    }

    /// The state now, with every expression evaluated.
    fn state(&mut self, ending: Ending) -> State {
        self.machine
            .concretize(|expr| Some(self.evaluator.eval(&self.context.0, &self.model, expr)));
        let cpu = &self.machine.cpu;
        let word = |slot| cpu.concrete(slot).unwrap();
        let mut floats = [0; FLOAT_WORDS];
        float_slots().for_each(|(index, slot)| floats[index] = word(slot));
        floats[MXCSR] |= word(Slot::SYMBOLIC_EXCEPTIONS);
        let state = State {
            general: std::array::from_fn(|number| word(Slot::general(number))),
            rip: cpu.rip,
            flags: cpu.rflags().unwrap(),
            floats,
            data: self
                .machine
                .memory
                .read_bytes(DATA, 3 * PAGE)
                .unwrap()
                .concrete,
            ending,
        };
        state.normalized()
    }

    pub fn state_at(&mut self, exit: Exit) -> State {
        self.state(match exit {
            Exit::Budget => Ending::Budget,
            Exit::Fault(Fault::Breakpoint) => Ending::Breakpoint,
            Exit::Fault(Fault::Access { address, .. }) => Ending::page_fault(address),
            Exit::Fault(Fault::Protection) => Ending::Protection,
            Exit::Fault(Fault::Divide) => Ending::Divide,
            Exit::Fault(Fault::InvalidInstruction) => Ending::Invalid,
            Exit::Unsupported => Ending::Unsupported,
            _ => panic!("{exit:?} at {:#x}", self.machine.cpu.rip),
        })
    }

    pub fn finish(&mut self) -> State {
        let exit = self.advance(INSTRUCTION_LIMIT);
        self.state_at(exit)
    }

    /// An expression that is `value` under the model. Some of its bytes may be constants, which
    /// gives the simplifier other shapes to work on.
    fn disguise(&mut self, rng: &mut SmallRng, value: u64) -> Expr {
        let symbolic_bytes = [0xff, 0xff, 0x0f, 1, rng.random()][rng.random_range(0..5)];
        self.expression(value, symbolic_bytes)
    }

    fn expression(&mut self, value: u64, symbolic_bytes: u8) -> Expr {
        let pool = &mut self.context.0;
        let bytes: [Expr; 8] = std::array::from_fn(|index| {
            let byte = value.to_le_bytes()[index];
            match symbolic_bytes >> index & 1 {
                0 => pool.constant(Width::W8, byte.into()),
                _ => pool.var(self.model.push(byte)),
            }
        });
        bytes
            .into_iter()
            .reduce(|low, high| pool.concat(high, low))
            .unwrap()
    }

    pub fn hide_wholly(&mut self, slot: Slot) {
        let expr = self.expression(self.machine.cpu.concrete(slot).unwrap(), u8::MAX);
        self.machine.cpu.set(slot, Value::Symbolic(expr));
    }

    /// Makes most of `slots`, of the flags and of the writable words in `ranges` symbolic.
    pub fn hide(&mut self, rng: &mut SmallRng, slots: &[Slot], ranges: &[Range<u64>]) {
        (self.context, self.model) = Default::default();
        self.evaluator.reset();
        for &slot in slots.iter().chain(&Slot::FLAG_OPERANDS[..1]) {
            if let (Ok(value), true) = (self.machine.cpu.concrete(slot), rng.random_bool(0.8)) {
                let expr = self.disguise(rng, value);
                self.machine.cpu.set(slot, Value::of(&self.context.0, expr));
            }
        }
        for address in ranges.iter().flat_map(|range| range.clone().step_by(8)) {
            let mut word = [0; 8];
            let is_writable = (DATA..=READ_ONLY - 8).contains(&address);
            if is_writable
                && self.machine.memory.read(address, &mut word).is_ok()
                && rng.random_bool(0.8)
            {
                let expr = self.disguise(rng, u64::from_le_bytes(word));
                let value = Value::of(&self.context.0, expr);
                self.machine
                    .memory
                    .store_value(address, Width::W64, value)
                    .unwrap();
            }
        }
    }
}

impl Runner for Guest {
    fn load(&mut self, program: &Program) {
        self.machine.memory.initialize(CODE, &program.page());
    }

    fn run(&mut self, start: &State) -> State {
        self.begin(start);
        self.finish()
    }
}
