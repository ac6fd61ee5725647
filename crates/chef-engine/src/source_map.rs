//! The source lines of HLPCs, as far as the guest has described them.

use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct SourceMap(BTreeMap<u64, (String, Vec<u32>)>);

impl SourceMap {
    pub fn knows(&self, first: u64) -> bool {
        self.0.contains_key(&first)
    }

    pub fn describe(&mut self, first: u64, file: String, lines: Vec<u32>) {
        self.0.insert(first, (file, lines));
    }

    /// Where the described code that holds it begins.
    pub fn first_of(&self, hlpc: u64) -> Option<u64> {
        self.0.range(..=hlpc).next_back().map(|entry| *entry.0)
    }

    /// Whether the two HLPCs belong to one piece of described code.
    pub fn share_code(&self, a: u64, b: u64) -> bool {
        self.first_of(a) == self.first_of(b)
    }

    /// `file:line`.
    pub fn locate(&self, hlpc: u64) -> Option<String> {
        let (first, (file, lines)) = self.0.range(..=hlpc).next_back()?;
        Some(format!(
            "{file}:{}",
            lines.get(usize::try_from(hlpc - first).ok()?)?
        ))
    }
}
