//! Reads another tool's inputs.

use crate::run_folder::Inputs;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Deserializer, Value};
use std::path::Path;

#[derive(Clone, Serialize)]
pub struct Candidate {
    /// Its place in the file, from 1.
    pub number: usize,
    pub test: Option<String>,
    pub inputs: Inputs,
}

pub fn read(file: &Path) -> Result<Vec<Candidate>> {
    let bytes = std::fs::read(file).map_err(Into::into);
    let candidates = bytes.and_then(|bytes| parse(&bytes));
    candidates.with_context(|| format!("cannot read the inputs in {}", file.display()))
}

/// Objects one after another, or in arrays.
fn parse(bytes: &[u8]) -> Result<Vec<Candidate>> {
    let text = str::from_utf8(bytes).ok().context("it is not UTF-8")?;
    let mut objects = Vec::new();
    for value in Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter() {
        match value.context("it is not JSON")? {
            Value::Array(items) => objects.extend(items),
            object => objects.push(object),
        }
    }
    ensure!(!objects.is_empty(), "it holds none");
    let numbered =
        |(number, object)| candidate(number, object).with_context(|| format!("in input {number}"));
    (1..).zip(objects).map(numbered).collect()
}

fn candidate(number: usize, object: Value) -> Result<Candidate> {
    if !object.is_object() {
        bail!(r#"expected an object such as {{"name": "value"}}"#);
    }
    // An input may itself be called `inputs`, but then it is no object of values.
    let (test, inputs) = match Inputs::deserialize(object.clone()) {
        Err(_) if object["inputs"].is_object() => (
            object["test"].as_str().map(Into::into),
            Inputs::deserialize(object["inputs"].clone())?,
        ),
        inputs => (None, inputs?),
    };
    Ok(Candidate {
        number,
        test,
        inputs,
    })
}
