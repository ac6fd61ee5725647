//! Parses the command line, with `[tool.chef-x86]` of the nearest `pyproject.toml` behind it.

use crate::arguments::{Arguments, Command};
use anyhow::{Context, Result, anyhow, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, CommandFactory, Parser};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

const FILE: &str = "pyproject.toml";
const FILE_VALUES: [&str; 3] = ["DIR", "FILE", "ELF"];

/// Exits on a wrong call, or after printing help.
pub fn parse(mut words: Vec<OsString>) -> Result<Arguments> {
    let mut grammar = Arguments::command();
    grammar.build();
    let lenient = grammar
        .clone()
        .ignore_errors(true)
        .arg_required_else_help(false);
    let Ok(given) = lenient.try_get_matches_from(&words) else {
        return Ok(Arguments::parse_from(words));
    };
    let (grammar, given, position) = match given.subcommand() {
        None => (&grammar, &given, 1),
        Some(("diff", given)) => (
            grammar.find_subcommand("diff").expect("it matched"),
            given,
            2,
        ),
        Some(_) => return Ok(Arguments::parse_from(words)),
    };
    let mut added = Vec::new();
    if !is_given(given, "no_config")
        && let Some((file, table)) = find()?
    {
        let folder = file.parent().expect("a file is in a folder");
        added = words_of(&table, folder, grammar, given)
            .with_context(|| format!("in [tool.chef-x86] of {}", file.display()))?;
    }
    words.splice(position..position, added);
    let mut arguments = Arguments::parse_from(words);
    if !matches!(arguments.command, Some(Command::Diff(_))) {
        arguments.explore.subject.is_size_setting = !is_given(given, "max_size");
    }
    Ok(arguments)
}

fn is_given(given: &ArgMatches, id: &str) -> bool {
    given.value_source(id) == Some(ValueSource::CommandLine)
}

/// The nearest file marks the project, whether or not it has our table.
fn find() -> Result<Option<(PathBuf, Table)>> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut files = here.ancestors().map(|folder| folder.join(FILE));
    let Some(file) = files.find(|file| file.is_file()) else {
        return Ok(None);
    };
    let context = || {
        format!(
            "cannot read {}; mend it or pass --no-config",
            file.display()
        )
    };
    let text = std::fs::read_to_string(&file).with_context(context)?;
    let document: Table = toml::from_str(&text).with_context(context)?;
    match document.get("tool").and_then(|tools| tools.get("chef-x86")) {
        None => Ok(None),
        Some(Value::Table(table)) => Ok(Some((file, table.clone()))),
        Some(_) => bail!("tool.chef-x86 of {} is not a table", file.display()),
    }
}

/// Leaves out what the command line gives itself, or rules out.
fn words_of(
    table: &Table,
    folder: &Path,
    grammar: &clap::Command,
    given: &ArgMatches,
) -> Result<Vec<OsString>> {
    let options = || grammar.get_arguments();
    let on_line = Vec::from_iter(options().filter(|it| is_given(given, it.get_id().as_str())));
    let mut words = Vec::new();
    for (key, value) in table {
        let name = key.replace('_', "-");
        let is_named = |option: &&Arg| option.get_long() == Some(&name) && is_setting(option);
        let option = (options().find(is_named)).ok_or_else(|| unknown(key, grammar))?;
        let own = words_for(option, value, folder).with_context(|| format!("`{key}`"))?;
        if !on_line.iter().any(|other| clash(grammar, option, other)) {
            words.extend(own);
        }
    }
    Ok(words)
}

fn is_setting(option: &Arg) -> bool {
    !matches!(
        option.get_long(),
        None | Some("help" | "version" | "no-config")
    )
}

fn clash(grammar: &clap::Command, a: &Arg, b: &Arg) -> bool {
    let rules_out = |a, b| grammar.get_arg_conflicts_with(a).contains(&b);
    let has_both = |group: &clap::ArgGroup| {
        let has = |option: &Arg| group.get_args().any(|id| id == option.get_id());
        has(a) && has(b) && !group.clone().is_multiple()
    };
    a == b || rules_out(a, b) || rules_out(b, a) || grammar.get_groups().any(has_both)
}

fn unknown(key: &str, grammar: &clap::Command) -> anyhow::Error {
    let names = grammar.get_arguments().filter(|option| is_setting(option));
    let distances =
        (names.filter_map(Arg::get_long)).map(|name| (strsim::osa_distance(key, name), name));
    match distances
        .min()
        .filter(|(distance, _)| 2 * distance <= key.len())
    {
        Some((_, name)) => anyhow!("`{key}` is no option; did you mean `{name}`?"),
        None => anyhow!("`{key}` is no option; the keys are the long options of `chef-x86 --help`"),
    }
}

fn words_for(option: &Arg, value: &Value, folder: &Path) -> Result<Vec<OsString>> {
    let flag = format!(
        "--{}",
        option.get_long().expect("a setting has a long name")
    );
    let values = match (option.get_action(), value) {
        (ArgAction::SetTrue, &Value::Boolean(is_on)) => {
            return Ok(Vec::from_iter(is_on.then(|| flag.into())));
        }
        (ArgAction::SetTrue, _) => bail!("it must be true or false"),
        (ArgAction::Append, Value::Array(values)) => &values[..],
        _ => std::slice::from_ref(value),
    };
    let word = |value: &Value| {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => number.to_string(),
            other => bail!("it must be text or a number, not {}", other.type_str()),
        };
        let kind = option.get_value_names().and_then(<[_]>::first);
        let is_file = kind.is_some_and(|kind| FILE_VALUES.contains(&kind.as_str()));
        let mut word = OsString::from(format!("{flag}="));
        match is_file || option.get_id() == "interp" && folder.join(&text).is_file() {
            true => word.push(folder.join(text)),
            false => word.push(text),
        }
        check(option, &word)?;
        Ok(word)
    };
    values.iter().map(word).collect()
}

/// Parses the value alone, so that an error can name the file.
fn check(option: &Arg, word: &OsString) -> Result<()> {
    let alone = Arg::new("value").long(option.get_long().expect("it has one").to_owned());
    let alone = alone.value_parser(option.get_value_parser().clone());
    let alone = alone.value_delimiter(option.get_value_delimiter());
    let grammar = clap::Command::new("chef-x86")
        .no_binary_name(true)
        .arg(alone);
    grammar
        .try_get_matches_from([word])
        .map(drop)
        .map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            anyhow!("{}", cause.trim_start_matches("error: "))
        })
}
