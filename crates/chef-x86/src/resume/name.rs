//! A path or a word in JSON, which has no room for bytes that are not UTF-8.

use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Name {
    Text(String),
    Bytes {
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
}

impl Name {
    pub fn of(name: impl AsRef<OsStr>) -> Name {
        Name::of_bytes(name.as_ref().as_bytes())
    }

    pub fn of_bytes(bytes: &[u8]) -> Name {
        match str::from_utf8(bytes) {
            Ok(text) => Name::Text(text.into()),
            Err(_) => Name::Bytes {
                bytes: bytes.into(),
            },
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Name::Text(text) => text.as_bytes(),
            Name::Bytes { bytes } => bytes,
        }
    }

    pub fn path(&self) -> &Path {
        Path::new(OsStr::from_bytes(self.bytes()))
    }
}
