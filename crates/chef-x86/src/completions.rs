//! `chef-x86 completions`.

use crate::status::Status;
use crate::terminal;
use anyhow::Result;
use chef_setup::Descriptor;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

const EXAMPLES: &str = "\
Examples:
  source <(chef-x86 completions bash)                                  in ~/.bashrc
  source <(chef-x86 completions zsh)                                   in ~/.zshrc, after compinit
  chef-x86 completions fish > ~/.config/fish/completions/chef-x86.fish";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let names = Descriptor::builtin_names();
    let mut command = with_interpreters(crate::arguments::Arguments::command(), &names);
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "chef-x86", &mut script);
    // For bash, clap_complete spells the hyphen of our name in two ways, and no subcommand matches.
    let script = String::from_utf8(script)?.replace("chef__subcmd__x86", "chef__x86");
    terminal::print_bytes(script.trim_end().as_bytes());
    Ok(Status::Clean)
}

/// The real grammar cannot list the built-in names, as it takes descriptor files too.
fn with_interpreters(command: Command, names: &[&'static str]) -> Command {
    let command = command.mut_args(|argument| {
        let is_name = argument
            .get_value_names()
            .is_some_and(|shown| shown == ["NAME"]);
        match argument.get_long() {
            Some("interp") => argument.value_parser(names.to_vec()),
            None if is_name => argument.value_parser(names.to_vec()),
            _ => argument,
        }
    });
    command.mut_subcommands(|command| with_interpreters(command, names))
}
