//! The engine's side of `guest/chef.h`. The lifter handles `log_pc` and the calls on one value.

use super::{End, Runner};
use crate::Error;
use crate::abi::{
    ADD_SHAPE, ASSUME, BEGIN_TEST, CONCRETIZE, DESCRIBE_CODE, END_SYMBOLIC, FINISH_PATH, IN_ENGINE,
    IS_SYMBOLIC, LONGEST_TEXT, MAKE_INPUT, REPORT, START_SYMBOLIC, field::SETUP_ERROR,
};
use crate::inputs::InputKind;
use crate::report::Text;
use chef_expr::{BinOp, Expr, Var, Width};
use chef_vm::{Access, Bytes, Context, Fault, Slot, SymbolicByte, Value};
use std::ops::ControlFlow;
use std::rc::Rc;

const ARGUMENTS: [Slot; 4] = [Slot::RDI, Slot::RSI, Slot::RDX, Slot::RCX];

const PLAIN_NAN: u64 = 0x7ff8 << 48;
const MOST_INPUT_BYTES: usize = 1 << 20;
const MOST_DESCRIBED_LINES: usize = 1 << 24;

pub(super) fn misuse(problem: impl std::fmt::Display) -> End {
    End::Failed(Error::Setup(format!("bad hypercall: {problem}")))
}

fn bad_buffer(address: u64, len: usize) -> End {
    misuse(format!(
        "the {len} bytes at {address:#x} are not accessible"
    ))
}

impl Runner {
    pub(super) fn hypercall(&mut self, number: u8) -> Result<(), End> {
        match number {
            START_SYMBOLIC => {}
            END_SYMBOLIC => return Err(End::Outcome(self.reported_outcome(None))),
            MAKE_INPUT => self.make_input()?,
            ADD_SHAPE => self.add_shape()?,
            CONCRETIZE => self.concretize_buffer()?,
            IS_SYMBOLIC => self.is_symbolic()?,
            ASSUME => self.assume_argument()?,
            BEGIN_TEST => return Err(misuse("a test was declared after start-up")),
            FINISH_PATH => self.finish(),
            REPORT => self.report()?,
            DESCRIBE_CODE => self.describe_code()?,
            IN_ENGINE => self.process.machine.cpu.set_concrete(Slot::RAX, 1),
            _ => {
                return Err(misuse(format!(
                    "number {number} is unknown to this version"
                )));
            }
        }
        Ok(())
    }

    /// Breaks if the call ends the guest's one path.
    pub fn hypercall_at_start_up(&mut self, number: u8) -> Result<ControlFlow<()>, Error> {
        match self.hypercall(number) {
            Ok(()) => Ok(ControlFlow::Continue(())),
            Err(End::Failed(error)) => Err(error),
            Err(End::Outcome(_) | End::Dropped) => Ok(ControlFlow::Break(())),
        }
    }

    /// The argument of `chef_begin_test`.
    pub fn test_name(&mut self) -> Result<String, Error> {
        let name = self.argument(0).and_then(|address| self.c_string(address));
        name.map_err(|_| Error::Setup("bad hypercall: a test's name is not readable".into()))
    }

    pub(super) fn argument(&mut self, index: usize) -> Result<u64, End> {
        self.process
            .machine
            .cpu
            .concrete(ARGUMENTS[index])
            .or_else(|expr| self.resolve(expr))
    }

    pub(super) fn buffer_arguments(&mut self) -> Result<(u64, usize), End> {
        let (address, len) = (self.argument(0)?, self.argument(1)? as usize);
        let readable = self
            .process
            .machine
            .memory
            .check(address, len, Access::Read);
        readable.map_err(|_| bad_buffer(address, len))?;
        Ok((address, len))
    }

    fn read(&self, address: u64, len: usize) -> Result<Bytes, End> {
        let bytes = self.process.machine.memory.read_bytes(address, len);
        bytes.map_err(|_| bad_buffer(address, len))
    }

    /// What the buffer holds under the model.
    pub(super) fn peek(&mut self, address: u64, len: usize) -> Result<Vec<u8>, End> {
        let bytes = self.read(address, len)?;
        Ok(self.path.evaluate_bytes(&bytes))
    }

    pub(super) fn c_string(&mut self, address: u64) -> Result<String, End> {
        let mut bytes = Vec::new();
        for at in (0..LONGEST_TEXT as u64).map(|offset| address.wrapping_add(offset)) {
            let byte = self
                .process
                .machine
                .memory
                .load_value(&mut self.path, at, Width::W8);
            match byte.map_err(|_| bad_buffer(at, 1))? {
                Value::Concrete(0) => break,
                Value::Concrete(byte) => bytes.push(byte as u8),
                Value::Symbolic(_) => bytes.push(b'?'),
            }
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn make_input(&mut self) -> Result<(), End> {
        let (address, len) = self.buffer_arguments()?;
        let (name, code) = (self.argument(2)?, self.argument(3)? as u32);
        let name = (name != 0).then(|| self.c_string(name)).transpose()?;
        let kind = InputKind::new(code, len);
        let kind =
            kind.ok_or_else(|| misuse(format!("no input of kind {code} has {len} bytes")))?;
        if self.path.state.inputs.bytes() + len > MOST_INPUT_BYTES {
            return Err(misuse(format!(
                "one path can have at most {MOST_INPUT_BYTES} input bytes, and `{}` takes it past that",
                name.unwrap_or_default()
            )));
        }
        let mut defaults = self.peek(address, len)?;
        let vars = Rc::make_mut(&mut self.path.state.inputs).add(name, kind, len);
        if let Some((given, place)) =
            (self.given.as_mut()).zip(self.path.state.inputs.latest_place())
            && !given.passes(place, Some(code))
        {
            defaults = given.content(place, code, len).ok_or(End::Dropped)?;
        }
        self.path.extend_model(vars.start, &defaults);

        let pool = &mut self.path.pool;
        let bytes: Vec<_> = vars.map(|var| pool.var(Var(var as u32))).collect();
        let symbolic = bytes
            .iter()
            .map(|&byte| SymbolicByte::new(byte, 0))
            .enumerate()
            .collect();
        let content = Bytes {
            concrete: vec![0; len],
            symbolic,
        };
        self.process
            .machine
            .memory
            .write_bytes(address, &content)
            .map_err(|_| bad_buffer(address, len))?;
        self.keep_to_kind(kind, &bytes)?;
        if self.runs_concretely() {
            self.concretize_machine();
        }
        Ok(())
    }

    /// Rules out the contents that a test could not show exactly.
    fn keep_to_kind(&mut self, kind: InputKind, bytes: &[Expr]) -> Result<(), End> {
        let limit = match kind {
            InputKind::Ascii => 128,
            InputKind::Bool => 2,
            InputKind::Float => {
                let pool = &mut self.path.pool;
                let join = |low, &high| pool.concat(high, low);
                let bits = bytes[1..].iter().fold(bytes[0], join);
                let magnitude = pool.binary_constant(BinOp::And, bits, i64::MAX as u64);
                let past_infinity = f64::INFINITY.to_bits() + 1;
                let is_number = pool.binary_constant(BinOp::ULt, magnitude, past_infinity);
                let is_plain_nan = pool.binary_constant(BinOp::Eq, magnitude, PLAIN_NAN);
                let is_either = pool.binary(BinOp::Or, is_number, is_plain_nan);
                return self.assume(is_either);
            }
            InputKind::Bytes | InputKind::Integer | InputKind::Utf32 => return Ok(()),
        };
        for &byte in bytes {
            let fits = self.path.pool.binary_constant(BinOp::ULt, byte, limit);
            self.assume(fits)?;
        }
        Ok(())
    }

    fn concretize_buffer(&mut self) -> Result<(), End> {
        let (address, len) = self.buffer_arguments()?;
        for (offset, _) in Vec::from_iter(self.process.machine.memory.symbolic_in(address, len)) {
            let at = address + offset as u64;
            if let Ok(Value::Symbolic(expr)) =
                self.process
                    .machine
                    .memory
                    .load_value(&mut self.path, at, Width::W8)
            {
                let value = self.concretize(expr)?;
                self.process.machine.memory.initialize(at, &[value as u8]);
            }
        }
        Ok(())
    }

    fn is_symbolic(&mut self) -> Result<(), End> {
        // A buffer whose place or length depends on the input does so itself.
        let machine = &mut self.process.machine;
        let [address, len] = [0, 1].map(|index| {
            machine
                .cpu
                .concrete(ARGUMENTS[index])
                .map_or_else(|expr| self.path.known_value(expr), Some)
        });
        let symbolic = address.zip(len).is_none_or(|(address, len)| {
            let mut bytes = machine.memory.symbolic_in(address, len as usize);
            bytes.any(|(_, byte)| self.path.known_value(byte.expr()).is_none())
        });
        machine.cpu.set_concrete(Slot::RAX, symbolic.into());
        Ok(())
    }

    fn assume_argument(&mut self) -> Result<(), End> {
        let condition = self.process.machine.cpu.get(ARGUMENTS[0]);
        let result = match condition {
            Value::Concrete(0) => Err(self.fail_assumption()),
            Value::Concrete(_) => Ok(()),
            Value::Symbolic(expr) => {
                let fails = self.equals(expr, 0);
                let holds = self.path.pool.not(fails);
                self.assume(holds)
            }
        };
        self.note_assumption(condition, result.is_ok());
        result
    }

    fn report(&mut self) -> Result<(), End> {
        let (field, address) = (self.argument(0)? as u32, self.argument(1)?);
        let text = self.text(address, self.process.machine.cpu.get(ARGUMENTS[2]))?;
        if field == SETUP_ERROR {
            return Err(End::Failed(Error::Setup(text.render(&mut self.path))));
        }
        let is_known = Rc::make_mut(&mut self.path.state.report).set(field, text);
        is_known
            .then_some(())
            .ok_or_else(|| misuse(format!("there is no report field {field}")))
    }

    /// A symbolic length stays so, since a log line must add no path.
    fn text(&mut self, address: u64, len: Value) -> Result<Text, End> {
        let cut = |len: u64| len.min(LONGEST_TEXT as u64) as usize;
        let kept = match len {
            Value::Concrete(len) => cut(len),
            Value::Symbolic(len) => {
                let most = cut(self.path.state.constraints.range(&self.path.pool, len).high);
                let readable = match self
                    .process
                    .machine
                    .memory
                    .check(address, most, Access::Read)
                {
                    Err(Fault::Access { address: end, .. }) => cut(end - address),
                    _ => most,
                };
                readable.max(cut(self.path.evaluate(len)))
            }
        };
        Ok(Text {
            bytes: self.read(address, kept)?,
            len,
        })
    }

    fn describe_code(&mut self) -> Result<(), End> {
        let (first, count) = (self.argument(0)?, self.argument(1)? as usize);
        let (file, lines) = (self.argument(2)?, self.argument(3)?);
        let file = self.c_string(file)?;
        if !self.sources.knows(first) {
            if count > MOST_DESCRIBED_LINES {
                return Err(misuse(format!(
                    "one call can describe at most {MOST_DESCRIBED_LINES} HLPCs"
                )));
            }
            let bytes = self.peek(lines, count * 4)?;
            let lines = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&line| u32::from_le_bytes(line))
                .collect();
            self.sources.describe(first, file, lines);
        }
        Ok(())
    }
}
