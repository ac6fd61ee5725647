//! `chef-x86 report`.

use crate::status::Status;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("`report` is not built yet")
}
