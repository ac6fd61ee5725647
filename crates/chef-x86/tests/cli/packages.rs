//! Unmodified wheels from PyPI, with extensions in C, C++, Cython and Rust.

use crate::support::{Ran, Sandbox, project};
use crate::venvs::Venv;
use serde_json::{Value, json};

fn explore(sandbox: &Sandbox, script: &str, options: &[&str]) -> Ran {
    let venv = Venv::with("tests/packages/wheels.txt");
    let script = project(&format!("tests/packages/{script}"));
    let guest = ["--script", &script, "--venv", venv.root.to_str().unwrap()];
    // Replay checks each outcome natively, so confirming would only repeat the imports.
    let limits = ["--no-confirm", "--max-paths", "50000"];
    sandbox.explore("run", &[&guest[..], &limits, options].concat())
}

/// The input of the test's first finding, which replays natively.
fn found_by(test: &str) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    let options = ["--test", test, "--stop-on-finding"];
    explore(&sandbox, "extensions.py", &options).expect(1);
    sandbox.assert_replays("run", &[]);
    let finding = sandbox.findings("run").remove(0);
    assert_eq!(finding["outcome"]["type"], "Found");
    let inputs = finding["inputs"].as_object().unwrap();
    (sandbox, inputs.values().next().unwrap().clone())
}

macro_rules! finds {
    ($($name:ident: $test:literal => $input:tt,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(found_by($test).1, json!($input));
        }
    )*};
}

finds! {
    ujson_in_c: "Ujson" => "[null]",
    msgspec_in_c: "Msgspec" => {"bytes": "5b6e756c6c5d"},
    markupsafe_in_c: "Markupsafe" => "<&'",
    regex_in_c: "Regex" => "<<ok>>",
    rapidjson_in_cpp: "Rapidjson" => "[null]",
    msgpack_in_cython: "Msgpack" => {"bytes": "81a16b91c0"},
    pyyaml_in_cython: "Yaml" => "k:",
    lxml_in_cython: "Lxml" => "65;",
    orjson_in_rust: "Orjson" => "[{}]",
    pydantic_core_in_rust: "PydanticCore" => "23:59",
    rtoml_in_rust: "Rtoml" => "[]",
}

#[test]
fn numpy_multiplies_a_symbolic_vector() {
    let (sandbox, input) = found_by("Numpy");
    assert_eq!(input, json!({"bytes": "597e"}));
    let summary = sandbox.summary("run");
    assert_eq!(summary["exhausted"], true, "{summary}");
}

#[test]
fn extensions_compute_what_they_do_natively() {
    let sandbox = Sandbox::new();
    explore(&sandbox, "values.py", &[]).expect(0);
    sandbox.assert_replays("run", &[]);
    let tests = sandbox.tests("run");
    for key in ["a", "b", "c", "\""] {
        assert!(tests.iter().any(|test| test["inputs"]["key"] == key));
    }
    for number in [-1, 0] {
        let has_sign = |found: i64| found.signum() == number;
        let numbers = tests.iter().map(|test| test["inputs"]["number"].as_i64());
        assert!(numbers.flatten().any(has_sign));
    }
}
