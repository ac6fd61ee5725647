//! The exact path condition as SMT-LIB, on the user's names.

use crate::inputs::{Inputs, Slice, var};
use chef_engine::inquiry::Route;
use chef_engine::{Error, InputKind};
use chef_expr::Pool;
use rustc_hash::FxHashSet;
use std::fmt::Write;
use std::path::PathBuf;

/// What the solver calls a byte, before its number.
const BYTE: &str = "byte!";
const HEADER: &str = "\
; chef-x86 path condition, format 1
; Each character or byte of a string is a bit vector. An integer is one in two's complement, a
; float is its IEEE 754 bits, and a boolean is a byte that is 0 or 1.
";
/// The words of SMT-LIB that a program may well use as a name, and the stems of the solver's own.
const RESERVED: [&str; 18] = [
    "_", "and", "as", "distinct", "exists", "false", "forall", "ite", "let", "match", "not", "or",
    "par", "true", "xor", "concat", "fp", "lambda",
];
const RESERVED_STEMS: [&str; 8] = ["bv", "bits", "fp.", "round", "RN", "RT", "?x", "$x"];

pub fn smtlib(route: &Route, mut pool: Pool, z3_library: PathBuf) -> Result<String, Error> {
    let inputs = Inputs::new(route, &mut pool);
    let mut conditions = Vec::from_iter(route.conditions.iter().map(|it| it.expr));
    if conditions.is_empty() {
        conditions.push(pool.boolean(true));
    }
    let script = chef_solver::smtlib_script(z3_library, &pool, &conditions)?;

    let (mut declarations, mut bytes, mut taken) =
        (String::new(), Vec::new(), FxHashSet::default());
    let mut declare = |name: String, len: usize| {
        let mut name = symbol(&name);
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        let _ = writeln!(
            declarations,
            "(declare-const |{name}| (_ BitVec {}))",
            8 * len
        );
        bytes.extend((0..len).map(|byte| match len {
            1 => format!("|{name}|"),
            _ => format!("((_ extract {} {}) |{name}|)", 8 * byte + 7, 8 * byte),
        }));
    };
    for (number, input) in inputs.named.iter().enumerate() {
        let size = inputs.size_vars(number).len();
        if size > 0 {
            declare(format!("size choice of {}", input.name), size);
        }
        match input.kind {
            InputKind::Bytes | InputKind::Ascii | InputKind::Utf32 => {
                for unit @ Slice { start, .. } in inputs.whole(number).units() {
                    declare(format!("{}[{start}]", input.name), inputs.vars(unit).len());
                }
            }
            _ => declare(input.name.clone(), input.vars.len()),
        }
    }
    let named = inputs.named.last().map_or(0, |last| last.vars.end);
    (named..route.model.len()).for_each(|at| declare(format!("byte {}", var(at).0), 1));

    let mut text = String::from(HEADER);
    for line in script.lines() {
        let is_replaced = line.starts_with("(declare-fun") && line.contains(BYTE);
        if !is_replaced && !line.starts_with(';') && !line.starts_with("(set-info") {
            text += &rename(line, &bytes);
            text.push('\n');
        }
        if line.starts_with("(set-logic") {
            text += &declarations;
        }
    }
    Ok(text)
}

/// A name that can stand between bars, and that means nothing else.
fn symbol(name: &str) -> String {
    let name = name.replace(['|', '\\'], "_");
    let is_plain = name
        .chars()
        .all(|c| c.is_alphanumeric() || "._?$".contains(c));
    let has_stem = |stem: &&str| name.starts_with(stem) && name.len() > stem.len();
    match RESERVED.contains(&&*name) || is_plain && RESERVED_STEMS.iter().any(has_stem) {
        true => format!("input {name}"),
        false => name,
    }
}

fn rename(line: &str, bytes: &[String]) -> String {
    let mut parts = line.split(BYTE);
    let mut text = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        let number: usize = part[..part.len() - rest.len()]
            .parse()
            .expect("a byte has a number");
        text = text + &bytes[number] + rest;
    }
    text
}
