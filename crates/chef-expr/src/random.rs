//! Seeded random expression trees with a naive evaluator: the oracle of the property tests here
//! and in the solver.

use crate::{BinOp, CastOp, Expr, Pool, UnOp, Var, Width, divide_wide};

#[rustfmt::skip]
pub const INTEGER_OPS: [BinOp; 18] = {
    use BinOp::*;
    [Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, URem, SDiv, SRem, And, Or, Xor, Shl, LShr, AShr, Eq, ULt, SLt]
};

pub const FLOAT_OPS: [BinOp; 7] = {
    use BinOp::*;
    [FAdd, FSub, FMul, FDiv, FEq, FLt, FUnordered]
};

/// The seeds of a property test: `count` of them, times `CHEF_TEST_SCALE` if that is set.
pub fn seeds(count: u64) -> std::ops::Range<u64> {
    let scale = std::env::var("CHEF_TEST_SCALE");
    0..count * scale.map_or(1, |text| text.parse().expect("CHEF_TEST_SCALE is a number"))
}

/// An expression that has not been simplified.
#[derive(Clone, Debug)]
pub struct Tree {
    pub width: Width,
    shape: Shape,
    operands: Vec<Tree>,
}

#[derive(Clone, Debug)]
enum Shape {
    Constant(u64),
    Var(Var),
    Binary(BinOp),
    Unary(UnOp),
    Cast(CastOp),
    Extract(u32),
    Concat,
    Ite,
    DivideWide,
    Table(Vec<u64>),
}

impl Tree {
    pub fn value(&self, input: &[u8]) -> u64 {
        let value = |index: usize| self.operands[index].value(input);
        let width = |index: usize| self.operands[index].width;
        match &self.shape {
            Shape::Constant(constant) => *constant,
            Shape::Var(var) => input[var.0 as usize].into(),
            Shape::Binary(op) => op.apply(width(0), value(0), value(1)),
            Shape::Unary(op) => op.apply(self.width, value(0)),
            Shape::Cast(op) => op.apply(width(0), self.width, value(0)),
            Shape::Extract(low_bit) => value(0) >> low_bit & self.width.mask(),
            Shape::Concat => value(0) << width(1).bits() | value(1),
            Shape::Ite => value(if value(0) == 1 { 1 } else { 2 }),
            Shape::DivideWide => divide_wide(value(0), value(1), value(2)),
            Shape::Table(values) => values.get(value(0) as usize).copied().unwrap_or(0),
        }
    }

    pub fn build(&self, pool: &mut Pool) -> Expr {
        let built: Vec<Expr> = self.operands.iter().map(|tree| tree.build(pool)).collect();
        match &self.shape {
            Shape::Constant(constant) => pool.constant(self.width, *constant),
            Shape::Var(var) => pool.var(*var),
            Shape::Binary(op) => pool.binary(*op, built[0], built[1]),
            Shape::Unary(op) => pool.unary(*op, built[0]),
            Shape::Cast(op) => pool.cast(*op, built[0], self.width),
            Shape::Extract(low_bit) => pool.extract(built[0], *low_bit, self.width),
            Shape::Concat => pool.concat(built[0], built[1]),
            Shape::Ite => pool.ite(built[0], built[1], built[2]),
            Shape::DivideWide => pool.divide_wide(built[0], built[1], built[2]),
            Shape::Table(values) => pool.table(self.width, values, built[0]),
        }
    }
}

pub struct Generator {
    state: u64,
    vars: u32,
    /// Trees to use again, since many rules need the same operand twice.
    recent: Vec<Tree>,
}

impl Generator {
    pub fn new(seed: u64, vars: u32) -> Generator {
        Generator {
            state: seed,
            vars,
            recent: Vec::new(),
        }
    }

    /// SplitMix64.
    pub fn word(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        (self.word() % u64::from(bound)) as u32
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize]
    }

    pub fn width(&mut self) -> Width {
        let any = 1 + self.below(64);
        Width::new(self.pick(&[1, 8, 8, 16, 32, 32, 64, 64, any]))
    }

    /// A number that is likely to be at the edge of something.
    pub fn number(&mut self, width: Width) -> u64 {
        let (word, shift) = (self.word(), self.below(width.bits()));
        let small = [
            0,
            1,
            word % 8,
            word % 256,
            word % 1024,
            1 << shift,
            (1 << shift) - 1,
        ];
        let value = self.pick(&small);
        let options = [
            value,
            value,
            value,
            !value,
            value.wrapping_neg(),
            value << shift,
            word,
        ];
        self.pick(&options) & width.mask()
    }

    pub fn input(&mut self) -> Vec<u8> {
        (0..self.vars)
            .map(|_| self.number(Width::W8) as u8)
            .collect()
    }

    pub fn tree(&mut self, width: Width, depth: u32) -> Tree {
        if self.below(5) == 0
            && let Some(tree) = self
                .recent
                .iter()
                .rev()
                .take(6)
                .find(|tree| tree.width == width)
        {
            return tree.clone();
        }
        let (shape, widths) = if depth == 0 {
            self.leaf(width)
        } else {
            self.operator(width)
        };
        let is_binary = matches!(shape, Shape::Binary(_) | Shape::Concat | Shape::Ite);
        let operands = (widths.into_iter())
            .map(|width| match self.below(4) {
                0 if is_binary => Tree {
                    width,
                    shape: Shape::Constant(self.number(width)),
                    operands: Vec::new(),
                },
                _ => self.tree(width, depth.saturating_sub(1)),
            })
            .collect();
        let tree = Tree {
            width,
            shape,
            operands,
        };
        if depth <= 3 {
            self.recent.push(tree.clone());
        }
        tree
    }

    fn leaf(&mut self, width: Width) -> (Shape, Vec<Width>) {
        let extension = self.pick(&[CastOp::ZeroExtend, CastOp::ZeroExtend, CastOp::SignExtend]);
        match width.bits() {
            8 => (Shape::Var(Var(self.below(self.vars))), Vec::new()),
            bits @ ..8 => (Shape::Extract(self.below(9 - bits)), vec![Width::W8]),
            _ => (Shape::Cast(extension), vec![Width::W8]),
        }
    }

    fn operator(&mut self, width: Width) -> (Shape, Vec<Width>) {
        use BinOp::*;
        let (other, bits) = (self.width(), width.bits());
        let is_float = matches!(bits, 32 | 64);
        match self.below(20) {
            0..12 if bits == 1 && self.below(3) > 0 => (
                Shape::Binary(self.pick(&[Eq, Eq, ULt, SLt])),
                vec![other; 2],
            ),
            0..7 => {
                let common = [Add, Sub, Mul, And, And, Or, Or, Xor, Shl, LShr, AShr];
                (Shape::Binary(self.pick(&common)), vec![width; 2])
            }
            7 => (Shape::Binary(self.pick(&INTEGER_OPS[..15])), vec![width; 2]),
            8 => {
                use UnOp::*;
                let swap = if bits % 8 == 0 { SwapBytes } else { Not };
                let op = self.pick(&[Not, Not, LeadingZeros, TrailingZeros, CountOnes, swap]);
                (Shape::Unary(op), vec![width])
            }
            9 | 10 => (Shape::Ite, vec![Width::BOOL, width, width]),
            11 | 12 if other < width => {
                (Shape::Concat, vec![Width::new(bits - other.bits()), other])
            }
            13 if self.below(3) == 0 => {
                let values = (0..self.pick(&[0, 3, 100, 256]))
                    .map(|_| self.number(width))
                    .collect();
                (Shape::Table(values), vec![other])
            }
            14 if bits == 64 && self.below(8) == 0 => (Shape::DivideWide, vec![width; 3]),
            15 if is_float && self.below(8) == 0 => {
                (Shape::Binary(self.pick(&FLOAT_OPS[..4])), vec![width; 2])
            }
            _ if other < width => (
                Shape::Cast(self.pick(&[CastOp::ZeroExtend, CastOp::SignExtend])),
                vec![other],
            ),
            16 | 17 => (Shape::Cast(CastOp::Truncate), vec![other]),
            _ => (
                Shape::Extract(self.below(other.bits() - bits + 1)),
                vec![other],
            ),
        }
    }
}
