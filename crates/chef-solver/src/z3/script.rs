//! Whole path conditions as standard SMT-LIB.

use chef_expr::{Expr, Pool};

use super::Z3;
use super::context::Query;
use super::translate::Translator;
use crate::SolverError;

/// A script that asserts the conditions, of which there must be some. Input byte N is `byte!N`.
pub fn smtlib_script(
    z3_library: std::path::PathBuf,
    pool: &Pool,
    conditions: &[Expr],
) -> Result<String, SolverError> {
    let mut translator = Translator::new(Z3::new(z3_library).open()?.standard());
    let translations = Vec::from_iter(conditions.iter().map(|&e| translator.translate(pool, e)));
    translator.context.script(&Query {
        assertions: translations.iter().map(|done| done.term).collect(),
        bytes: Vec::new(),
        has_floats: translations.iter().any(|done| done.has_floats),
        resources: 0,
        megabytes: u32::MAX,
    })
}
