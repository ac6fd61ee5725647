//! Every instruction form that the lifter takes, and random encodings of each.
//!
//! The forms are found by decoding every opcode with every ModRM byte, so that one that the lifter
//! learns is tested with no change here.

use crate::state::{CODE, Program};
use crate::values;
use chef_lift::{Block, Escape, Service, Terminator};
use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic, OpKind};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use std::collections::BTreeMap;
use std::sync::LazyLock;

const OPERAND_SIZE: u8 = 0x66;
const PREFIXES: [&[u8]; 6] = [&[], &[0x66], &[0xf2], &[0xf3], &[0x66, 0xf2], &[0x66, 0xf3]];
/// The segments, the address size and `lock`.
const OPTIONAL_PREFIXES: [u8; 7] = [0x64, 0x65, 0x2e, 0x3e, 0x67, 0x67, 0xf0];
const OPCODE_MAPS: [&[u8]; 4] = [&[], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
const REX: u8 = 0x40;
const REX_W: u8 = 0x48;
const REX_B: u8 = 0x41;

#[derive(Clone, Copy)]
struct Template {
    prefixes: &'static [u8],
    rex: u8,
    map: &'static [u8],
    opcode: u8,
    modrm: u8,
}

/// One of the decoder's codes, with either a register or a memory operand.
pub struct Form {
    pub code: Code,
    pub in_memory: bool,
    templates: Vec<Template>,
    /// How many of the templates, which come first, have no prefix to spare.
    usual: usize,
}

pub static FORMS: LazyLock<Vec<Form>> = LazyLock::new(|| {
    let mut forms = BTreeMap::<_, Vec<_>>::new();
    for template in templates() {
        let insn = decode(&template.encode(&[], &[0; 12]), CODE);
        if !insn.is_invalid() && template.is_plain(&insn) {
            forms
                .entry((insn.code(), has_memory_operand(&insn)))
                .or_default()
                .push(template);
        }
    }
    let forms = forms.into_iter().map(|((code, in_memory), mut templates)| {
        templates.sort_by_key(|template| template.prefixes.len());
        let fewest = templates[0].prefixes.len();
        let usual = templates.partition_point(|template| template.prefixes.len() == fewest);
        Form {
            code,
            in_memory,
            templates,
            usual,
        }
    });
    forms.filter(Form::is_comparable).collect()
});

fn templates() -> impl Iterator<Item = Template> {
    let starts = PREFIXES.into_iter().flat_map(|prefixes| {
        [0, REX_W]
            .into_iter()
            .flat_map(move |rex| OPCODE_MAPS.map(|map| (prefixes, rex, map)))
    });
    starts.flat_map(|(prefixes, rex, map)| {
        let pairs = (0..=u16::MAX).map(u16::to_be_bytes);
        pairs.map(move |[opcode, modrm]| Template {
            prefixes,
            rex,
            map,
            opcode,
            modrm,
        })
    })
}

pub fn decode(bytes: &[u8], address: u64) -> Instruction {
    Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode()
}

pub fn has_memory_operand(insn: &Instruction) -> bool {
    insn.op_kinds().any(|kind| kind == OpKind::Memory)
}

/// The block at the start of `bytes`, which are all the code that there is.
pub fn lift(bytes: &[u8]) -> Block {
    struct Bytes<'a>(&'a [u8]);
    impl chef_lift::Code for Bytes<'_> {
        fn fetch(&mut self, address: u64) -> &[u8] {
            self.0
                .get(address.wrapping_sub(CODE) as usize..)
                .unwrap_or(&[])
        }

        fn may_change(&self) -> bool {
            false
        }
    }
    chef_lift::lift(&mut Bytes(bytes), CODE)
}

pub fn is_lifted(instruction: &[u8]) -> bool {
    lift(instruction).terminator != Terminator::Escape(Escape::Unsupported)
}

impl Template {
    fn encode(&self, extra_prefixes: &[u8], tail: &[u8]) -> Vec<u8> {
        let rex = [self.rex];
        let rex = &rex[..usize::from(self.rex != 0)];
        [
            extra_prefixes,
            self.prefixes,
            rex,
            self.map,
            &[self.opcode, self.modrm],
            tail,
        ]
        .concat()
    }

    /// Leaves out opcodes that are prefixes or escapes, and prefixes on which vendors differ.
    fn is_plain(&self, insn: &Instruction) -> bool {
        let is_opcode = !matches!(
            (self.map, self.opcode),
            ([], 0x0f | 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x62 | 0x64..=0x67)
                | ([], 0xc4 | 0xc5 | 0xf0 | 0xf2 | 0xf3)
                | ([_], 0x38 | 0x3a)
        );
        let is_portable = match insn.flow_control() {
            _ if insn.is_loopcc() => self.prefixes.is_empty(),
            FlowControl::Next => true,
            _ => !self.prefixes.contains(&OPERAND_SIZE),
        };
        is_opcode && is_portable
    }
}

impl Form {
    /// Whether it is lifted, and means the same on every CPU and outside the VM.
    fn is_comparable(&self) -> bool {
        let bytes = self.templates[0].encode(&[], &[0; 12]);
        let bytes = &bytes[..self.example().len()];
        let is_virtual = matches!(lift(bytes).terminator,
            Terminator::Service(service) if !matches!(service, Service::X87(..)));
        let depends_on_vendor = match self.code {
            // AMD refuses the register form of `prefetch`, and reads 32 bits for this `movsxd`.
            Code::Reservednop_rm16_r16_0F0D
            | Code::Reservednop_rm32_r32_0F0D
            | Code::Reservednop_rm64_r64_0F0D => !self.in_memory,
            Code::Movsxd_r16_rm16 => self.in_memory,
            _ => false,
        };
        is_lifted(bytes) && !is_virtual && !depends_on_vendor
    }

    pub fn example(&self) -> Instruction {
        decode(&self.templates[0].encode(&[], &[0; 12]), CODE)
    }

    pub fn always_faults(&self) -> bool {
        use Mnemonic::*;
        matches!(
            self.code.mnemonic(),
            In | Out | Hlt | Cli | Sti | Ud0 | Ud1 | Ud2
        )
    }

    pub fn name(&self) -> String {
        format!(
            "{:?}{}",
            self.code,
            if self.in_memory { " in memory" } else { "" }
        )
    }

    /// With random registers, addressing, immediates and prefixes.
    pub fn encode(&self, rng: &mut SmallRng, start: u64) -> (Program, Instruction) {
        let found = (0..10_000).find_map(|_| {
            let any_prefix = rng.random_bool(if self.code.is_string_instruction() {
                0.8
            } else {
                0.1
            });
            let choices = if any_prefix {
                self.templates.len()
            } else {
                self.usual
            };
            let mut template = *self.templates[..choices].choose(rng)?;
            // AMD takes `pause` with a register extension for `xchg`.
            if (template.rex != 0 || rng.random()) && self.code != Code::Pause {
                template.rex |= REX | rng.random_range(0..8);
            }
            let mut prefixes = Vec::new();
            if rng.random_bool(0.25) {
                prefixes.extend(OPTIONAL_PREFIXES.choose(rng));
            }
            let bytes = template.encode(&prefixes, &rng.random::<[u8; 12]>());
            self.accept(rng, bytes, start)
        });
        found.unwrap_or_else(|| panic!("no encoding of {} is lifted", self.name()))
    }

    /// With its memory operand, if it has one, at `r14 + offset`.
    pub fn encode_at_r14(&self, rng: &mut SmallRng, offset: i8) -> Option<(Program, Instruction)> {
        let mut template = *self.templates.choose(rng)?;
        let mut tail: [u8; 12] = rng.random();
        if self.in_memory {
            template.rex |= REX_B;
            template.modrm = template.modrm & 0x38 | 0x46;
            tail[0] = offset as u8;
        }
        self.accept(rng, template.encode(&[], &tail), CODE)
    }

    /// Puts telling values in the immediate and the displacement, if `bytes` are of this form.
    fn accept(
        &self,
        rng: &mut SmallRng,
        mut bytes: Vec<u8>,
        start: u64,
    ) -> Option<(Program, Instruction)> {
        let mut decoder = Decoder::with_ip(64, &bytes, start, DecoderOptions::NONE);
        let insn = decoder.decode();
        if (insn.code(), has_memory_operand(&insn)) != (self.code, self.in_memory) {
            return None;
        }
        let offsets = decoder.get_constant_offsets(&insn);
        bytes.truncate(insn.len());
        let mut patch = |offset: usize, size: usize, value: u64| {
            bytes[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        };
        if insn.op0_kind() == OpKind::NearBranch64 {
            // Never into the instruction itself, which would be other code.
            let distance = [rng.random_range(0..100), rng.random_range(-100..-16i64)];
            let distance = distance[rng.random_range(0..2)];
            patch(
                offsets.immediate_offset(),
                offsets.immediate_size(),
                distance as u64,
            );
        } else if offsets.has_immediate() && rng.random() {
            let value = values::integer(rng, 8 * offsets.immediate_size() as u32);
            patch(offsets.immediate_offset(), offsets.immediate_size(), value);
        }
        if offsets.has_displacement() && !insn.memory_base().is_gpr() {
            let origin = if insn.is_ip_rel_memory_operand() {
                insn.next_ip()
            } else {
                0
            };
            let displacement = values::address(rng, insn.memory_size().size()).wrapping_sub(origin);
            patch(
                offsets.displacement_offset(),
                offsets.displacement_size(),
                displacement,
            );
        }
        let insn = decode(&bytes, start);
        is_lifted(&bytes).then_some((Program { start, bytes }, insn))
    }
}
