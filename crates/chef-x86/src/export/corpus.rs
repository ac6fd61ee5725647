//! A fuzzer's corpus: one file for each input, named as libFuzzer names them.

use super::{Export, files};
use crate::run_folder::Record;
use crate::terminal::{self, counted, escape};
use anyhow::{Result, bail, ensure};
use chef_engine::InputValue;
use sha1::{Digest, Sha1};
use std::collections::BTreeSet;

pub fn write(mut export: Export) -> Result<()> {
    let arguments = export.arguments;
    let (to, name) = (&arguments.to, arguments.input.as_deref());
    ensure!(
        to.is_dir() || !to.exists(),
        "{} is a file, and a corpus is a folder",
        to.display()
    );
    let mut has_any = false;
    for case in &export.cases {
        has_any |= content_of(&case.record, name)?.is_some();
    }
    if !has_any {
        let inputs = export.cases.iter().flat_map(|case| &case.record.inputs.0);
        let names = BTreeSet::from_iter(inputs.map(|input| escape(&input.0)));
        match name {
            Some(name) if !names.is_empty() => bail!(
                "no test has an input named {name}; there are {}",
                Vec::from_iter(names).join(", ")
            ),
            _ => bail!("the run has no test with an input"),
        }
    }

    let (mut contents, mut without) = (BTreeSet::new(), 0);
    for case in export.take_cases()? {
        match content_of(&case.record, name)? {
            Some(content) => drop(contents.insert(content)),
            None => without += 1,
        }
    }
    let named = |content: Vec<u8>| (to.join(hex::encode(Sha1::digest(&content))), content);
    let corpus = Vec::from_iter(contents.into_iter().map(named));
    files::write_all(&corpus, arguments.force)?;
    if without > 0 {
        let tests = counted(without, "test");
        terminal::note(&format!("note: left out {tests} without that input"));
    }
    let inputs = counted(corpus.len() as u64, "input");
    terminal::print(&format!("Wrote {inputs} to {}", to.display()));
    Ok(())
}

/// `None` if the test ended before it asked for the input.
fn content_of(test: &Record, name: Option<&str>) -> Result<Option<Vec<u8>>> {
    let inputs = &test.inputs.0;
    if name.is_none() && inputs.len() > 1 {
        bail!(
            "a file of a corpus is one input, but {} has {}; choose one with --input NAME",
            escape(&test.test),
            Vec::from_iter(inputs.iter().map(|input| escape(&input.0))).join(", ")
        );
    }
    let chosen = (inputs.iter()).find(|input| name.is_none_or(|name| input.0 == name));
    Ok(match chosen {
        None => None,
        Some((_, InputValue::Bytes(bytes))) => Some(bytes.clone()),
        Some((_, InputValue::Text(points))) => Some(utf8(points)),
        Some((name, _)) => bail!(
            "a corpus holds bytes or text, and the input {} of {} is neither",
            escape(name),
            escape(&test.test)
        ),
    })
}

/// A surrogate takes its three bytes, as with Python's `surrogatepass`.
pub fn utf8(points: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(points.len());
    for &point in points {
        let tail = |shift: u32| 0x80 | (point >> shift & 0x3f) as u8;
        match char::from_u32(point) {
            Some(c) => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
            None => bytes.extend([0xe0 | (point >> 12 & 0xf) as u8, tail(6), tail(0)]),
        }
    }
    bytes
}
