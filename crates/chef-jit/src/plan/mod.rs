//! The forward pass: turns a trace into nodes, with registers forwarded from block to block.

mod checks;
mod node;
mod operations;
mod operators;
mod sweep;
mod values;

pub(crate) use node::{Comparison, Id, Node, Operand, Test};
pub(crate) use sweep::Life;

use crate::detour::Exit;
use crate::trace::compiled_instructions;
use crate::{Features, Reason, Registers, Trace};
use checks::Checks;
use chef_expr::{BinOp, Width};
use chef_lift::{Algebra, Block, Linkage, Op, Service, Slot, SlotSet, Terminator};
use values::Value;

pub(crate) struct Plan<'a> {
    pub nodes: &'a [Node],
    pub lives: &'a [Life],
}

pub(crate) struct Planner {
    nodes: Vec<Node>,
    lives: Vec<Life>,
    /// By node: its result has no bit set above this many.
    bits: Vec<u8>,
    /// Those of the block at hand.
    temps: Vec<Value>,
    /// What each slot is known to hold.
    slots: [Option<Operand>; Slot::COUNT],
    concrete: SlotSet,
    checks: Checks,
    /// Hands the instruction at hand to the interpreter.
    exit: Exit,
}

impl Default for Planner {
    fn default() -> Planner {
        Planner {
            nodes: Vec::new(),
            lives: Vec::new(),
            bits: Vec::new(),
            temps: Vec::new(),
            slots: [None; Slot::COUNT],
            concrete: SlotSet::EMPTY,
            checks: Checks::default(),
            exit: exit_before(0, 0),
        }
    }
}

fn exit_before(address: u64, refund: usize) -> Exit {
    Exit {
        address,
        refund: refund as u16,
        reason: Reason::NeedsInterpreter,
    }
}

impl Planner {
    pub fn plan(&mut self, trace: &Trace, registers: &Registers, features: Features) -> Plan<'_> {
        self.nodes.clear();
        self.bits.clear();
        self.checks.clear();
        (self.slots, self.concrete) = ([None; Slot::COUNT], SlotSet::EMPTY);
        for (index, block) in trace.blocks().iter().enumerate() {
            let count = compiled_instructions(block);
            self.exit = exit_before(block.start(), count);
            let on_empty = (index == 0).then_some(self.exit);
            self.add(Node::Spend(count as u16, on_empty), 0);
            self.require_concrete(block.reads);
            self.expect_flags(block, registers.slots[Slot::FLAG_KIND.index()]);
            self.body(block);
            let next = trace.blocks().get(index + 1).map(|next| next.start());
            self.terminate(block, next, features);
        }
        sweep::sweep(&self.nodes, &mut self.lives);
        Plan {
            nodes: &self.nodes,
            lives: &self.lives,
        }
    }

    fn add(&mut self, node: Node, bits: u32) -> Operand {
        if node.shows_registers() {
            self.checks.end_run();
        }
        self.nodes.push(node);
        self.bits.push(bits as u8);
        Operand::Sum(self.nodes.len() as Id - 1, 0)
    }

    fn require_concrete(&mut self, slots: SlotSet) {
        let unchecked = slots & !self.concrete & !SlotSet::NEVER_SYMBOLIC;
        if !unchecked.is_empty() {
            self.add(Node::RequireConcrete(unchecked, self.exit), 0);
            self.concrete |= unchecked;
        }
    }

    /// A block that only tests flags nearly always gets them from one instruction. One that sets
    /// them too is keeping some of whichever came before.
    fn expect_flags(&mut self, block: &Block, kind: u64) {
        let mut ops = block.insts.iter().map(|inst| inst.op);
        if block.reads.contains(Slot::FLAG_KIND)
            && self.flag_kind().is_none()
            && !ops.any(|op| matches!(op, Op::Put(Slot::FLAG_KIND, _)))
        {
            let [found, expected] = [self.get(Slot::FLAG_KIND), Operand::Constant(kind)];
            let is_equal = self.binary(BinOp::Eq, Width::W32, found.into(), expected.into());
            let differs = self.test(is_equal).negated();
            self.add(Node::LeaveIf(differs, self.exit), 0);
            self.slots[Slot::FLAG_KIND.index()] = Some(expected);
        }
    }

    fn flag_kind(&self) -> Option<u64> {
        match self.slots[Slot::FLAG_KIND.index()]? {
            Operand::Constant(kind) => Some(kind),
            Operand::Sum(..) => None,
        }
    }

    fn body(&mut self, block: &Block) {
        let constants = block.constants.iter().copied().map(Operand::Constant);
        self.temps.clear();
        self.temps.extend(constants.map(Value::Word));
        let count = compiled_instructions(block);
        for (index, marker) in block.markers[..count].iter().enumerate() {
            let next = block.markers.get(index + 1);
            let end = next.map_or(block.insts.len(), |next| next.first_inst);
            let insts = &block.insts[marker.first_inst..end];
            self.exit = exit_before(marker.address, count - index);
            for &inst in insts {
                let value = self.operation(block, insts, inst);
                self.temps.push(value);
            }
        }
    }

    fn terminate(&mut self, block: &Block, next: Option<u64>, features: Features) {
        let target = match block.terminator {
            Terminator::Jump(target) => Operand::Constant(target),
            Terminator::Indirect(target) => self.word(self.temps[target.index()]),
            Terminator::Branch { condition, target } => {
                let test = self.test(self.temps[condition.index()]);
                let (test, taken, other) = match next == Some(target) {
                    true => (test.negated(), block.end, target),
                    false => (test, target, block.end),
                };
                self.add(Node::JumpIf(test, taken), 0);
                Operand::Constant(other)
            }
            Terminator::Service(Service::Hypercall(number)) => {
                let exit = Exit {
                    reason: Reason::Hypercall(number),
                    ..exit_before(block.end, 0)
                };
                self.add(Node::Leave(exit), 0);
                return;
            }
            Terminator::Service(_) | Terminator::Escape(_) => {
                let address = block.markers[compiled_instructions(block)].address;
                self.add(Node::Leave(exit_before(address, 0)), 0);
                return;
            }
        };
        let node = match block.linkage {
            _ if next.is_some() => return,
            Linkage::Call if features.predicts_returns => Node::Call(target, block.end),
            Linkage::Return if features.predicts_returns => Node::Return(target),
            _ => Node::Jump(target),
        };
        self.add(node, 0);
    }
}
