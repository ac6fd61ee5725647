//! The list of what a cache entry holds, with hashes. It shows later damage, and describes a pack.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cache::{RUN_TIME_KINDS, hex, hidden_sibling};
use crate::error::{IoContext, SetupError};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Item {
    Folder,
    /// With its SHA-256.
    File(String),
    /// An executable file, with its SHA-256.
    Program(String),
    /// With its target.
    Link(String),
}

/// By path within the entry. A folder comes before what it holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Inventory(pub BTreeMap<String, Item>);

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    items: Inventory,
}

impl Item {
    fn at(path: &Path) -> io::Result<Item> {
        let file = fs::symlink_metadata(path)?;
        if file.is_dir() {
            Ok(Item::Folder)
        } else if file.is_symlink() {
            Ok(Item::Link(text(&fs::read_link(path)?)?))
        } else if !file.is_file() {
            Err(io::Error::other("it holds a special file"))
        } else if file.permissions().mode() & 0o100 != 0 {
            Ok(Item::Program(hash(File::open(path)?)?))
        } else {
            Ok(Item::File(hash(File::open(path)?)?))
        }
    }

    pub fn hash(&self) -> Option<&str> {
        match self {
            Item::File(hash) | Item::Program(hash) => Some(hash),
            _ => None,
        }
    }
}

impl Inventory {
    pub fn of(folder: &Path) -> io::Result<Inventory> {
        let mut inventory = Inventory::default();
        let mut pending = vec![PathBuf::new()];
        while let Some(within) = pending.pop() {
            for child in fs::read_dir(folder.join(&within))? {
                let name = within.join(child?.file_name());
                let item = Item::at(&folder.join(&name))?;
                pending.extend((item == Item::Folder).then(|| name.clone()));
                inventory.0.insert(text(&name)?, item);
            }
        }
        Ok(inventory)
    }

    /// Notes what `made` holds, as it is about to become `entry`. Only entries that runs use are
    /// worth the time, and one that cannot be listed goes unchecked.
    pub fn record(made: &Path, entry: &Path) -> Result<(), SetupError> {
        let kind = entry.parent().and_then(Path::file_name).unwrap_or_default();
        if !RUN_TIME_KINDS.iter().any(|known| kind == *known) {
            return Ok(());
        }
        let file = hidden_sibling(entry, "inventory");
        let Ok(items) = Inventory::of(made) else {
            let _ = fs::remove_file(&file);
            return Ok(());
        };
        let record = Record {
            format: FORMAT,
            items,
        };
        let json = serde_json::to_vec(&record).expect("its keys are strings");
        fs::write(&file, json).context("write", &file)
    }

    pub fn recorded(entry: &Path) -> Option<Inventory> {
        let json = fs::read(hidden_sibling(entry, "inventory")).ok()?;
        let record: Record = serde_json::from_slice(&json).ok()?;
        (record.format == FORMAT).then_some(record.items)
    }

    /// The first item that `folder` does not have as listed. Further files, such as the bytecode
    /// that an interpreter leaves, are no damage.
    pub fn first_damage(&self, folder: &Path) -> Option<String> {
        self.0
            .iter()
            .find_map(|(name, listed)| match Item::at(&folder.join(name)) {
                Ok(found) if found == *listed => None,
                Ok(Item::File(hash)) if listed.hash() == Some(&hash) => {
                    Some(format!("{name} is no longer executable"))
                }
                Ok(Item::Program(hash)) if listed.hash() == Some(&hash) => None,
                Ok(_) => Some(format!("{name} has changed")),
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    Some(format!("{name} is missing"))
                }
                Err(cause) => Some(format!("{name} cannot be read: {cause}")),
            })
    }
}

pub(crate) fn hash(mut content: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), [0; 1 << 14]);
    loop {
        match content.read(&mut buffer)? {
            0 => return Ok(hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}

fn text(path: &Path) -> io::Result<String> {
    let complain = || io::Error::other(format!("the name {path:?} is not UTF-8"));
    path.to_str().map(str::to_owned).ok_or_else(complain)
}
