//! Brings the floats of a solution towards one. Steps in a float's bits end at 1e300 as readily as
//! at 100, which is hard to read and slow for a program to print.

use chef_expr::ByteSet;

use super::super::circuit::Circuit;
use super::Number;

const EXPONENT_OF_ONE: u16 = 1023;
/// Within a float's two highest bytes.
const EXPONENT_SHIFT: u32 = 4;
const EXPONENT_MASK: u16 = 0x7ff;

pub(in crate::search) fn tame(
    circuit: &mut Circuit,
    numbers: &[Number],
    domains: &[ByteSet],
    bytes: &mut [u8],
) {
    for number in numbers {
        let [.., (low, Some(6)), (high, Some(7))] = number.digits[..] else {
            continue;
        };
        let top = u16::from_le_bytes([bytes[low], bytes[high]]);
        let (mut good, mut aim) = (top >> EXPONENT_SHIFT & EXPONENT_MASK, EXPONENT_OF_ONE);
        // Zero, and a small integer, are plain as they are.
        while good != aim && good != 0 && good != EXPONENT_MASK {
            let middle = aim.saturating_add_signed((good as i16 - aim as i16) / 2);
            let tried = top & !(EXPONENT_MASK << EXPONENT_SHIFT) | middle << EXPONENT_SHIFT;
            let kept = [bytes[low], bytes[high]];
            [bytes[low], bytes[high]] = tried.to_le_bytes();
            circuit.assign(bytes);
            if [low, high]
                .iter()
                .all(|&slot| domains[slot].contains(bytes[slot]))
                && (0..circuit.outputs.len()).all(|condition| circuit.holds(condition))
            {
                good = middle;
            } else {
                [bytes[low], bytes[high]] = kept;
                aim = if good > middle {
                    middle + 1
                } else {
                    middle - 1
                };
            }
        }
    }
}
