//! A built interpreter, and the commands that its descriptor's templates give.
//!
//! In a template, `{name}` stands for a value and `{{` for a brace. An argument that mentions a
//! list is repeated for each item, so `"-I{module_paths}"` gives one option for each folder.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::cache::absolute;
use crate::error::did_you_mean;
use crate::manifest::Run;
use crate::suggest::nearest;

/// A program to launch, in the engine or natively.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub program: PathBuf,
    /// Without `argv[0]`.
    pub args: Vec<OsString>,
    /// The whole environment.
    pub env: Vec<(OsString, OsString)>,
}

impl Command {
    /// The same command, to run on the host.
    pub fn native(&self) -> std::process::Command {
        let mut command = std::process::Command::new(&self.program);
        command
            .args(&self.args)
            .env_clear()
            .envs(self.env.iter().cloned());
        command
    }
}

#[derive(Clone, Debug)]
pub struct Interpreter {
    executable: PathBuf,
    library: PathBuf,
    run: Run,
    /// The further variables of `run.coverage`, if replays are to use it.
    meter: Option<Vec<Variable>>,
}

type Variable = (&'static str, Vec<OsString>);

impl Interpreter {
    pub(crate) fn new(executable: PathBuf, library: PathBuf, run: Run) -> Interpreter {
        Interpreter {
            executable,
            library,
            run,
            meter: None,
        }
    }

    pub fn executable(&self) -> &Path {
        &self.executable
    }

    /// The folder that holds the guest's test library.
    pub fn library(&self) -> &Path {
        &self.library
    }

    /// Runs the interpreter on the user's own arguments.
    pub fn exec_command(&self, args: &[OsString]) -> Command {
        self.command(
            self.run.exec.as_deref(),
            "{args}",
            vec![("args", args.to_vec())],
        )
    }

    /// Declares and runs the symbolic tests of `script`.
    pub fn explore_command(&self, script: &Path, module_paths: &[PathBuf]) -> Command {
        self.command(
            self.run.explore.as_deref(),
            "{script}",
            script_variables(script, module_paths),
        )
    }

    /// Runs one recorded test in the engine; `None` if the descriptor has no way to.
    pub fn confirm_command(&self, script: &Path, module_paths: &[PathBuf]) -> Option<Command> {
        let (args, variables) = (
            self.run.confirm.as_deref(),
            script_variables(script, module_paths),
        );
        args.is_some().then(|| self.command(args, "", variables))
    }

    /// Runs each test of `tests_jsonl` natively, and appends a line for each to `results`.
    pub fn replay_command(
        &self,
        script: &Path,
        module_paths: &[PathBuf],
        tests_jsonl: &Path,
        results: &Path,
        timeout_seconds: f64,
    ) -> Command {
        let mut variables = script_variables(script, module_paths);
        variables.extend([
            ("tests", vec![absolute(tests_jsonl).into()]),
            ("results", vec![absolute(results).into()]),
            ("timeout", vec![timeout_seconds.to_string().into()]),
        ]);
        let Some(meter) = &self.meter else {
            return self.command(self.run.replay.as_deref(), "{script}", variables);
        };
        variables.extend(meter.iter().cloned());
        self.command(self.run.coverage.as_deref(), "{script}", variables)
    }

    /// The same interpreter, whose replays use `run.coverage` and leave their data in `folder`.
    pub fn measuring_coverage(mut self, folder: &Path, tool: Option<PathBuf>) -> Interpreter {
        self.meter = Some(vec![
            ("coverage", vec![absolute(folder).into()]),
            ("coverage_tool", Vec::from_iter(tool.map(Into::into))),
        ]);
        self
    }

    fn command(
        &self,
        args: Option<&[String]>,
        default: &str,
        mut variables: Vec<Variable>,
    ) -> Command {
        variables.push(("library", vec![self.library.clone().into()]));
        let fill = |template: &str| expand(template, &variables).expect("checked when loaded");
        let env = self
            .run
            .env
            .iter()
            .map(|(name, value)| (name.into(), fill(value).remove(0)));
        Command {
            program: self.executable.clone(),
            args: args.map_or_else(
                || fill(default),
                |args| args.iter().flat_map(|a| fill(a)).collect(),
            ),
            env: env.collect(),
        }
    }
}

fn script_variables(script: &Path, module_paths: &[PathBuf]) -> Vec<Variable> {
    let module_paths = module_paths
        .iter()
        .map(|path| absolute(path).into())
        .collect();
    vec![
        ("script", vec![absolute(script).into()]),
        ("module_paths", module_paths),
    ]
}

/// Checks that each template mentions only the variables that its launch has.
pub(crate) fn check_templates(run: &Run, has_coverage_tool: bool) -> Result<(), String> {
    let env = Some(run.env.values().cloned().collect());
    let replay = ["script", "module_paths", "tests", "results", "timeout"];
    let mut coverage = [replay.as_slice(), &["coverage"]].concat();
    coverage.extend(has_coverage_tool.then_some("coverage_tool"));
    let launches: [(_, _, &[&str]); 6] = [
        ("env", &env, &[]),
        ("exec", &run.exec, &["args"]),
        ("explore", &run.explore, &["script", "module_paths"]),
        ("confirm", &run.confirm, &["script", "module_paths"]),
        ("replay", &run.replay, &replay),
        ("coverage", &run.coverage, &coverage),
    ];
    for (key, templates, names) in launches {
        let variables: Vec<_> = names
            .iter()
            .chain(&["library"])
            .map(|n| (*n, vec![]))
            .collect();
        for template in templates.iter().flatten() {
            expand(template, &variables).map_err(|problem| format!("`run.{key}`: {problem}"))?;
        }
    }
    Ok(())
}

fn expand(template: &str, variables: &[Variable]) -> Result<Vec<OsString>, String> {
    let Some((before, rest)) = template.split_once('{') else {
        return Ok(vec![template.into()]);
    };
    let brace = [OsString::from("{")];
    let (values, after) = match (rest.strip_prefix('{'), rest.split_once('}')) {
        (Some(after), _) => (brace.as_slice(), after),
        (None, Some((name, after))) => (look_up(name, variables)?, after),
        (None, None) => return Err("a `{` is not closed; write `{{` for a brace".to_owned()),
    };
    let endings = expand(after, variables)?;
    let join =
        |value: &OsStr, ending: &OsStr| [before.as_ref(), value, ending].into_iter().collect();
    Ok(values
        .iter()
        .flat_map(|value| endings.iter().map(|ending| join(value, ending)))
        .collect())
}

fn look_up<'a>(name: &str, variables: &'a [Variable]) -> Result<&'a [OsString], String> {
    let found = variables.iter().find(|(known, _)| *known == name);
    found.map(|(_, values)| values.as_slice()).ok_or_else(|| {
        let hint = did_you_mean(&nearest(name, variables.iter().map(|(known, _)| *known)));
        format!("unknown variable `{name}`{hint}")
    })
}
