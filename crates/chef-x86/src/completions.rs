//! `chef-x86 completions`.

use crate::status::Status;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("`completions` is not built yet")
}
