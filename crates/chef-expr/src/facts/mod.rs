//! A sound summary of the values that an expression can take: known bits and a progression.
//!
//! The progression may wrap around zero, so `digit - 48` and small signed numbers stay narrow.

mod floats;
mod transfer;

use crate::Width;

/// The numbers `low`, `low + stride`, … `high`. The stride is never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub low: u64,
    pub high: u64,
    pub stride: u64,
}

impl Range {
    /// The tightest range around some values; around zero, if there are none.
    pub fn of_values(values: impl Iterator<Item = u64> + Clone) -> Range {
        let low = values.clone().min().unwrap_or(0);
        let (high, stride) = values.fold((low, 0), |(high, stride), v| {
            (high.max(v), gcd(stride, v - low))
        });
        Range {
            low,
            high,
            stride: stride.max(1),
        }
    }

    pub fn contains(&self, value: u64) -> bool {
        (self.low..=self.high).contains(&value) && (value - self.low).is_multiple_of(self.stride)
    }

    /// The number of members, saturating.
    pub fn count(&self) -> u64 {
        ((self.high - self.low) / self.stride).saturating_add(1)
    }
}

/// The numbers `start`, `start + stride`, … `start + span`, modulo the width. The stride divides
/// the span, and is zero when the span is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Progression {
    start: u64,
    span: u64,
    stride: u64,
}

impl Progression {
    fn new(start: u64, span: u64, stride: u64) -> Progression {
        Progression {
            start,
            span,
            stride: if span == 0 { 0 } else { stride },
        }
    }

    fn between(low: u64, high: u64) -> Progression {
        Progression::new(low, high.saturating_sub(low), 1)
    }

    /// The last member, unless the progression wraps.
    fn end(self, width: Width) -> Option<u64> {
        self.start
            .checked_add(self.span)
            .filter(|&end| end <= width.mask())
    }

    /// The members in `low..=high` of a progression that does not wrap; all, if there are none.
    fn clamp(self, low: u64, high: u64) -> Progression {
        if self.span == 0 || high < self.start {
            return self;
        }
        let first = low.saturating_sub(self.start).div_ceil(self.stride);
        let last = (high - self.start).min(self.span) / self.stride;
        if first > last {
            return self;
        }
        let start = self.start + first * self.stride;
        Progression::new(start, (last - first) * self.stride, self.stride)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    ones: u64,
    possible: u64,
    steps: Progression,
    width: Width,
}

impl Facts {
    #[inline]
    pub fn constant(width: Width, value: u64) -> Facts {
        Facts {
            ones: value,
            possible: value,
            steps: Progression::new(value, 0, 0),
            width,
        }
    }

    #[inline]
    pub fn unknown(width: Width) -> Facts {
        let possible = width.mask();
        Facts {
            ones: 0,
            possible,
            steps: Progression::new(0, possible, 1),
            width,
        }
    }

    /// The numbers from `start` up to `end`, wrapping around zero if `end` is the lesser.
    pub fn arc(width: Width, start: u64, end: u64) -> Facts {
        let span = end.wrapping_sub(start) & width.mask();
        Facts::new(width, 0, u64::MAX, Some(Progression::new(start, span, 1)))
    }

    /// Summarizes some values; no values at all are summarized as zero.
    pub fn of_values(width: Width, values: impl Iterator<Item = u64> + Clone) -> Facts {
        let (mut ones, mut possible) = (u64::MAX, 0);
        let (mut unsigned, mut signed) = ((u64::MAX, 0), (u64::MAX, 0));
        for value in values.clone() {
            (ones, possible) = (ones & value, possible | value);
            unsigned = (unsigned.0.min(value), unsigned.1.max(value));
            let biased = value ^ width.sign_bit();
            signed = (signed.0.min(biased), signed.1.max(biased));
        }
        if unsigned.0 >= unsigned.1 {
            return Facts::constant(width, possible);
        }
        let (start, span) = narrower_hull(width, unsigned, signed);
        let mut stride = span;
        for value in values {
            stride = gcd(stride, value.wrapping_sub(start) & width.mask());
            if stride == 1 {
                break;
            }
        }
        Facts::new(
            width,
            ones,
            possible,
            Some(Progression::new(start, span, stride)),
        )
    }

    /// Lets the known bits and the progression tighten each other.
    fn new(width: Width, ones: u64, possible: u64, steps: Option<Progression>) -> Facts {
        let (ones, free) = (ones & width.mask(), possible & !ones & width.mask());
        let by_bits = Progression::new(ones, free, free & free.wrapping_neg());
        let steps = steps.map(|steps| Progression {
            start: steps.start & width.mask(),
            ..steps
        });
        let steps = match steps.map(|steps| (steps, steps.end(width))) {
            Some((steps, Some(end))) if by_bits.stride > steps.stride && steps.span != 0 => {
                by_bits.clamp(steps.start, end)
            }
            Some((steps, Some(_))) if free != 0 => steps.clamp(ones, ones | free),
            Some((steps, None)) if steps.span < free => steps,
            _ => by_bits,
        };
        let varying = match steps.end(width) {
            _ if steps.span == 0 => return Facts::constant(width, steps.start),
            Some(end) => u64::MAX >> (steps.start ^ end).leading_zeros(),
            None => u64::MAX,
        } & u64::MAX << steps.stride.trailing_zeros();
        let ones = ones & varying | steps.start & !varying;
        Facts {
            ones,
            possible: ones | free & varying,
            steps,
            width,
        }
    }

    #[inline]
    pub fn width(&self) -> Width {
        self.width
    }

    /// The bits that are always one.
    #[inline]
    pub fn ones(&self) -> u64 {
        self.ones
    }

    /// The bits that may be one.
    #[inline]
    pub fn possible(&self) -> u64 {
        self.possible
    }

    #[inline]
    pub fn value(&self) -> Option<u64> {
        (self.ones == self.possible).then_some(self.ones)
    }

    pub fn contains(&self, value: u64) -> bool {
        let offset = value.wrapping_sub(self.steps.start) & self.width.mask();
        value & self.ones == self.ones
            && value & !self.possible == 0
            && offset <= self.steps.span
            && offset.is_multiple_of(self.steps.stride)
    }

    pub fn is_non_negative(&self) -> bool {
        self.possible & self.width.sign_bit() == 0
    }

    /// The values lie from the start to the span above it, modulo the width.
    pub fn start_and_span(&self) -> (u64, u64) {
        (self.steps.start, self.steps.span)
    }

    /// Whether the values lie around zero, which makes `range` coarse.
    pub fn wraps(&self) -> bool {
        self.steps.end(self.width).is_none()
    }

    /// The values, read as unsigned numbers.
    pub fn range(&self) -> Range {
        match self.steps.end(self.width) {
            Some(high) => Range {
                low: self.steps.start,
                high,
                stride: self.steps.stride.max(1),
            },
            None => {
                let stride = 1 << (self.ones ^ self.possible).trailing_zeros().min(63);
                Range {
                    low: self.ones,
                    high: self.possible,
                    stride,
                }
            }
        }
    }

    /// The values with the sign bit flipped, whose unsigned order is the signed order.
    pub fn biased_range(&self) -> Range {
        let sign = self.width.sign_bit();
        let flip = if (self.ones ^ self.possible) & sign == 0 {
            sign
        } else {
            0
        };
        let steps = Progression {
            start: self.steps.start ^ sign,
            ..self.steps
        };
        Facts {
            ones: self.ones ^ flip,
            possible: self.possible ^ flip,
            steps,
            ..*self
        }
        .range()
    }

    /// Holds of a value that either summary holds of.
    pub fn union(&self, other: &Facts) -> Facts {
        let hull = |a: Range, b: Range| (a.low.min(b.low), a.high.max(b.high));
        let (unsigned, signed) = (
            (self.range(), other.range()),
            (self.biased_range(), other.biased_range()),
        );
        let unsigned_hull = hull(unsigned.0, unsigned.1);
        let (start, span) = narrower_hull(self.width, unsigned_hull, hull(signed.0, signed.1));
        let (a, b) = if span == unsigned_hull.1 - unsigned_hull.0 {
            unsigned
        } else {
            signed
        };
        let stride = gcd(gcd(step(a), step(b)), a.low.abs_diff(b.low));
        let steps = Some(Progression::new(start, span, stride));
        Facts::new(
            self.width,
            self.ones & other.ones,
            self.possible | other.possible,
            steps,
        )
    }

    /// Holds of a value that both summaries hold of.
    pub fn intersection(&self, other: &Facts) -> Facts {
        let (narrow, wide) = match self.steps.span <= other.steps.span {
            true => (self.steps, other.steps),
            false => (other.steps, self.steps),
        };
        let mask = self.width.mask();
        // Seen from its own start, `narrow` does not wrap, and `wide` may cover either end of it.
        let own = Progression { start: 0, ..narrow };
        let first = wide.start.wrapping_sub(narrow.start) & mask;
        let last = first.wrapping_add(wide.span) & mask;
        let (low, high) = match first <= last {
            true => (first, last),
            false if first > narrow.span => (0, last),
            false => (0, narrow.span),
        };
        let mut steps = own.clamp(low, high);
        if narrow.stride == 1 && wide.stride > 1 && (first <= last || first > narrow.span) {
            // Keep the coarser stride.
            let offset = steps.start.wrapping_sub(first) & mask;
            steps =
                Progression { start: 0, ..wide }.clamp(offset, offset.saturating_add(steps.span));
            steps.start = steps.start.wrapping_add(first);
        }
        steps.start = steps.start.wrapping_add(narrow.start);
        Facts::new(
            self.width,
            self.ones | other.ones,
            self.possible & other.possible,
            Some(steps),
        )
    }
}

/// The start and span of the narrower of an unsigned and a biased pair of bounds.
fn narrower_hull(width: Width, unsigned: (u64, u64), biased: (u64, u64)) -> (u64, u64) {
    if biased.1 - biased.0 < unsigned.1 - unsigned.0 {
        (biased.0 ^ width.sign_bit(), biased.1 - biased.0)
    } else {
        (unsigned.0, unsigned.1 - unsigned.0)
    }
}

/// The stride, or zero for a single value.
fn step(range: Range) -> u64 {
    if range.low == range.high {
        0
    } else {
        range.stride
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
