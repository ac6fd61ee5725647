//! Values that may be symbolic, and what the VM needs in order to compute with them.

use chef_expr::{BinOp, CastOp, Expr, Pool, UnOp, Width};
use chef_lift::Algebra;

/// An expression that is narrower than its register stands for its zero extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Concrete(u64),
    Symbolic(Expr),
}

impl Value {
    /// Concrete if `expr` is a constant.
    #[inline]
    pub fn of(pool: &Pool, expr: Expr) -> Value {
        pool.as_constant(expr)
            .map_or(Value::Symbolic(expr), Value::Concrete)
    }

    #[inline]
    pub fn to_expr(self, pool: &mut Pool, width: Width) -> Expr {
        match self {
            Value::Concrete(value) => pool.constant(width, value & width.mask()),
            Value::Symbolic(expr) => match pool.width(expr) {
                own if own == width => expr,
                own if own < width => pool.cast(CastOp::ZeroExtend, expr, width),
                _ => pool.cast(CastOp::Truncate, expr, width),
            },
        }
    }
}

/// The symbolic side of a run.
pub trait Context {
    fn pool(&mut self) -> &mut Pool;

    /// The value of `expr`, if the path is already known to fix it. Such values turn concrete as
    /// they are read, which lets compiled code take over again.
    fn known_value(&mut self, expr: Expr) -> Option<u64>;

    /// A comparison of symbolic values has turned out constant.
    fn note_simplified(&mut self) {}
}

/// The context of a run that knows nothing about its inputs, or has none.
pub struct Concrete(pub Pool);

impl Default for Concrete {
    fn default() -> Concrete {
        Concrete(Pool::new())
    }
}

impl Context for Concrete {
    fn pool(&mut self) -> &mut Pool {
        &mut self.0
    }

    fn known_value(&mut self, _: Expr) -> Option<u64> {
        None
    }
}

/// The algebra of expressions.
pub(crate) struct Expressions<'a>(pub &'a mut Pool);

impl Algebra for Expressions<'_> {
    type Value = Expr;

    fn constant(&mut self, width: Width, value: u64) -> Expr {
        self.0.constant(width, value & width.mask())
    }

    fn binary(&mut self, op: BinOp, _: Width, a: Expr, b: Expr) -> Expr {
        self.0.binary(op, a, b)
    }

    fn unary(&mut self, op: UnOp, _: Width, a: Expr) -> Expr {
        self.0.unary(op, a)
    }

    fn cast(&mut self, op: CastOp, _: Width, to: Width, a: Expr) -> Expr {
        self.0.cast(op, a, to)
    }

    fn extract(&mut self, _: Width, a: Expr, low: u32, to: Width) -> Expr {
        self.0.extract(a, low, to)
    }

    fn concat(&mut self, high: (Width, Expr), low: (Width, Expr)) -> Expr {
        self.0.concat(high.1, low.1)
    }

    fn select(&mut self, _: Width, condition: Expr, then: Expr, otherwise: Expr) -> Expr {
        self.0.ite(condition, then, otherwise)
    }
}
