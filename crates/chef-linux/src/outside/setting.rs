//! Which of a program's surroundings are inputs, and their first values.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// The size of the largest input.
pub const MOST_INPUT_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outside {
    /// The program is a script, whose interpreter fetches the arguments and the variables through
    /// [`served`](super::served), and says which files the script opens.
    pub is_hosted: bool,
    /// From `argv[1]` on.
    pub arguments: Vec<Argument>,
    pub variables: Vec<Variable>,
    pub stdin: Option<Vec<u8>>,
    pub files: Vec<DataFile>,
    /// What each socket receives. Without it there are no sockets.
    pub recv: Option<Vec<u8>>,
    /// Whether a file that the program opens becomes an input, by the longest path that holds it.
    pub data_paths: Vec<(OsString, bool)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub first: Vec<u8>,
    pub freedom: Freedom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Freedom {
    Fixed,
    SameLength,
    UpToLength,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub first: Vec<u8>,
    /// It is an input even if only the interpreter reads it.
    pub is_chosen: bool,
}

/// A file with this content, whatever the host has there.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataFile {
    /// A relative one starts at the working folder.
    pub path: String,
    pub first: Vec<u8>,
    /// It is an input whoever opens it.
    pub is_chosen: bool,
}

impl Outside {
    pub(super) fn holds_data(&self, file: &Path) -> bool {
        let holders = (self.data_paths.iter()).filter(|(path, _)| file.starts_with(path));
        let innermost = holders.max_by_key(|(path, _)| path.len());
        innermost.is_some_and(|&(_, is_data)| is_data)
    }
}

/// What tests call the inputs.
pub mod names {
    pub const STDIN: &str = "stdin";
    pub const RECV: &str = "recv";

    pub fn argument(number: usize) -> String {
        format!("argv[{number}]")
    }

    pub fn variable(name: &str) -> String {
        format!("env[{name}]")
    }

    pub fn file(path: &str) -> String {
        format!("file[{path}]")
    }

    /// The reverse of [`file`].
    pub fn path_in(name: &str) -> Option<&str> {
        name.strip_prefix("file[")?.strip_suffix(']')
    }
}
