//! What the pytest and the busted export share: the script, and the paths that lead to it.

use super::files::{self, Files};
use super::native::Seen;
use super::{Export, literals};
use crate::interp;
use crate::run_folder::{Kind, Outcome};
use crate::target::Target;
use crate::terminal::{self, counted};
use anyhow::{Context, Result, bail, ensure};
use chef_setup::{Descriptor, Interpreter};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// More tests than anyone wants to commit.
const MANY: usize = 500;

pub struct Language {
    pub name: &'static str,
    pub format: &'static str,
    pub extension: &'static str,
    /// A file by which its test library is known.
    pub library_file: &'static str,
    pub file_name: fn(&str) -> String,
}

pub struct Suite {
    pub twin: Interpreter,
    pub script: PathBuf,
    pub module_paths: Vec<PathBuf>,
    pub timeout: Duration,
    /// The test file, as the user named it.
    pub file: PathBuf,
    /// Where a script that is in the run folder gets copied, since that folder is not committed.
    copy: Option<PathBuf>,
    real_folder: PathBuf,
}

impl Suite {
    pub fn plan(export: &Export, language: &Language) -> Result<Suite> {
        let (arguments, format) = (export.arguments, language.format);
        let Target::Script {
            interp,
            script,
            module_paths,
            outside: None,
            ..
        } = &export.target
        else {
            bail!(
                "--format {format} is for a symbolic test in {}, and this run explored a whole \
                 program; `replay` runs its tests, and --format corpus and junit export them",
                language.name
            );
        };
        let twin = interp::build(&Descriptor::find(interp)?.vanilla()?)?;
        ensure!(
            twin.library().join(language.library_file).exists(),
            "--format {format} is for {}, and this run used {interp}",
            language.name
        );
        let first = export.cases.first().context("the run has no test")?;

        let is_generated = files::real(script)?.parent() == Some(&files::real(&arguments.folder)?);
        let stem = if is_generated {
            first.record.test.clone()
        } else {
            export.target.stem()
        };
        let name = (language.file_name)(&literals::snake_case(&stem));
        let mut file = files::file_or_inside(&arguments.to, &name);
        if file != arguments.to && files::real(&file)? == files::real(script)? {
            let other = format!("{}_exported", literals::snake_case(&stem));
            file.set_file_name((language.file_name)(&other));
        }
        ensure!(
            file.extension().is_some_and(|it| it == language.extension),
            "--to must be a .{} file or a folder, and {} is neither",
            language.extension,
            file.display()
        );
        let mut real_folder = files::real(&file)?;
        ensure!(
            real_folder != files::real(script)?,
            "{} is the run's own script",
            file.display()
        );
        real_folder.pop();
        let stem = literals::snake_case(&file.file_stem().unwrap_or_default().to_string_lossy());
        let copy = real_folder.join(format!("chef_{stem}_harness.{}", language.extension));
        Ok(Suite {
            twin,
            script: script.clone(),
            module_paths: module_paths.clone(),
            timeout: arguments.timeout,
            file,
            copy: is_generated.then_some(copy),
            real_folder,
        })
    }

    pub fn beside(&self, name: &str) -> PathBuf {
        self.file.with_file_name(name)
    }

    /// The script as the tests name it. A copy joins `files`.
    pub fn script_for_tests(&self, files: &mut Files) -> Result<String> {
        if let Some(copy) = &self.copy {
            files.push((copy.clone(), fs::read(&self.script)?));
        }
        self.path_for_tests(self.copy.as_ref().unwrap_or(&self.script))
    }

    /// The script's own folder, unless that is the run folder.
    pub fn script_folder(&self) -> Result<Option<PathBuf>> {
        let folder = files::real(&self.script)?.parent().map(Path::to_owned);
        Ok(folder.filter(|_| self.copy.is_none()))
    }

    /// From the folder of the test file, unless the two share only the root.
    pub fn path_for_tests(&self, path: &Path) -> Result<String> {
        let path = files::real(path)?;
        let is_near = path.iter().nth(1) == self.real_folder.iter().nth(1);
        let relative = pathdiff::diff_paths(&path, &self.real_folder).filter(|_| is_near);
        let path = relative.unwrap_or(path);
        let text = path
            .to_str()
            .with_context(|| format!("{} is not UTF-8", path.display()))?;
        Ok(text.to_owned())
    }

    pub fn announce(&self, tests: &[Seen], files: &Files, is_minimal: bool) {
        let failing = tests.iter().filter(|seen| seen.is_finding).count();
        let mut what = counted(tests.len() as u64, "test");
        if failing > 0 {
            what += &format!(" with {}", counted(failing as u64, "expected failure"));
        }
        terminal::print(&format!("Wrote {what} to {}", self.file.display()));
        let folder = self.beside("");
        let names = files
            .iter()
            .filter(|it| it.0 != self.file)
            .filter_map(|(path, _)| {
                let inside = path
                    .strip_prefix(&self.real_folder)
                    .or(path.strip_prefix(&folder));
                Some(inside.ok()?.iter().next()?.to_string_lossy())
            });
        let mut names = Vec::from_iter(names);
        names.dedup();
        if !names.is_empty() {
            terminal::print(&format!("Keep beside it: {}", names.join(", ")));
        }
        if tests.len() > MANY && !is_minimal {
            terminal::note("note: --minimal keeps only those that the coverage needs");
        }
    }
}

impl Seen {
    /// The outcome of a finding in words. Only exploration can place a crash or a hang.
    pub fn fault(&self) -> String {
        let recorded = &self.case.record.outcome;
        let is_placed = recorded.kind == self.outcome.kind && recorded.kind != Kind::Exception;
        let outcome = if is_placed { recorded } else { &self.outcome };
        // A message may quote an address, or a path of this machine.
        let message = outcome.message.as_deref().map(steady_part);
        let file_name = |place: &str| match place.starts_with('/') {
            true => place.rsplit('/').next().unwrap_or_default().to_owned(),
            false => place.to_owned(),
        };
        let shown = Outcome {
            message: message.map(String::from),
            location: outcome.location.as_deref().map(file_name),
            ..outcome.clone()
        };
        shown.to_string()
    }
}

/// The start of a message, as far as it is exact and the same on any machine.
pub fn steady_part(message: &str) -> &str {
    const LONGEST: usize = 120;
    let is_variable = |rest: &str| {
        let is_address =
            |digits: &str| digits.bytes().take_while(u8::is_ascii_hexdigit).count() >= 6;
        let word = || rest.split([' ', '\n']).next().unwrap_or_default();
        rest.starts_with(char::REPLACEMENT_CHARACTER)
            || rest.strip_prefix("0x").is_some_and(is_address)
            || rest.starts_with(['/', '.']) && word().contains(".lua:")
            || rest.starts_with('/') && word().len() > 8 && word()[1..].contains('/')
    };
    let mut starts = message.char_indices().map(|(index, _)| index);
    let end = starts.find(|&index| index >= LONGEST || is_variable(&message[index..]));
    &message[..end.unwrap_or(message.len())]
}
