//! Tests for pytest: a direct call where there is one, and else a run of the script.

use super::literals::{is_python_name, python, python_text, snake_case};
use super::native::{self, Seen};
use super::suite::{Language, Suite};
use super::{Export, files, support};
use crate::run_folder::{Kind, Record};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

const PYTHON: Language = Language {
    name: "Python",
    format: "pytest",
    extension: "py",
    library_file: "chef/_observe.py",
    file_name: |stem| format!("test_{stem}.py"),
};

const HEADING: &str = "\"\"\"Tests that chef-x86 generated. They assert what the code did then.";
const ABOUT_FINDINGS: &str =
    "\n\nA finding is a strict expected failure: once it is fixed, remove its mark.\n";
const WIDTH: usize = 88;

pub fn write(mut export: Export) -> Result<()> {
    let (arguments, suite) = (export.arguments, Suite::plan(&export, &PYTHON)?);
    let tests = native::of_python(&suite, export.take_cases()?)?;
    let modules = tests.iter().flat_map(|seen| {
        let source = &seen.source;
        [
            &source.imports,
            &source.check_imports,
            &source.expected_imports,
        ]
    });
    let is_taken = (modules.flatten()).any(|module| module.split('.').next() == Some("script"));
    let mut module = Module {
        script: if is_taken { "chef_script" } else { "script" },
        isolates_all: arguments.isolate,
        timeout: suite.timeout.as_secs_f64(),
        ..Module::default()
    };
    let bodies = String::from_iter(tests.iter().map(|seen| module.function(seen)));

    let mut files = Vec::new();
    let has_findings = tests.iter().any(|seen| seen.is_finding);
    let about = if has_findings { ABOUT_FINDINGS } else { "" };
    let head = module.head(&suite, &tests, &mut files)?;
    let text = format!("{HEADING}{about}\"\"\"\n\n{head}{bodies}");
    files.push((suite.file.clone(), text.into()));
    files::write_all(&files, arguments.force)?;
    suite.announce(&tests, &files, arguments.minimal);
    Ok(())
}

/// Collects what the test functions need, as they are written.
#[derive(Default)]
struct Module {
    /// The name of the script's object.
    script: &'static str,
    isolates_all: bool,
    timeout: f64,
    uses_script: bool,
    standard: BTreeSet<&'static str>,
    uses_pytest: bool,
    from_isolation: BTreeSet<&'static str>,
    imports: BTreeSet<String>,
}

impl Module {
    fn function(&mut self, seen: &Seen) -> String {
        let Seen {
            case,
            source,
            outcome,
            ..
        } = seen;
        self.imports.extend(source.imports.iter().cloned());
        let mut call = source
            .call
            .clone()
            .unwrap_or_else(|| self.run_of(&case.record));
        let special = match outcome.kind {
            Kind::Crash => Some("Crashed"),
            Kind::Hang => Some("Hung"),
            _ if outcome.status.is_some() => Some("Exited"),
            _ => source.interrupts.then_some("Interrupted"),
        };
        let raises = special
            .map(String::from)
            .or_else(|| source.raises.as_ref().map(|it| self.class(it)));
        if special.is_some() || source.isolate || self.isolates_all {
            self.from_isolation
                .extend(special.into_iter().chain(["isolated"]));
            call = match outcome.kind {
                Kind::Hang => format!("isolated(lambda: {call}, timeout={})", self.timeout),
                _ => format!("isolated(lambda: {call})"),
            };
        }
        self.uses_pytest |= raises.is_some() || source.warns;

        let (mut mark, record) = (String::new(), &case.record);
        let body = match (raises, &source.check) {
            (Some(raises), _) if seen.is_finding => {
                mark = xfail(seen, &raises);
                self.allowing_expected(seen, call)
            }
            (Some(raises), _) => format!("with pytest.raises({raises}):\n        {call}"),
            (None, Some((before, after))) => {
                self.imports.extend(source.check_imports.iter().cloned());
                format!("assert {before}{call}{after}")
            }
            (None, None) => call,
        };
        if source.warns {
            mark += "@pytest.mark.filterwarnings(\"ignore\")\n";
        }
        let name = match case.finding {
            Some(number) if case.leads => format!("finding_{number}"),
            Some(number) => format!("finding_{number}_again_{}", record.id),
            None => match snake_case(&record.test) {
                name if name.starts_with("finding") => format!("{name}_path_{}", record.id),
                name => format!("{name}_{}", record.id),
            },
        };
        format!("\n\n{mark}def test_{name}():\n    {body}\n")
    }

    /// A fix may well turn a finding into a documented error.
    fn allowing_expected(&mut self, seen: &Seen, call: String) -> String {
        let source = &seen.source;
        // The exceptions of `isolated` must not be taken for documented ones.
        let hides_fault = |class: &String| {
            ["Exception", "BaseException"].contains(&class.as_str())
                && (seen.outcome.kind != Kind::Exception || source.interrupts)
        };
        if source.expected.is_empty() || source.expected.iter().any(hides_fault) {
            return call;
        }
        self.standard.insert("contextlib");
        self.imports.extend(source.expected_imports.iter().cloned());
        let classes = Vec::from_iter(source.expected.iter().map(|class| self.class(class)));
        format!(
            "with contextlib.suppress({}):\n        {call}",
            classes.join(", ")
        )
    }

    fn class(&mut self, name: &str) -> String {
        if name.starts_with('.') {
            self.uses_script = true;
            return format!("{}{name}", self.script);
        }
        name.to_owned()
    }

    fn run_of(&mut self, record: &Record) -> String {
        self.uses_script = true;
        let inputs = &record.inputs.0;
        let mut words = vec![python_text(&record.test)];
        if inputs.iter().all(|(name, _)| is_python_name(name)) {
            words.extend(
                inputs
                    .iter()
                    .map(|(name, value)| format!("{name}={}", python(value))),
            );
        } else {
            let entry =
                |(name, value): &(String, _)| format!("{}: {}", python_text(name), python(value));
            words.push(format!(
                "{{{}}}",
                Vec::from_iter(inputs.iter().map(entry)).join(", ")
            ));
        }
        format!("{}.run({})", self.script, words.join(", "))
    }

    /// The imports and the module path. The support files that they name join `files`.
    fn head(mut self, suite: &Suite, tests: &[Seen], files: &mut files::Files) -> Result<String> {
        let mut late = Vec::from_iter(self.imports.iter().map(|module| format!("import {module}")));
        if !self.from_isolation.is_empty() {
            let names = Vec::from_iter(self.from_isolation.iter().copied()).join(", ");
            late.push(format!("from chef_isolation import {names}"));
            files.push((suite.beside("chef_isolation.py"), support::ISOLATION.into()));
        }
        let mut ending = String::new();
        if self.uses_script {
            late.push("from chef_support import Script".into());
            files.extend(support::python_package(suite)?);
            let script = from_here(&suite.script_for_tests(files)?);
            ending = format!("\n{} = Script({script})\n", self.script);
        }

        let paths = module_path(suite, tests, !files.is_empty())?;
        let mut blocks = Vec::new();
        if !paths.is_empty() {
            self.standard.extend(["pathlib", "sys"]);
            late.iter_mut().for_each(|line| *line += "  # noqa: E402");
        }
        blocks.push(Vec::from_iter(
            self.standard.iter().map(|it| format!("import {it}")),
        ));
        blocks.push(Vec::from_iter(
            self.uses_pytest.then(|| "import pytest".into()),
        ));
        blocks.extend([paths, late]);
        blocks.retain(|block| !block.is_empty());
        let blocks = Vec::from_iter(blocks.iter().map(|block| block.join("\n")));
        Ok(format!("{}\n{ending}", blocks.join("\n\n")))
    }
}

/// Installed packages are left to the environment of pytest. What came after them stays after.
fn module_path(suite: &Suite, tests: &[Seen], has_support: bool) -> Result<Vec<String>> {
    let is_site = |path: &Path| path.ends_with("site-packages") || path.ends_with("dist-packages");
    let (mut early, mut late, mut known) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut is_late = false;
    // A test that ended its process could not tell what it had imported.
    let is_unknown = |seen: &Seen| {
        matches!(seen.outcome.kind, Kind::Crash | Kind::Hang) || seen.outcome.status.is_some()
    };
    let keeps_all = tests.iter().any(is_unknown);
    let roots = BTreeSet::from_iter(tests.iter().flat_map(|seen| &seen.source.roots));
    let own = has_support.then(|| suite.beside("."));
    let script_folder = suite.script_folder()?;
    for path in script_folder.iter().chain(&suite.module_paths).chain(&own) {
        is_late |= is_site(path) || Some(path) == own.as_ref();
        let named = suite.path_for_tests(path)?;
        let is_used =
            keeps_all || Some(path) == own.as_ref() || roots.contains(&files::real(path)?);
        if is_used && !is_site(path) && known.insert(named.clone()) {
            let list = if is_late { &mut late } else { &mut early };
            list.push(format!("str({})", from_here(&named)));
        }
    }
    let mut lines = Vec::new();
    if !known.is_empty() {
        lines.push("HERE = pathlib.Path(__file__).resolve().parent".into());
    }
    lines.extend(
        early
            .iter()
            .rev()
            .map(|path| format!("sys.path.insert(0, {path})")),
    );
    lines.extend(late.iter().map(|path| format!("sys.path.append({path})")));
    Ok(lines)
}

/// `.parent` and not `..`, so that tracebacks and coverage have plain names.
fn from_here(mut path: &str) -> String {
    if path.starts_with('/') {
        return format!("pathlib.Path({})", python_text(path));
    }
    let mut source = String::from("HERE");
    while let Some(rest) = path.strip_prefix("../").or((path == "..").then_some("")) {
        source += ".parent";
        path = rest;
    }
    match path {
        "" => source,
        _ => format!("{source} / {}", python_text(path)),
    }
}

fn xfail(seen: &Seen, raises: &str) -> String {
    let strict = if seen.is_steady { "True" } else { "False" };
    let words = [
        format!("strict={strict}"),
        format!("raises={raises}"),
        format!("reason={}", python_text(&seen.fault())),
    ];
    match format!("@pytest.mark.xfail({})\n", words.join(", ")) {
        line if line.len() <= WIDTH => line,
        _ => format!("@pytest.mark.xfail(\n    {},\n)\n", words.join(",\n    ")),
    }
}
