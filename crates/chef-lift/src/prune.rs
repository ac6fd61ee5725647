//! Turns a builder's output into a block: drops register writes that nothing can see and values
//! that nothing uses, and moves constants to the front.

use crate::builder::Builder;
use crate::{Block, Linkage, Marker, Op, SlotSet, Temp, Terminator};

pub(crate) fn finish(
    builder: Builder,
    mut terminator: Terminator,
    linkage: Linkage,
    end: u64,
    flags_live_after: bool,
) -> Block {
    let live = live_operations(&builder, terminator, flags_live_after);
    let kept = |constant: bool| {
        let (insts, live) = (&builder.insts, &live);
        (0..insts.len()).filter(move |&i| live[i] && (insts[i].op == Op::Const) == constant)
    };
    let mut renamed = vec![Temp(0); live.len()];
    let mut insts = Vec::with_capacity(live.iter().filter(|&&live| live).count());
    let mut constants = Vec::new();
    for index in kept(true) {
        renamed[index] = Temp(insts.len() as u16);
        insts.push(builder.insts[index]);
        constants.push(builder.constants[index]);
    }

    let mut markers = Vec::with_capacity(builder.spans.len());
    let mut spans = builder.spans.iter().peekable();
    let mut reads = SlotSet::EMPTY;
    for index in kept(false) {
        while let Some(span) = spans.next_if(|span| span.first_inst <= index) {
            markers.push(Marker {
                address: span.address,
                first_inst: insts.len(),
            });
        }
        let mut inst = builder.insts[index];
        inst.op
            .visit_operands(|operand| *operand = renamed[operand.index()]);
        reads |= match inst.op {
            Op::Get(slot) => SlotSet::of(slot),
            Op::Condition(_) => SlotSet::FLAGS,
            _ => SlotSet::EMPTY,
        };
        renamed[index] = Temp(insts.len() as u16);
        insts.push(inst);
    }
    markers.extend(spans.map(|span| Marker {
        address: span.address,
        first_inst: insts.len(),
    }));
    if let Some(operand) = terminator.operand() {
        *operand = renamed[operand.index()];
    }
    Block {
        end,
        constants,
        insts,
        markers,
        terminator,
        linkage,
        reads,
    }
}

/// Registers must be exact wherever execution can stop: at the end, and before each instruction
/// that may stop. Flags need only be exact there if they are read before they are next set.
fn live_operations(
    builder: &Builder,
    mut terminator: Terminator,
    mut flags_live: bool,
) -> Vec<bool> {
    let mut live = vec![false; builder.insts.len()];
    if let Some(operand) = terminator.operand() {
        live[operand.index()] = true;
    }
    let dead_flags = |flags_live| {
        if flags_live {
            SlotSet::EMPTY
        } else {
            SlotSet::FLAGS
        }
    };
    let mut unseen = dead_flags(flags_live);
    let mut span_end = builder.insts.len();
    for span in builder.spans.iter().rev() {
        let mut may_stop = false;
        for index in (span.first_inst..span_end).rev() {
            let mut op = builder.insts[index].op;
            match op {
                Op::Put(slot, _) => {
                    live[index] = !unseen.contains(slot);
                    unseen |= SlotSet::of(slot);
                }
                Op::Float(..) => {
                    live[index] = true;
                    unseen = unseen & !SlotSet::FLOAT_STATUS;
                }
                Op::Load { .. } | Op::Store { .. } | Op::EscapeIf(..) | Op::LogEdge { .. } => {
                    live[index] = true
                }
                _ => {}
            }
            if live[index] {
                may_stop |= op.may_stop();
                op.visit_operands(|operand| live[operand.index()] = true);
            }
        }
        if span.writes_flags {
            unseen |= SlotSet::FLAGS;
        }
        flags_live = span.reads_flags || (flags_live && !span.writes_flags);
        if may_stop {
            unseen = dead_flags(flags_live);
        }
        span_end = span.first_inst;
    }
    live
}
