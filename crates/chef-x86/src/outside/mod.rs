//! A run's outside inputs (`--auto` and `--sym-*`): what its summary records, and what the engine is
//! given. Contents are in the tests alone, so nothing is stored that the program has not read.

mod choose;
mod notes;
mod stdin;

use crate::run_folder::Record;
use anyhow::{Result, ensure};
use chef_engine::InputValue;
use chef_engine::outside::{self as engine, Freedom, MOST_INPUT_BYTES, names};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub use choose::Choices;
pub use notes::Readings;

/// What the bytes of a `--sym-arg` are at first.
const FILLER: u8 = b'a';
/// Under `--auto`, what libraries read here is no input.
#[rustfmt::skip]
const SYSTEM_FOLDERS: [&str; 11] = [
    "/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr", "/var/cache",
];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outside {
    auto: bool,
    /// The program's working folder.
    pub folder: PathBuf,
    args: Vec<Word>,
    sym_args: Vec<usize>,
    sym_env: Vec<String>,
    /// The names of the other variables that the program could have read.
    auto_env: Vec<String>,
    /// Of standard input, of what sockets receive and of each chosen file, by the input's name.
    sizes: BTreeMap<String, usize>,
    /// First values by the input's name.
    #[serde(skip)]
    contents: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Word {
    Text(String),
    Bytes {
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
}

impl Word {
    fn new(word: &OsStr) -> Word {
        let bytes = word.as_bytes().to_vec();
        (word.to_str()).map_or(Word::Bytes { bytes }, |text| Word::Text(text.into()))
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Word::Text(text) => text.as_bytes(),
            Word::Bytes { bytes } => bytes,
        }
    }
}

impl Outside {
    /// Takes first values from the earliest tests that have them, so the host's are not needed.
    pub fn recall(&mut self, tests: &[Record]) -> Result<()> {
        let mut sizes = self.sizes.values().chain(&self.sym_args);
        ensure!(
            sizes.all(|&size| size <= MOST_INPUT_BYTES),
            "the summary has an outside input of over {MOST_INPUT_BYTES} bytes"
        );
        for (name, value) in tests.iter().flat_map(|test| &test.inputs.0) {
            if let InputValue::Bytes(bytes) = value
                && !self.contents.contains_key(name)
            {
                self.contents.insert(name.clone(), bytes.clone());
            }
        }
        Ok(())
    }

    /// The first values, for a resumed run. A variable may be a secret, so only its length is given.
    pub fn samples(&self) -> BTreeMap<String, Vec<u8>> {
        let mut samples = self.contents.clone();
        for name in self.sym_env.iter().chain(&self.auto_env) {
            if let Some(value) = samples.get_mut(&names::variable(name)) {
                value.fill(FILLER);
            }
        }
        samples
    }

    /// Takes [`Outside::samples`] back. A variable has its present value if that is as long.
    pub fn take_samples(&mut self, samples: impl Iterator<Item = (String, Vec<u8>)>) {
        self.contents = samples.collect();
        for name in self.sym_env.iter().chain(&self.auto_env) {
            if let Some(value) = self.contents.get_mut(&names::variable(name))
                && let Some(now) = std::env::var_os(name).filter(|now| now.len() == value.len())
            {
                value.copy_from_slice(now.as_bytes());
            }
        }
    }

    fn first(&self, name: &str) -> Vec<u8> {
        let zeros = || vec![0; self.sizes.get(name).copied().unwrap_or(0)];
        self.contents.get(name).cloned().unwrap_or_else(zeros)
    }

    /// `interpreter` has the folders of a script's interpreter, and is `None` for a binary.
    pub fn for_engine(&self, interpreter: Option<&[PathBuf]>) -> engine::Outside {
        let given = self.args.iter().map(|word| engine::Argument {
            first: word.bytes().to_vec(),
            freedom: match self.auto {
                true => Freedom::SameLength,
                false => Freedom::Fixed,
            },
        });
        let added = self.sym_args.iter().map(|&size| engine::Argument {
            first: vec![FILLER; size],
            freedom: Freedom::UpToLength,
        });
        let variable = |name: &String| engine::Variable {
            name: name.clone(),
            first: self.first(&names::variable(name)),
            is_chosen: self.sym_env.contains(name),
        };
        let found = (self.contents.keys()).filter(|name| !self.sizes.contains_key(*name));
        let files = self.sizes.keys().chain(found).filter_map(|name| {
            Some(engine::DataFile {
                path: names::path_in(name)?.to_owned(),
                first: self.first(name),
                is_chosen: self.sizes.contains_key(name),
            })
        });
        let sized = |name| self.sizes.contains_key(name).then(|| self.first(name));
        engine::Outside {
            is_hosted: interpreter.is_some(),
            arguments: given.chain(added).collect(),
            variables: (self.sym_env.iter().chain(&self.auto_env).map(variable)).collect(),
            stdin: sized(names::STDIN),
            files: files.collect(),
            recv: sized(names::RECV),
            data_paths: (self.data_paths(interpreter.unwrap_or_default()).into_iter())
                .map(|(path, is_data)| (path.into(), is_data))
                .collect(),
        }
    }

    /// The working folder, and a file that an argument names, hold data even in a system folder.
    fn data_paths(&self, interpreter: &[PathBuf]) -> Vec<(PathBuf, bool)> {
        if !self.auto {
            return Vec::new();
        }
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let system = SYSTEM_FOLDERS.iter().map(Path::new);
        let code = system.chain(interpreter.iter().map(PathBuf::as_path));
        let arguments = (self.args.iter())
            .map(|word| self.folder.join(OsStr::from_bytes(word.bytes())))
            .filter(|path| !path.is_dir());
        let data = arguments.chain(["/".into(), "/dev/shm".into(), self.folder.clone()]);
        let code = code.map(|path| (real(path), false));
        code.chain(data.map(|path| (real(&path), true))).collect()
    }
}
