//! Drives Cranelift: from a region to bytes that run at any address.

use crate::Region;
use crate::abi::NOT_COMPILED;
use crate::translate::translate;
use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value, types::I64};
use cranelift_codegen::isa::{self, CallConv, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

/// A region takes the registers and the three pointers of [`GuestMemory`](crate::GuestMemory).
pub(crate) const REGION_ARGUMENTS: usize = 4;

/// The signature of a function from `arguments` words to one.
pub(crate) fn signature(convention: CallConv, arguments: usize) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params = vec![AbiParam::new(I64); arguments];
    signature.returns.push(AbiParam::new(I64));
    signature
}

pub(crate) struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
}

impl Compiler {
    pub fn new() -> Compiler {
        let mut flags = settings::builder();
        let verify = if cfg!(debug_assertions) {
            "true"
        } else {
            "false"
        };
        for (name, value) in [
            // The lifter and the translator already forward and fold what matters.
            ("opt_level", "none"),
            ("enable_verifier", verify),
            ("unwind_info", "false"),
            // Tail calls need them.
            ("preserve_frame_pointers", "true"),
        ] {
            flags
                .set(name, value)
                .expect("a setting that Cranelift has");
        }
        let mut isa = isa::lookup_by_name("x86_64-unknown-linux-gnu").expect("the x86 back end");
        for (name, present) in [
            ("has_sse3", is_x86_feature_detected!("sse3")),
            ("has_ssse3", is_x86_feature_detected!("ssse3")),
            ("has_sse41", is_x86_feature_detected!("sse4.1")),
            ("has_sse42", is_x86_feature_detected!("sse4.2")),
            ("has_popcnt", is_x86_feature_detected!("popcnt")),
            ("has_bmi1", is_x86_feature_detected!("bmi1")),
            ("has_bmi2", is_x86_feature_detected!("bmi2")),
            ("has_lzcnt", is_x86_feature_detected!("lzcnt")),
        ] {
            isa.set(name, &present.to_string())
                .expect("a feature that Cranelift knows");
        }
        let isa = isa
            .finish(settings::Flags::new(flags))
            .expect("consistent settings");
        Compiler {
            isa,
            context: Context::new(),
        }
    }

    pub fn region(&mut self, region: &Region) -> &[u8] {
        self.function(CallConv::Tail, REGION_ARGUMENTS, |cursor, arguments| {
            translate(cursor, arguments, region);
        })
    }

    /// Stands in for every region that is not compiled.
    pub fn missing_region(&mut self) -> &[u8] {
        self.function(CallConv::Tail, REGION_ARGUMENTS, |mut cursor, _| {
            let result = cursor.ins().iconst(I64, NOT_COMPILED as i64);
            cursor.ins().return_(&[result]);
        })
    }

    /// A C function that calls its last argument, a region, on the others.
    pub fn trampoline(&mut self) -> &[u8] {
        self.function(
            CallConv::SystemV,
            REGION_ARGUMENTS + 1,
            |mut cursor, arguments| {
                let region = cursor
                    .func
                    .import_signature(signature(CallConv::Tail, REGION_ARGUMENTS));
                let (passed, callee) = arguments.split_at(REGION_ARGUMENTS);
                let call = cursor.ins().call_indirect(region, callee[0], passed);
                let result = cursor.func.dfg.first_result(call);
                cursor.ins().return_(&[result]);
            },
        )
    }

    fn function(
        &mut self,
        convention: CallConv,
        arguments: usize,
        body: impl FnOnce(FuncCursor, &[Value]),
    ) -> &[u8] {
        self.context.clear();
        self.context.func.signature = signature(convention, arguments);
        let mut cursor = FuncCursor::new(&mut self.context.func);
        let entry = cursor.func.dfg.make_block();
        cursor.insert_block(entry);
        let arguments: Vec<_> = (0..arguments)
            .map(|_| cursor.func.dfg.append_block_param(entry, I64))
            .collect();
        body(cursor, &arguments);
        let code = self
            .context
            .compile(&*self.isa, &mut ControlPlane::default());
        let code = code.unwrap_or_else(|error| panic!("Cranelift refused a region: {error:?}"));
        assert!(
            code.buffer.relocs().is_empty(),
            "compiled code must not hold host addresses"
        );
        code.code_buffer()
    }
}
