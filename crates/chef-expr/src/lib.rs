//! Hash-consed bit-vector and float expressions.

mod ops;

pub use ops::{BinOp, CastOp, UnOp, Width, divide_wide};
