//! Downloads, builds and caches interpreters and the solver library.
//!
//! A [`Descriptor`] says how to build an interpreter and how to launch it. Building it gives an
//! [`Interpreter`], which hands out [`Command`]s. Nothing here knows a particular language.

mod archive;
mod build;
mod cache;
mod debian;
mod descriptor;
mod distribution;
mod download;
mod error;
mod files;
mod health;
mod heap_check;
mod interpreter;
mod inventory;
mod manifest;
mod needs;
mod pack;
mod portable;
mod progress;
mod pypi;
mod recipe;
mod source;
mod suggest;
mod tool;
mod versioned;
mod wheel;
mod z3;

pub use cache::Cache;
pub use descriptor::Descriptor;
pub use distribution::Distribution;
pub use download::download;
pub use error::SetupError;
pub use health::{Damage, compiler_trouble, has_downloader, loading_trouble};
pub use heap_check::heap_check_library;
pub use interpreter::{Command, Interpreter};
pub use needs::{Need, NeedKind};
pub use pack::{Pack, Unpacked, unpack};
pub use portable::Portable;
pub use progress::Progress;
pub use source::Source;
pub use versioned::parse_versioned;
pub use wheel::Wheel;
pub use z3::{z3_at_hand, z3_library};
