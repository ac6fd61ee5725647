//! Runs a native guest on an allocator that makes an access outside a heap block fault.

use crate::terminal;
use anyhow::{Context, Result, ensure};
use chef_setup::Command;
use clap::ValueEnum;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// These compilers rely on blocks being aligned to 16 bytes, and sign their output so.
const ALIGNING_COMPILERS: [&str; 2] = ["clang version", "rustc version"];
/// The library needs glibc, and its loader to preload it.
const LOADER: &str = "/ld-linux-x86-64.so";
/// This sanitizer has an allocator of its own, which must come first.
const SANITIZER: &str = "__asan_init";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum HeapCheck {
    /// The byte after each block faults
    End,
    /// As end, but a block is first padded to a multiple of 16 bytes
    Aligned,
    /// The byte before each block faults
    Start,
    /// Use libc's allocator
    #[default]
    Off,
}

impl HeapCheck {
    /// `is_written_for_chef` says that the program makes its own inputs.
    pub fn choose(
        given: Option<HeapCheck>,
        binary: &Path,
        is_written_for_chef: bool,
    ) -> Result<HeapCheck> {
        if given == Some(HeapCheck::Off) || given.is_none() && !is_written_for_chef {
            return Ok(HeapCheck::Off);
        }
        // The loader says what is wrong with a program that is no readable file.
        let Some(content) = binary
            .is_file()
            .then(|| std::fs::read(binary).ok())
            .flatten()
        else {
            return Ok(HeapCheck::Off);
        };
        let has = |text: &str| memmem::find(&content, text.as_bytes()).is_some();
        let is_possible = has(LOADER) && !has(SANITIZER);
        ensure!(
            is_possible || given.is_none(),
            "--heap-check needs a program that is linked dynamically with glibc and has no sanitizer"
        );
        Ok(match given {
            Some(given) => given,
            None if !is_possible => HeapCheck::Off,
            None if ALIGNING_COMPILERS.into_iter().any(has) => HeapCheck::Aligned,
            None => HeapCheck::End,
        })
    }

    /// Builds the library if need be.
    pub fn apply(self, mut command: Command) -> Result<Command> {
        let Some(name) = self.to_possible_value().filter(|_| self != HeapCheck::Off) else {
            return Ok(command);
        };
        let library = chef_setup::heap_check_library(&mut terminal::setup_progress)
            .context("cannot build the heap check, which `--heap-check off` does without")?;
        let (folder, file) =
            (library.parent().zip(library.file_name())).expect("a file in the cache");
        // The loader splits `LD_PRELOAD` at spaces too, so the folder goes elsewhere.
        ensure!(
            !folder.to_string_lossy().contains([':', ';', '$']),
            "the loader cannot find the heap check in {}; use another cache, or `--heap-check off`",
            folder.display()
        );
        command.env.extend([
            ("LD_LIBRARY_PATH".into(), folder.into()),
            ("LD_PRELOAD".into(), file.into()),
            ("CHEF_HEAP_CHECK".into(), name.get_name().into()),
        ]);
        Ok(command)
    }
}
