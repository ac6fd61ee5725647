//! Reads and writes: of words for the interpreter, and of buffers for system calls.

use super::{Memory, READABLE_START, SymbolicByte, WRITABLE_START, page_range, pages_of};
use crate::{ADDRESS_LIMIT, Access, Context, Fault, Value};
use chef_expr::{Expr, Width};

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
fn is_fast(shadow: &[u8], start: usize, address: u64, width: Width) -> bool {
    address < ADDRESS_LIMIT
        && word_at(shadow, start + address as usize).is_some_and(|word| !word & width.mask() == 0)
}

impl Memory {
    /// `None` if the load must take the slow path.
    #[inline(always)]
    pub(crate) fn load_fast(&self, address: u64, width: Width) -> Option<u64> {
        if !is_fast(&self.readable, READABLE_START, address, width) {
            return None;
        }
        Some(word_at(&self.data, address as usize)? & width.mask())
    }

    /// Whether the store was done; else it must take the slow path.
    #[inline(always)]
    pub(crate) fn store_fast(&mut self, address: u64, width: Width, value: u64) -> bool {
        if !is_fast(&self.writable, WRITABLE_START, address, width) {
            return false;
        }
        let (target, bytes) = (&mut self.data[address as usize..], value.to_le_bytes());
        match width {
            Width::W64 => target[..8].copy_from_slice(&bytes),
            Width::W32 => target[..4].copy_from_slice(&bytes[..4]),
            Width::W16 => target[..2].copy_from_slice(&bytes[..2]),
            _ => target[0] = bytes[0],
        }
        true
    }

    /// The word at `address` whatever its protection, with zeros for symbolic and unmapped bytes.
    #[inline]
    pub fn peek(&self, address: u64, width: Width) -> u64 {
        word_at(&self.data, address as usize).unwrap_or(0) & width.mask()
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
        for index in 0..width.bytes() {
            match value {
                Value::Concrete(value) => {
                    self.set_byte(address as usize + index, value.to_le_bytes()[index])
                }
                Value::Symbolic(expr) => {
                    self.set_symbolic(address as usize + index, SymbolicByte::new(expr, index));
                }
            }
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
            &self.data[address as usize..][..len]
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
        for page in pages_of(&page_range(address, bytes.len() as u64)) {
            self.mark_dirty(page);
        }
        let overwritten: Vec<_> = self.symbolic_in(address, bytes.len()).collect();
        for (offset, _) in overwritten {
            self.set_byte(address as usize + offset, 0);
        }
        self.data[address as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// As [`Memory::initialize`], with symbolic bytes.
    pub fn initialize_bytes(&mut self, address: u64, bytes: &Bytes) {
        self.initialize(address, &bytes.concrete);
        for &(offset, byte) in &bytes.symbolic {
            self.set_symbolic(address as usize + offset, byte);
        }
    }
}
