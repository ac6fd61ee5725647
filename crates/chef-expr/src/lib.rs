//! Hash-consed bit-vector and float expressions over input bytes.
//!
//! A [`Pool`] builds and simplifies expressions, and an [`Evaluator`] gives their values under a
//! [`Model`]. The canonical forms are listed in `simplify/mod.rs`.

mod byte_set;
mod display;
mod eval;
mod facts;
mod fingerprint;
mod memo;
mod node;
mod one_byte;
mod ops;
mod pool;
#[doc(hidden)]
pub mod random;
mod simplify;

pub use byte_set::ByteSet;
pub use eval::{Evaluator, Model};
pub use facts::{Facts, Range};
pub use fingerprint::mix;
pub use node::{Expr, Node, SetId, Support, TableId, Var};
pub use one_byte::ByteValues;
pub use ops::{BinOp, CastOp, UnOp, Width, divide_wide};
pub use pool::Pool;
