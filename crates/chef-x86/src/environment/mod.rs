//! Finds the interpreter and the module path that a script's project uses.

use crate::arguments::Explore;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Choice {}

/// Fills in `interp`, and adds to `module_paths`.
pub fn apply(arguments: &mut Explore) -> Result<()> {
    if let Some(script) = &arguments.script {
        let is_lua = script.extension().is_some_and(|it| it == "lua");
        let build = if is_lua {
            "lua-symbex"
        } else {
            "python-symbex"
        };
        arguments.interp.get_or_insert_with(|| build.into());
    }
    Ok(())
}
