//! Tests for busted. They run the script with a stand-in for the `chef` module.

use super::literals::{is_lua_name, lua, lua_text};
use super::native::{self, Seen};
use super::suite::{Language, Suite, steady_part};
use super::{Export, files, support};
use crate::run_folder::{Kind, Record};
use crate::terminal::escape;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::Path;

const LUA: Language = Language {
    name: "Lua",
    format: "busted",
    extension: "lua",
    library_file: "chef/runner.lua",
    file_name: |stem| format!("{stem}_spec.lua"),
};

const HEADING: &str = "\
-- Tests that chef-x86 generated. They assert what the code did then.
--
-- A finding is pending while it lasts, and fails once it is fixed. Then call `script:passes` for it.

local here = debug.getinfo(1, \"S\").source:match(\"^@(.*/)\") or \"./\"
local support = dofile(here .. \"chef_support.lua\")
";

pub fn write(mut export: Export) -> Result<()> {
    let (arguments, suite) = (export.arguments, Suite::plan(&export, &LUA)?);
    let tests = native::of_lua(&suite, export.take_cases()?)?;
    let mut files = vec![(suite.beside("chef_support.lua"), support::LUA.into())];

    let from_here = |path: String| match path.as_str() {
        "" => "here".to_owned(),
        path if path.starts_with('/') => lua_text(path),
        path => format!("here .. {}", lua_text(path)),
    };
    let mut words = vec![from_here(suite.script_for_tests(&mut files)?)];
    for folder in suite.module_paths.iter().filter(|it| !is_installed(it)) {
        words.push(from_here(suite.path_for_tests(folder)?));
    }
    let mut text = format!(
        "{HEADING}local script = support.script({})\n",
        words.join(", ")
    );

    let mut groups = BTreeMap::<&str, Vec<String>>::new();
    for seen in &tests {
        let group = groups.entry(&seen.case.record.test).or_default();
        group.push(example(seen, suite.timeout.as_secs_f64())?);
    }
    for (name, examples) in groups {
        let (title, examples) = (title(&escape(name)), examples.join("\n"));
        text += &format!("\ndescribe({title}, function()\n{examples}end)\n");
    }
    files.push((suite.file.clone(), text.into()));
    files::write_all(&files, arguments.force)?;
    suite.announce(&tests, &files, arguments.minimal);
    Ok(())
}

/// The Lua that runs busted looks there by itself.
fn is_installed(folder: &Path) -> bool {
    folder.starts_with("/usr")
        && folder
            .parent()
            .is_some_and(|parent| parent.ends_with("lua"))
}

/// busted takes a word after `#` for a tag.
fn title(text: &str) -> String {
    lua_text(&text.replace('#', "\\x23"))
}

fn example(seen: &Seen, timeout: f64) -> Result<String> {
    let Seen { case, outcome, .. } = seen;
    let given = format!("{}, {}", lua_text(&case.record.test), table(&case.record)?);
    let message = lua_text(steady_part(outcome.message.as_deref().unwrap_or_default()));
    let body = match (outcome.kind, seen.is_finding) {
        (Kind::Crash, _) => format!("pending(script:still_crashes({given}))"),
        (Kind::Hang, _) => format!("pending(script:still_hangs({given}, {timeout}))"),
        (Kind::Exception, true) => format!("pending(script:still_fails({given}, {message}))"),
        (Kind::Exception, false) => format!("script:rejects({given}, {message})"),
        _ if outcome.status.is_some() => format!("script:exits({given})"),
        _ => format!("script:run({given})"),
    };
    let mut name = match case.finding {
        Some(number) if case.leads => format!("finding {number}"),
        Some(number) => format!("finding {number} again, test {}", case.record.id),
        None => format!("test {}", case.record.id),
    };
    if seen.is_finding {
        name += &format!(": {}", seen.fault());
    }
    Ok(format!(
        "  it({}, function()\n    {body}\n  end)\n",
        title(&name)
    ))
}

fn table(record: &Record) -> Result<String> {
    let mut fields = Vec::new();
    for (name, value) in &record.inputs.0 {
        let value = lua(value)
            .with_context(|| format!("test {} has an input that Lua has not", record.id))?;
        fields.push(match is_lua_name(name) {
            true => format!("{name} = {value}"),
            false => format!("[{}] = {value}", lua_text(name)),
        });
    }
    Ok(match fields.is_empty() {
        true => "{}".into(),
        false => format!("{{ {} }}", fields.join(", ")),
    })
}
