//! `chef-x86 resume`.

use crate::status::Status;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {}

pub fn run(_: &Arguments) -> Result<Status> {
    bail!("`resume` is not built yet")
}
