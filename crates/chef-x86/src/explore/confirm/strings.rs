//! The steps that shrink text and bytes.

use super::plainness::{PLAINEST, unit_weight};
use super::shrink::{Focus, Step};
use chef_engine::InputValue;
use std::iter::successors;
use std::ops::Range;

/// A size that the test rejects this often in a row is taken to be out of bounds.
const MOST_REJECTIONS: usize = 4;
/// A piece of up to this length is cut out at every offset.
const SHORT_PIECE: usize = 4;
/// In a string of up to this length, each two units are cut out together, as brackets need.
const SHORT_STRING: usize = 16;
/// What a unit may turn into: one or two of each class that programs tend to tell apart.
const ASCII_STAND_INS: &[u8] = b"a0 b1A!,-._\n";
const WIDE_STAND_INS: [u32; 6] = [0xe9, 0x100, 0x4e00, 0x10000, 0x80, 0xd800];
const HIGH_STAND_INS: [u32; 4] = [0x80, 0xc0, 0xe0, 0xf0];

#[derive(Clone)]
struct Units {
    all: Vec<u32>,
    are_bytes: bool,
}

impl Units {
    fn of(focus: &Focus) -> Option<Units> {
        let (all, are_bytes) = match focus.value()? {
            InputValue::Text(points) => (points.clone(), false),
            InputValue::Bytes(bytes) => (bytes.iter().map(|&byte| byte.into()).collect(), true),
            _ => return None,
        };
        Some(Units { all, are_bytes })
    }

    fn value(self) -> InputValue {
        match self.are_bytes {
            true => InputValue::Bytes(self.all.iter().map(|&unit| unit as u8).collect()),
            false => InputValue::Text(self.all),
        }
    }
}

fn len(focus: &Focus) -> usize {
    Units::of(focus).map_or(0, |units| units.all.len())
}

/// The length, its half and so on down to `least`.
fn halvings(len: usize, least: usize) -> impl Iterator<Item = usize> {
    successors(Some(len), |size| Some(size / 2)).take_while(move |&size| size >= least)
}

/// The later pieces come first.
fn try_without(focus: &mut Focus, pieces: &[Range<usize>]) -> Step {
    let Some(mut units) = Units::of(focus).filter(|units| pieces[0].end <= units.all.len()) else {
        return Step::Rejected;
    };
    let before = units.all.len();
    for piece in pieces {
        units.all.drain(piece.clone());
    }
    let after = units.all.len();
    focus.try_shorter(units.value(), before, after)
}

pub fn shorten(focus: &mut Focus) {
    let mut may_be_shorter = false;
    for size in halvings(len(focus), SHORT_PIECE + 1).chain((1..=SHORT_PIECE).rev()) {
        let (mut end, mut rejections) = (len(focus), 0);
        while end >= size && rejections < MOST_REJECTIONS {
            let piece = end - size..end;
            let step = try_without(focus, &[piece]);
            rejections = if step == Step::Rejected {
                rejections + 1
            } else {
                0
            };
            may_be_shorter |= step != Step::Rejected;
            end -= if step == Step::Taken || size > SHORT_PIECE {
                size
            } else {
                1
            };
        }
    }
    let len = len(focus);
    for last in (0..len)
        .rev()
        .filter(|_| may_be_shorter && len <= SHORT_STRING)
    {
        for first in 0..last.saturating_sub(1) {
            if try_without(focus, &[last..last + 1, first..first + 1]) == Step::Taken {
                return;
            }
        }
    }
}

/// Puts `plain` for each unit that is chosen and is less plain.
fn try_plainer(focus: &mut Focus, plain: u32, is_chosen: impl Fn(usize, u32) -> bool) -> bool {
    let Some(mut units) = Units::of(focus) else {
        return false;
    };
    let (are_bytes, mut has_changed) = (units.are_bytes, false);
    for (at, unit) in units.all.iter_mut().enumerate() {
        if is_chosen(at, *unit) && unit_weight(plain, are_bytes) < unit_weight(*unit, are_bytes) {
            (*unit, has_changed) = (plain, true);
        }
    }
    has_changed && focus.try_value(units.value()) == Step::Taken
}

fn try_stand_ins(
    focus: &mut Focus,
    units: &Units,
    at: usize,
    is_chosen: impl Fn(usize, u32) -> bool,
) {
    let others = match (units.all[at] >= 0x80, units.are_bytes) {
        (false, _) => &[][..],
        (true, false) => &WIDE_STAND_INS,
        (true, true) => &HIGH_STAND_INS,
    };
    let ascii = ASCII_STAND_INS.iter().map(|&byte| byte.into());
    _ = (ascii.chain(others.iter().copied())).any(|plain| try_plainer(focus, plain, &is_chosen));
}

/// The offset of the next unit that is not the plainest, with all units. `None` past the last.
fn next_from(focus: &Focus, start: usize) -> Option<(usize, Units)> {
    let units = Units::of(focus)?;
    let mut rest = units.all.get(start..)?.iter();
    let skipped = rest.position(|&unit| unit != u32::from(PLAINEST[0]))?;
    Some((start + skipped, units))
}

pub fn make_plain(focus: &mut Focus) {
    for size in halvings(len(focus), SHORT_PIECE) {
        let mut start = 0;
        while let Some((at, _)) = next_from(focus, start) {
            start = at + size;
            let is_chosen = |each, _| (at..start).contains(&each);
            _ = (PLAINEST.iter()).any(|&plain| try_plainer(focus, plain.into(), is_chosen));
        }
    }
    let mut start = 0;
    while let Some((at, units)) = next_from(focus, start) {
        let unit = units.all[at];
        // Equal units, such as two quotes, may have to change together.
        if !units.all[..at].contains(&unit) && units.all[at + 1..].contains(&unit) {
            try_stand_ins(focus, &units, at, |_, each| each == unit);
        }
        try_stand_ins(focus, &units, at, |each, _| each == at);
        start = at + 1;
    }
}
