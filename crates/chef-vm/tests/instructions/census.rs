//! Every instruction of the interpreters and the system libraries is lifted, or needs a feature
//! that the VM's `cpuid` denies.

use crate::forms::is_lifted;
use chef_setup::Descriptor;
use goblin::elf::Elf;
use iced_x86::{Code, CpuidFeature, Decoder, DecoderOptions};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The least and the most patched build.
const INTERPRETERS: [&str; 2] = ["python-vanilla", "python-symbex"];
const LIBRARIES: [&str; 4] = ["libc.so", "libm.so", "libz.so", "ld-linux-x86-64.so"];

/// What every x86-64 has. `specials.rs` checks that `cpuid` reports no more to the loader.
fn is_baseline(feature: &CpuidFeature) -> bool {
    use CpuidFeature::*;
    matches!(
        feature,
        INTEL8086
            | INTEL186
            | INTEL286
            | INTEL386
            | INTEL486
            | X64
            | CPUID
            | FPU
            | FPU287
            | FPU387
            | TSC
            | CX8
            | CMOV
            | MMX
            | FXSR
            | SSE
            | SSE2
            | SYSCALL
            | MULTIBYTENOP
            | PAUSE
    )
}

#[derive(Default)]
struct Census {
    instructions: usize,
    lifted: BTreeSet<Code>,
    /// With an example of each.
    missing: BTreeMap<Code, String>,
}

impl Census {
    fn of<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Census {
        let mut census = Census::default();
        files.into_iter().for_each(|file| census.add(file));
        census
    }

    fn add(&mut self, file: &Path) {
        let bytes = fs::read(file).unwrap();
        let elf = Elf::parse(&bytes).unwrap();
        // Whether an instruction is lifted depends on these, and not on which registers it names.
        let mut seen = BTreeSet::new();
        for section in elf
            .section_headers
            .iter()
            .filter(|section| section.is_executable())
        {
            let text = &bytes[section.file_range().unwrap()];
            for insn in Decoder::new(64, text, DecoderOptions::NONE) {
                self.instructions += 1;
                let kinds = [0, 1].map(|operand| insn.op_kind(operand));
                if !seen.insert((insn.code(), kinds, insn.len())) {
                    continue;
                }
                if !insn.is_invalid() && is_lifted(&text[insn.ip() as usize..][..insn.len()]) {
                    self.lifted.insert(insn.code());
                } else {
                    let example = format!(
                        "{insn} at {:#x} in {}",
                        section.sh_addr + insn.ip(),
                        file.display()
                    );
                    self.missing.entry(insn.code()).or_insert(example);
                }
            }
        }
    }
}

fn shared_objects(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            shared_objects(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "so") {
            found.push(path);
        }
    }
}

fn system_libraries(users: &[PathBuf]) -> [PathBuf; LIBRARIES.len()] {
    let listing =
        String::from_utf8(Command::new("ldd").args(users).output().unwrap().stdout).unwrap();
    LIBRARIES.map(|name| {
        let is_wanted = |word: &&str| word.starts_with('/') && word.contains(&format!("/{name}"));
        listing
            .split_whitespace()
            .find(is_wanted)
            .expect(name)
            .into()
    })
}

#[test]
fn every_reachable_instruction_is_lifted() {
    let mut files = Vec::new();
    for name in INTERPRETERS {
        let interpreter = Descriptor::find(name).and_then(|found| found.build(&mut |_| ()));
        let executable = interpreter
            .unwrap_or_else(|error| panic!("{error}"))
            .executable()
            .to_owned();
        shared_objects(executable.ancestors().nth(2).unwrap(), &mut files);
        files.push(executable);
    }
    // These never ask `cpuid`, so all of their code can run.
    let own = Census::of(&files);
    println!(
        "interpreters: {} files, {} instructions, {} forms",
        files.len(),
        own.instructions,
        own.lifted.len()
    );
    assert!(files.len() > INTERPRETERS.len() && own.lifted.len() > 200);
    assert!(own.missing.is_empty(), "not lifted: {:#?}", own.missing);

    let system = Census::of(&system_libraries(&files));
    let mut unreachable = BTreeMap::<_, usize>::new();
    for (code, example) in &system.missing {
        let feature = code
            .cpuid_features()
            .iter()
            .rfind(|feature| !is_baseline(feature));
        *unreachable
            .entry(feature.unwrap_or_else(|| panic!("not lifted: {example}")))
            .or_default() += 1;
    }
    println!(
        "libraries: {} instructions, {} forms lifted; unreachable: {unreachable:?}",
        system.instructions,
        system.lifted.len()
    );
}
