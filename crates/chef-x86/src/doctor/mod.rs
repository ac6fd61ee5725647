//! `chef-x86 doctor`: checks what a run needs of the machine, and says how to mend what is amiss.

mod cache;
mod libraries;
mod python;
mod toolchain;

use crate::status::Status;
use crate::terminal;
use anyhow::Result;
use chef_setup::{Cache, Descriptor};
use std::path::Path;

const USUAL: [&str; 2] = ["python-symbex", "lua-symbex"];

const AFTER_HELP: &str = "\
Examples:
  chef-x86 doctor                      for python-symbex and lua-symbex
  chef-x86 doctor python3.13-symbex    for another interpreter
  chef-x86 doctor --fetch              download Z3 first, so that it can be checked too

Exit status: 0 nothing stops a run; 1 something does; 2 wrong call.";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// The interpreters that you mean to use
    #[arg(value_name = "NAME", default_values = USUAL)]
    names: Vec<String>,
    /// Download Z3 now if the cache lacks it
    #[arg(long)]
    fetch: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Sound,
    /// Worth knowing, but it stops no run.
    Note,
    Fails,
}

struct Point {
    verdict: Verdict,
    subject: &'static str,
    text: String,
    remedy: Option<String>,
}

impl Verdict {
    fn on(self, subject: &'static str, text: impl Into<String>) -> Point {
        Point {
            verdict: self,
            subject,
            text: text.into(),
            remedy: None,
        }
    }
}

impl Point {
    fn mend(self, remedy: impl Into<String>) -> Point {
        Point {
            remedy: Some(remedy.into()),
            ..self
        }
    }

    fn print(&self) {
        let verdict = match self.verdict {
            Verdict::Sound => "ok",
            Verdict::Note => "note",
            Verdict::Fails => "FAILS",
        };
        terminal::print(&format!("{verdict:6} {:9} {}", self.subject, self.text));
        if let Some(remedy) = &self.remedy {
            terminal::print(&format!("{:16} To mend: {remedy}", ""));
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let mut builds: Vec<Descriptor> = Vec::new();
    for name in &arguments.names {
        let named = Descriptor::find(name)?;
        let twin = named.vanilla()?;
        for build in [named, twin] {
            if !builds
                .iter()
                .any(|known| known.reference() == build.reference())
            {
                builds.push(build);
            }
        }
    }
    let cache = Cache::from_env()?;
    let must_build = !builds.iter().all(|build| build.is_ready_in(&cache));
    let must_compile = !builds.iter().all(|build| build.is_built_in(&cache));

    let mut points = toolchain::check(&builds, &cache);
    points.push(libraries::z3(&cache, arguments.fetch));
    points.extend(cache::check(&cache, must_build, must_compile));
    points.extend(builds.iter().map(|build| libraries::build(build, &cache)));
    points.extend(python::check());
    points.iter().for_each(Point::print);

    let failures = points
        .iter()
        .filter(|point| point.verdict == Verdict::Fails);
    Ok(match failures.count() {
        0 => {
            terminal::print("\nNothing stops a run.");
            Status::Clean
        }
        count => {
            let problems = terminal::counted(count as u64, "problem");
            terminal::print(&format!("\n{problems} to mend."));
            Status::Findings
        }
    })
}

/// A path as one word of a shell command.
fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-+".contains(c))
    {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
