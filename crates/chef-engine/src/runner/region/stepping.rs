//! Runs one arm until it must let the others have a turn.

use super::Runner;
use super::arm::Arm;
use crate::merge::logs_pc;
use chef_expr::{Expr, Support, Width};
use chef_lift::{Block, Linkage, Service, Terminator};
use chef_vm::{Exit, Need, Slot};
use std::rc::Rc;

/// A target or an address with more values than this is left to tickets.
const MOST_CASES: usize = 32;

pub(super) enum Pause {
    /// It is at the start of a block where others may come too.
    Join,
    /// It waits for this condition, which can go either way.
    Fork(Expr),
    /// Only a path of its own can go on from here.
    Stuck,
}

/// The kernel and the engine have state of their own, which the arms must share.
fn is_barrier(block: &Block) -> bool {
    logs_pc(block) || matches!(block.terminator, Terminator::Service(Service::Hypercall(_)))
}

impl Runner {
    /// Runs no more than `fuel` instructions, and takes those that it has run from it.
    pub(super) fn advance(&mut self, arm: &mut Arm, fuel: &mut u64) -> Pause {
        self.process.machine.take_up(&arm.strand);
        self.path.state.constraints = arm.guard.constraints().clone();
        let began = self.instructions();
        let pause = self.run_to_pause(arm, began + *fuel);
        *fuel = fuel.saturating_sub((self.instructions() - began).max(1));
        arm.strand = self.process.machine.strand();
        pause
    }

    fn next_block(&mut self, arm: &Arm) -> Rc<Block> {
        let (machine, function) = (&mut self.process.machine, arm.position.function());
        let pc = machine.cpu.rip;
        machine.block_at(pc, function.nodes[function.node_at(pc)].code.end)
    }

    fn run_to_pause(&mut self, arm: &mut Arm, limit: u64) -> Pause {
        let waiting = self.process.machine.waiting_block();
        let mut block = waiting.unwrap_or_else(|| self.next_block(arm));
        while self.instructions() < limit && !is_barrier(&block) {
            match self
                .process
                .machine
                .run_block(&mut self.path, block.clone())
            {
                None => {}
                Some(Exit::Symbolic(expr, need)) => match self.answer(expr, need) {
                    None => continue,
                    Some(pause) => return pause,
                },
                Some(Exit::Syscall) if self.swallow_output() => {}
                Some(Exit::Syscall) => {
                    self.process.rewind_syscall();
                    break;
                }
                // A fault comes up again by itself.
                Some(_) => break,
            }
            let Some(is_join) = self.follow_jump(arm, block.linkage) else {
                break;
            };
            block = self.next_block(arm);
            arm.is_blocked = is_barrier(&block);
            if is_join || arm.is_blocked {
                return Pause::Join;
            }
            arm.position.enter(block.start());
        }
        Pause::Stuck
    }

    /// Returns whether paths can meet where the arm has come to; `None` if it is lost.
    fn follow_jump(&mut self, arm: &mut Arm, linkage: Linkage) -> Option<bool> {
        let machine = &self.process.machine;
        let (pc, stack_pointer) = (machine.cpu.rip, machine.cpu.concrete(Slot::RSP).ok()?);
        (arm.position).unwind(stack_pointer, linkage == Linkage::Return);
        let function = match arm.position.function() {
            function if function.code.contains(&pc) => function.clone(),
            _ if machine.memory.protection(pc).is_none() => return None,
            _ => self.merging.program.function_at(pc, &mut self.process),
        };
        if linkage == Linkage::Call {
            arm.position.call(function, pc, stack_pointer);
            return Some(false);
        }
        Some(arm.position.jump(function, pc))
    }

    /// `None` if the machine has got what it waits for.
    fn answer(&mut self, expr: Expr, need: Need) -> Option<Pause> {
        let is_answered = match need {
            Need::Read { offset, width } => self.supply_from_table(expr, offset, width),
            Need::Write { offset, width } => {
                self.is_native() && self.store_anywhere(expr, offset, width)
            }
            Need::UpperBound => return Some(Pause::Stuck),
            Need::Value | Need::Jump => false,
        };
        if is_answered {
            return None;
        }
        let (condition, value) = match self.path.pool.width(expr) {
            Width::BOOL => (expr, 1),
            _ => match self.first_case(expr) {
                Some(value) => (self.equals(expr, value), value),
                None => return Some(Pause::Stuck),
            },
        };
        let value = match self
            .path
            .state
            .constraints
            .decide(&self.path.pool, condition)
        {
            None => return Some(Pause::Fork(condition)),
            Some(true) => value,
            Some(false) => 0,
        };
        self.process.machine.supply(expr, value);
        None
    }

    /// The least value that `expr` may have, if it has few.
    fn first_case(&mut self, expr: Expr) -> Option<u64> {
        let (pool, constraints) = (&self.path.pool, &self.path.state.constraints);
        let cases = match pool.support(expr) {
            Support::One(var) => {
                let (groups, domain) = (pool.partition(expr), constraints.domain(var));
                let feasible = groups.iter().filter(|group| !(group.1 & domain).is_empty());
                Vec::from_iter(feasible.map(|group| group.0))
            }
            _ => {
                let range = constraints.range(pool, expr);
                let values = (range.low..=range.high).step_by(range.stride as usize);
                values.take(MOST_CASES + 1).collect()
            }
        };
        if cases.len() > MOST_CASES {
            return None;
        }
        let may_be = |&value: &u64| {
            let equal = self.equals(expr, value);
            self.path.state.constraints.decide(&self.path.pool, equal) != Some(false)
        };
        cases.into_iter().filter(may_be).min()
    }
}
