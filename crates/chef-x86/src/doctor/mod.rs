//! `chef-x86 doctor`.

use crate::status::Status;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("`doctor` is not built yet")
}
