//! Reads and writes: of words for the interpreter, and of buffers for system calls.

use super::{Memory, SymbolicByte};
use crate::{Access, Context, Fault, Value};
use chef_expr::{Expr, Width};
use chef_jit::{FAST, GRANULE_BYTES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadError {
    Fault(Fault),
    /// A byte is part of this expression.
    Symbolic(Expr),
}

/// A buffer that keeps its symbolic bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bytes {
    /// Zero where a byte is symbolic.
    pub concrete: Vec<u8>,
    /// By ascending offset.
    pub symbolic: Vec<(usize, SymbolicByte)>,
}

#[inline(always)]
fn word_at(bytes: &[u8], index: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(index..)?.first_chunk()?))
}

#[inline(always)]
fn is_fast(shadow: &[u8], address: u64, width: Width) -> bool {
    let is_fast = |address: u64| shadow.get(address as usize / GRANULE_BYTES) == Some(&FAST);
    is_fast(address) && is_fast(address + width.bytes() as u64 - 1)
}

impl Memory {
    /// `None` unless the word is plainly concrete and readable.
    #[inline(always)]
    pub fn load_fast(&self, address: u64, width: Width) -> Option<u64> {
        if !is_fast(self.space.readable(), address, width) {
            return None;
        }
        Some(word_at(self.space.data(), address as usize)? & width.mask())
    }

    /// Whether the store was done; else it must take the slow path.
    #[inline(always)]
    pub(crate) fn store_fast(&mut self, address: u64, width: Width, value: u64) -> bool {
        let is_fast = is_fast(self.space.writable(), address, width);
        if is_fast {
            self.note_write(address, width.bytes());
            self.store_word(address, width, value);
        }
        is_fast
    }

    #[inline(always)]
    fn store_word(&mut self, address: u64, width: Width, value: u64) {
        let target = &mut self.space.data_mut()[address as usize..];
        let bytes = value.to_le_bytes();
        match width {
            Width::W64 => target[..8].copy_from_slice(&bytes),
            Width::W32 => target[..4].copy_from_slice(&bytes[..4]),
            Width::W16 => target[..2].copy_from_slice(&bytes[..2]),
            _ => target[0] = bytes[0],
        }
    }

    /// The word at `address` whatever its protection, with zeros for symbolic and unmapped bytes.
    #[inline]
    pub fn peek(&self, address: u64, width: Width) -> u64 {
        word_at(self.space.data(), address as usize).unwrap_or(0) & width.mask()
    }

    /// Loads a word of whole bytes.
    #[inline]
    pub fn load_value(
        &mut self,
        context: &mut dyn Context,
        address: u64,
        width: Width,
    ) -> Result<Value, Fault> {
        if let Some(value) = self.load_fast(address, width) {
            return Ok(Value::Concrete(value));
        }
        self.open(address, width.bytes(), Access::Read)?;
        Ok(self.join_bytes(context, address as usize, width.bytes()))
    }

    /// Stores a word of whole bytes. An expression must be exactly `width` wide.
    pub fn store_value(&mut self, address: u64, width: Width, value: Value) -> Result<(), Fault> {
        self.open(address, width.bytes(), Access::Write)?;
        self.note_write(address, width.bytes());
        let bytes = address as usize..address as usize + width.bytes();
        match value {
            Value::Concrete(value) => {
                self.clear_symbolic(bytes);
                self.store_word(address, width, value);
            }
            Value::Symbolic(expr) => self.set_symbolic(bytes, SymbolicByte::new(expr, 0)),
        }
        Ok(())
    }

    pub fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), ReadError> {
        self.check(address, buffer.len(), Access::Read)
            .map_err(ReadError::Fault)?;
        if let Some((_, byte)) = self.symbolic_in(address, buffer.len()).next() {
            return Err(ReadError::Symbolic(byte.expr()));
        }
        buffer.copy_from_slice(self.slice(address, buffer.len()));
        Ok(())
    }

    pub fn read_bytes(&self, address: u64, len: usize) -> Result<Bytes, Fault> {
        self.check(address, len, Access::Read)?;
        let concrete = self.slice(address, len).to_vec();
        Ok(Bytes {
            concrete,
            symbolic: self.symbolic_in(address, len).collect(),
        })
    }

    /// An empty range may lie anywhere.
    fn slice(&self, address: u64, len: usize) -> &[u8] {
        if len == 0 {
            &[]
        } else {
            &self.space.data()[address as usize..][..len]
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.check(address, bytes.len(), Access::Write)?;
        self.initialize(address, bytes);
        Ok(())
    }

    pub fn write_bytes(&mut self, address: u64, bytes: &Bytes) -> Result<(), Fault> {
        self.check(address, bytes.concrete.len(), Access::Write)?;
        self.initialize_bytes(address, bytes);
        Ok(())
    }

    /// Writes to mapped memory whatever its protection.
    pub fn initialize(&mut self, address: u64, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        let range = address as usize..address as usize + bytes.len();
        self.note_write(address, bytes.len());
        self.mark_bytes_dirty(range.clone());
        self.clear_symbolic(range.clone());
        self.space.data_mut()[range].copy_from_slice(bytes);
    }

    /// As [`Memory::initialize`], with symbolic bytes.
    pub fn initialize_bytes(&mut self, address: u64, bytes: &Bytes) {
        self.initialize(address, &bytes.concrete);
        for &(offset, byte) in &bytes.symbolic {
            let at = address as usize + offset;
            self.set_symbolic(at..at + 1, byte);
        }
    }
}
