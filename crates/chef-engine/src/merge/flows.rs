//! What one block does with the values that it finds: which it branches on, and where it puts them.

use chef_expr::{BinOp, Width};
use chef_lift::{Block, Linkage, Op, Slot, Temp, Terminator};

/// The weight of a use that is no query, which only shows that a value is not dead.
pub(super) const LIVE: f64 = 1e-3;

/// A register's value at the start of a block, or zero, plus a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub base: Option<Slot>,
    pub offset: u64,
}

/// Stack slots, globals and the fields behind a pointer are all memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Variable {
    Register(Slot),
    Memory(Address, u8),
}

/// A value within a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    /// A bit for each of the block's sources that it depends on.
    sources: u128,
    address: Option<Address>,
}

#[derive(Default)]
pub(super) struct Flows {
    /// The variables that it reads, as they are at its start.
    sources: Vec<Variable>,
    registers: Vec<(Slot, Origin)>,
    stores: Vec<(Address, Origin)>,
    /// With their weights.
    pub uses: Vec<(Origin, f64)>,
}

impl Address {
    /// The stack and globals are never reached through an input.
    fn is_fixed(self) -> bool {
        matches!(
            self.base,
            None | Some(Slot::RSP | Slot::RBP | Slot::FS_BASE)
        )
    }

    pub fn plus(self, offset: u64) -> Address {
        Address {
            offset: self.offset.wrapping_add(offset),
            ..self
        }
    }
}

impl Flows {
    pub fn of(block: &Block) -> Flows {
        let (mut flows, mut temps) = (Flows::default(), Vec::<Origin>::new());
        for (index, inst) in block.insts.iter().enumerate() {
            let of = |temp: Temp| temps[temp.index()];
            let mut origin = Origin::default();
            (inst.op).for_each_operand(|operand| origin.sources |= of(operand).sources);
            match inst.op {
                Op::Const => {
                    let offset = block.constants[index];
                    origin.address = Some(Address { base: None, offset });
                }
                Op::Get(slot) => origin = flows.register(slot),
                Op::Put(slot, value) => flows.registers.push((slot, of(value))),
                Op::Condition(_) => {
                    let operands = Slot::FLAG_OPERANDS.map(|slot| flows.register(slot).sources);
                    origin.sources = operands.iter().fold(0, |all, sources| all | sources);
                }
                Op::Load { base, offset } => {
                    if let Some(address) = flows.access(of(base), offset) {
                        let sources = origin.sources * u128::from(!address.is_fixed());
                        origin = flows.load(address, inst.width);
                        origin.sources |= sources;
                    }
                }
                Op::Store {
                    base,
                    offset,
                    value,
                } => {
                    let address = flows.access(of(base), offset);
                    flows.stores.extend(address.map(|at| (at, of(value))));
                    if !address.is_some_and(|at| matches!(at.base, Some(Slot::RSP | Slot::RBP))) {
                        flows.uses.push((of(value), LIVE));
                    }
                }
                Op::Binary(op, a, b) if inst.width == Width::W64 => {
                    origin.address = sum(op, of(a).address, of(b).address);
                }
                Op::EscapeIf(..) | Op::Concrete(_) | Op::UpperBound(_) if origin.sources != 0 => {
                    flows.uses.push((origin, 1.0));
                }
                _ => {}
            }
            if inst.width != Width::W64 && inst.op != Op::Const {
                origin.address = None;
            }
            temps.push(origin);
        }
        if let Terminator::Branch {
            condition: subject, ..
        }
        | Terminator::Indirect(subject) = block.terminator
        {
            let is_return = block.linkage == Linkage::Return;
            (flows.uses).push((temps[subject.index()], if is_return { LIVE } else { 1.0 }));
        }
        flows
    }

    fn source(&mut self, variable: Variable) -> u128 {
        let known = self.sources.iter().position(|&other| other == variable);
        let index = known.unwrap_or_else(|| {
            self.sources.push(variable);
            self.sources.len() - 1
        });
        1u128.checked_shl(index as u32).unwrap_or(0)
    }

    fn register(&mut self, slot: Slot) -> Origin {
        self.written(slot).unwrap_or_else(|| Origin {
            sources: self.source(Variable::Register(slot)),
            address: Some(Address {
                base: Some(slot),
                offset: 0,
            }),
        })
    }

    /// An address that depends on an input is a query too.
    fn access(&mut self, base: Origin, offset: i32) -> Option<Address> {
        if !base.address.is_some_and(Address::is_fixed) {
            self.uses.push((base, 1.0));
        }
        base.address.map(|address| address.plus(offset as u64))
    }

    fn load(&mut self, address: Address, width: Width) -> Origin {
        self.stored(address).unwrap_or_else(|| Origin {
            sources: self.source(Variable::Memory(address, width.bytes() as u8)),
            address: None,
        })
    }

    pub fn written(&self, slot: Slot) -> Option<Origin> {
        let latest = self.registers.iter().rfind(|put| put.0 == slot);
        latest.map(|put| put.1)
    }

    fn stored(&self, address: Address) -> Option<Origin> {
        let latest = self.stores.iter().rfind(|store| store.0 == address);
        latest.map(|store| store.1)
    }

    pub fn sources_of(&self, origin: Origin) -> impl Iterator<Item = Variable> {
        let sources = self.sources.iter().zip(0..u128::BITS);
        sources.filter_map(move |(&source, bit)| (origin.sources >> bit & 1 != 0).then_some(source))
    }

    /// Visits the variables at the block's start that one at its end depends on.
    pub fn trace_back(&self, variable: Variable, mut visit: impl FnMut(Variable)) {
        let (origin, unchanged) = match variable {
            Variable::Register(slot) => (self.written(slot), variable),
            Variable::Memory(mut address, bytes) => {
                if let Some(base) = address.base.and_then(|base| self.written(base)) {
                    let Some(base) = base.address else { return };
                    address = base.plus(address.offset);
                }
                (self.stored(address), Variable::Memory(address, bytes))
            }
        };
        match origin {
            Some(origin) => self.sources_of(origin).for_each(visit),
            None => visit(unchanged),
        }
    }
}

fn sum(op: BinOp, a: Option<Address>, b: Option<Address>) -> Option<Address> {
    let (a, b) = (a?, b?);
    match (op, a.base, b.base) {
        (BinOp::Add, _, None) => Some(a.plus(b.offset)),
        (BinOp::Add, None, _) => Some(b.plus(a.offset)),
        (BinOp::Sub, _, None) => Some(a.plus(b.offset.wrapping_neg())),
        _ => None,
    }
}
