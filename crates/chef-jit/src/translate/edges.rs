//! `log_pc`'s edge: a look among the recent ones, and a call if it is not there.

use super::{TRUSTED, Translator};
use crate::abi::Link;
use crate::edges::{INDEX_BITS, KEY_ADDEND, KEY_FACTOR};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types::I64};
use std::mem::offset_of;

impl Translator<'_, '_> {
    pub(super) fn log_edge(&mut self, from: Value, to: Value, opcode: Value) {
        let factor = self.word(KEY_FACTOR);
        let key = self.ins().iadd_imm_s(from, KEY_ADDEND as i64);
        let key = self.ins().imul(key, factor);
        let key = self.ins().bxor(key, to);
        let key = self.ins().imul(key, factor);

        let [unused_bits, word_shift] = [64 - INDEX_BITS, 3].map(|bits| self.word(bits.into()));
        let index = self.ins().ushr(key, unused_bits);
        let offset = self.ins().ishl(index, word_shift);
        let log = self.link(offset_of!(Link, edges));
        let address = self.ins().iadd(log, offset);
        let recent = self.ins().load(I64, TRUSTED, address, 0);
        let differs = self.ins().icmp(IntCC::NotEqual, recent, key);

        let [slow, done] = [(); 2].map(|()| self.emit.0.func.dfg.make_block());
        self.ins().brif(differs, slow, &[], done, &[]);
        self.emit.0.insert_block(slow);
        self.emit.0.func.layout.set_cold(slow);
        self.call(offset_of!(Link, note_edge), &[log, from, to, opcode]);
        self.ins().jump(done, &[]);
        self.emit.0.insert_block(done);
    }
}
