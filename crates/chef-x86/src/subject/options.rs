//! The options of `--function` and `diff`.

use crate::arguments::Explore;
use clap::{Args, value_parser};

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Functions")]
pub struct Options {
    /// Documented exceptions, such as ValueError or yaml.YAMLError: tests, but no findings. For
    /// `diff`, two errors of such a class are alike
    #[arg(long, value_name = "CLASS", value_delimiter = ',', value_parser = parse_class)]
    #[arg(conflicts_with_all = NO_FUNCTION)]
    pub expect: Vec<String>,
    /// The types of the first parameters, in place of their own: 'str, list[int]'
    #[arg(long, value_name = "TYPES", conflicts_with_all = NO_FUNCTION)]
    pub hints: Option<String>,
    /// The longest str or bytes [default: 32, and 64 for an Atheris harness]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1 << 16))]
    #[arg(conflicts_with = "binary")]
    pub max_size: Option<u32>,
    /// The most items of a list, tuple, set or dict [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1 << 12))]
    #[arg(conflicts_with_all = NO_FUNCTION)]
    pub max_items: Option<u32>,
    /// How often a class may be nested in itself [default: 3]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=16))]
    #[arg(conflicts_with_all = NO_FUNCTION)]
    pub max_depth: Option<u32>,
    /// The signed bits of an int [default: 64]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=8192))]
    #[arg(conflicts_with_all = NO_FUNCTION)]
    pub int_bits: Option<u32>,
    /// Keep each str to ASCII, which is quicker than all of Unicode
    #[arg(long, conflicts_with_all = NO_FUNCTION)]
    pub ascii: bool,
    /// Call the function once before the search, to fill its caches for every path
    #[arg(long, conflicts_with_all = NO_FUNCTION)]
    pub warm_up: bool,
    /// `max_size` is the project's setting, and so no error for a script that has no use for it.
    #[arg(skip)]
    pub is_size_setting: bool,
}

const NO_FUNCTION: [&str; 2] = ["script", "binary"];
const NOT_FOR_DIFF: [&str; 6] = ["script", "binary", "function", "test", "heap_check", "args"];

#[derive(Args)]
#[command(
    mut_group("guest", |group| group.required(false)),
    mut_args(hide_if_not_for_diff),
    override_usage = "chef-x86 diff <MODULE:OLD> <MODULE:NEW> [OPTIONS]",
    after_help = "\
Examples:
  chef-x86 diff mylib:parse mylib_v2:parse
  chef-x86 diff json:loads ujson:loads --hints str --expect ValueError --max-size 3

Exit status: 0 no difference was found; 1 they differ; 2 wrong call or failed set-up; 3 none was \
found, but the engine could not run them."
)]
pub struct Diff {
    /// The function to take as the reference
    #[arg(value_name = "MODULE:OLD", value_parser = parse_reference)]
    #[arg(conflicts_with_all = NOT_FOR_DIFF)]
    pub old: String,
    /// The function that should behave as it does
    #[arg(value_name = "MODULE:NEW", value_parser = parse_reference)]
    pub new: String,
    #[command(flatten)]
    pub explore: Explore,
}

fn hide_if_not_for_diff(option: clap::Arg) -> clap::Arg {
    let id = option.get_id().as_str();
    let is_hidden = NOT_FOR_DIFF.contains(&id) || id == "auto" || id.starts_with("sym_");
    let is_hidden = is_hidden || option.is_hide_set();
    option.hide(is_hidden)
}

fn is_dotted_name(text: &str) -> bool {
    text.split('.').all(|part| {
        part.chars().all(|it| it == '_' || it.is_alphanumeric())
            && part.starts_with(|it: char| !it.is_numeric())
    })
}

pub fn parse_reference(text: &str) -> Result<String, String> {
    let parts = text.split_once(':');
    match parts {
        Some((module, _)) if module.ends_with(".py") || module.contains('/') => Err(
            "name the module as `import` does, such as mylib.text:parse, and its folder with --path"
                .into(),
        ),
        Some((module, name)) if is_dotted_name(module) && is_dotted_name(name) => Ok(text.into()),
        _ => Err("write it as MODULE:FUNC, such as mylib.text:parse".into()),
    }
}

fn parse_class(text: &str) -> Result<String, String> {
    match is_dotted_name(&text.trim().replacen(':', ".", 1)) {
        true => Ok(text.trim().into()),
        false => Err("name a class, such as ValueError or yaml.YAMLError".into()),
    }
}
