//! Compiles a guest and explores one of its tests.

use chef_engine::{
    Cause, Error, Explorer, InputValue, Launch, Options, Outcome, Statistics, Stdio, Step, TestCase,
};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub struct Guest {
    pub launch: Launch,
    pub options: Options,
    _folder: TempDir,
}

pub struct Run {
    pub tests: Vec<TestCase>,
    pub statistics: Statistics,
}

pub fn guest(source: &str, test: &str) -> Guest {
    let file = format!(
        "{}/tests/explore/guests/{source}.c",
        env!("CARGO_MANIFEST_DIR")
    );
    compile(
        Path::new(&file),
        test,
        &["-O1", "-Wall", "-Wextra", "-Werror"],
    )
}

pub fn compile(source: &Path, test: &str, flags: &[&str]) -> Guest {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        TempDir::new().unwrap(),
    );
    let program = folder.path().join(source.file_stem().unwrap());
    let compiled = Command::new("cc")
        .args(flags)
        .arg("-I")
        .arg(root.join("../../guest"))
        .arg(source)
        .arg("-o")
        .arg(&program)
        .status();
    assert!(compiled.expect("a C compiler").success());
    let mut options = Options::new(chef_setup::z3_library(&mut |_| ()).unwrap());
    options.test = Some(test.into());
    let launch = Launch {
        program,
        args: Vec::new(),
        env: Vec::new(),
        cwd: folder.path().into(),
        stdio: Stdio::Capture,
        host: Default::default(),
        outside: None,
    };
    Guest {
        launch,
        options,
        _folder: folder,
    }
}

pub fn explore(source: &str, test: &str) -> Run {
    guest(source, test).explore()
}

impl Guest {
    pub fn explore(&self) -> Run {
        self.explore_until(|_, _| false).unwrap()
    }

    pub fn explore_until(
        &self,
        mut is_enough: impl FnMut(&[TestCase], &Explorer) -> bool,
    ) -> Result<Run, Error> {
        let (mut explorer, mut tests) = (Explorer::boot(&self.launch, &self.options)?, Vec::new());
        while !is_enough(&tests, &explorer) {
            match explorer.step()? {
                Step::Test(test) => tests.push(test),
                Step::Progress => {}
                Step::Done => break,
            }
        }
        Ok(Run {
            tests,
            statistics: explorer.statistics(),
        })
    }
}

impl Run {
    /// The exit status of each test that has one, in ascending order.
    pub fn statuses(&self) -> Vec<i32> {
        let mut statuses: Vec<_> = self.tests.iter().filter_map(status).collect();
        statuses.sort();
        statuses
    }

    #[track_caller]
    pub fn exhausted(self) -> Run {
        assert!(self.statistics.is_exhausted(), "{:?}", self.statistics);
        self
    }

    pub fn findings(&self) -> Vec<&TestCase> {
        self.tests
            .iter()
            .filter(|test| test.outcome.is_finding())
            .collect()
    }

    pub fn with_status(&self, wanted: i32) -> &TestCase {
        let found = self.tests.iter().find(|test| status(test) == Some(wanted));
        found.expect("a test with this status")
    }

    /// The places at which the search was narrowed, all of which must have this cause.
    #[track_caller]
    pub fn narrowed_by(&self, cause: Cause) -> Vec<&str> {
        let keys = self.statistics.narrowed.keys();
        keys.inspect(|key| assert_eq!(key.0, cause))
            .map(|key| key.1.as_str())
            .collect()
    }
}

pub fn status(test: &TestCase) -> Option<i32> {
    match test.outcome {
        Outcome::Ok { status } => status,
        _ => None,
    }
}

/// The content of a test's only input.
pub fn input(test: &TestCase) -> &[u8] {
    match &test.inputs[..] {
        [(_, InputValue::Bytes(bytes))] => bytes,
        other => panic!("not one buffer: {other:?}"),
    }
}
