//! `chef-x86 export`.

use crate::status::Status;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("`export` is not built yet")
}
