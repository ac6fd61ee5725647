//! Which byte to pick when several would do.

use chef_expr::ByteSet;

pub(crate) const PRINTABLE: ByteSet = ByteSet::range(b' '..=b'~');

const TIERS: [ByteSet; 7] = [
    ByteSet::range(b'a'..=b'z'),
    ByteSet::range(b'A'..=b'Z'),
    ByteSet::range(b'0'..=b'9'),
    ByteSet::range(b'!'..=b'~'),
    PRINTABLE,
    ByteSet::range(b'\t'..=b'\n'),
    ByteSet::FULL,
];

/// `current` if it is in `options`, else the most readable option; `None` if there is none.
pub(crate) fn choose(options: ByteSet, current: u8) -> Option<u8> {
    if options.contains(current) {
        return Some(current);
    }
    TIERS.iter().find_map(|&tier| (options & tier).first())
}
