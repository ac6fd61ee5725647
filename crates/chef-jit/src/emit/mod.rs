//! The last pass: host code for each node. What is rare goes to the cold half of the buffer.

mod allocator;
mod control;
mod floats;
mod memory;
mod operators;

use crate::Features;
use crate::abi::argument_place;
use crate::assembler::{Assembler, Register};
use crate::detour::Detour;
use crate::links::Link;
use crate::plan::{Id, Life, Node, Plan};
use crate::routines::Routines;
use allocator::Locations;
use chef_expr::Width;

#[derive(Default)]
pub(crate) struct Output {
    pub hot: Assembler,
    pub cold: Assembler,
    /// Of all traces so far.
    pub detours: Vec<Detour>,
    pub links: Vec<Link>,
    /// The guest address that the hot code ends in a jump to.
    pub last_jump: Option<u64>,
}

struct Emitter<'a> {
    out: &'a mut Output,
    features: Features,
    routines: Routines,
    lives: &'a [Life],
    locations: Locations,
    /// The node at hand.
    now: Id,
}

/// Returns whether the code is usable.
pub(crate) fn emit(plan: Plan, features: Features, routines: Routines, out: &mut Output) -> bool {
    out.last_jump = None;
    let mut emitter = Emitter {
        out,
        features,
        routines,
        lives: plan.lives,
        locations: Locations::new(plan.nodes.len()),
        now: 0,
    };
    for (id, (node, life)) in (0..).zip(plan.nodes.iter().zip(plan.lives)) {
        if life.is_needed {
            emitter.now = id;
            emitter.locations.unlock_all();
            emitter.node(node);
        }
    }
    emitter.locations.has_enough_spills()
}

impl Emitter<'_> {
    fn node(&mut self, node: &Node) {
        match *node {
            Node::Get(slot) => self.get(slot),
            Node::Put(slot, value) => self.put(slot, value),
            Node::Copy(a) => _ = self.result_from(a),
            Node::Arithmetic(op, width, a, b) => self.arithmetic(op, width, a, b),
            Node::Multiply(width, a, b) => self.multiply(width, a, b),
            Node::Shift(op, width, a, amount) => self.shift(op, width, a, amount),
            Node::Scaled(base, index, shift) => self.scaled(base, index, shift),
            Node::ZeroExtend(from, a) => {
                let (source, result) = (self.place(a), self.result());
                self.out.hot.load(from, result, source);
            }
            Node::SignExtend(from, a) => {
                let (source, result) = (self.place(a), self.result());
                self.out.hot.load_signed(from, result, source);
            }
            Node::SwapBytes(a) => {
                let result = self.result_from(a);
                self.out.hot.swap_bytes(result);
            }
            Node::Scan(from_top, a) => {
                let (source, result) = (self.place(a), self.result());
                self.out.hot.scan(from_top, result, source);
            }
            Node::Widening {
                op,
                width,
                is_high,
                a,
                b,
            } => self.widening(op, width, is_high, [a, b]),
            Node::DivideWide(operands) => self.divide_wide(operands),
            Node::Set(test) => {
                let (code, result) = (self.compare(test), self.result());
                self.out.hot.set_if(code, result);
            }
            Node::Select(test, then, otherwise) => self.select(test, then, otherwise),
            Node::Lanes(opcode, a, b) => self.lanes(opcode, a, b),
            Node::SignBits(a) => self.sign_bits(a),
            Node::Float(call) => self.float(call),
            Node::Condition(condition) => {
                let number = self.number(Detour::Condition(condition));
                call_assistant(&mut self.out.hot, self.routines, number);
                let result = self.result();
                self.out.hot.load(Width::W64, result, argument_place(0));
            }
            Node::LogEdge(key, edge) => self.log_edge(key, edge),
            Node::Check {
                base,
                granule,
                span,
                exit,
            } => self.check(base, granule, span, exit),
            Node::Load(width, address) => self.load(width, address),
            Node::Store(width, address, value) => self.store(width, address, value),
            Node::Spend(count, exit) => self.spend(count, exit),
            Node::RequireConcrete(slots, exit) => self.require_concrete(slots, exit),
            Node::LeaveIf(test, exit) => self.leave_if(test, exit),
            Node::Leave(exit) => self.leave(exit),
            Node::JumpIf(test, target) => self.jump_if(test, target),
            Node::Jump(target) => self.jump(target),
            Node::Call(target, return_address) => self.call(target, return_address),
            Node::Return(target) => self.ret(target),
        }
    }

    fn number(&mut self, detour: Detour) -> u32 {
        self.out.detours.push(detour);
        self.out.detours.len() as u32 - 1
    }

    /// Ends cold code that has set a detour's arguments: takes it, and goes on with the hot code.
    fn take_detour(&mut self, detour: Detour, result: Option<Register>) {
        let number = self.number(detour);
        call_assistant(&mut self.out.cold, self.routines, number);
        if let Some(result) = result {
            self.out.cold.load(Width::W64, result, argument_place(0));
        }
        self.out.cold.jump(self.out.hot.position());
    }

    fn pass_argument(&mut self, index: usize, register: Register) {
        (self.out.cold).store(Width::W64, argument_place(index), register);
    }
}

fn call_assistant(code: &mut Assembler, routines: Routines, number: u32) {
    code.push_constant(number as i32);
    code.call(routines.assist);
}
