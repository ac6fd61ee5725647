//! `--seeds`: corpora and run folders.

use crate::resume::paths;
use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

const SCRIPT: &str = "import chef, zlib
class Text(chef.SymbolicTest):
    def runTest(self):
        text = self.getString('text', 'ab', min_size=2, max_size=5)
        chef.assume(text[0] != '#')
        if self.getBool('loud', False) and text.endswith('!'):
            raise ValueError(text)

class Long(chef.SymbolicTest):
    def runTest(self):
        data = self.getBytes('data', b'', max_size=4096)
        if len(data) == 3000 and data[:6] == b'HEADER' and data[2999] == 7:
            raise KeyError('next to a seed')
";

fn explore(sandbox: &Sandbox, out: &str, test: &str, options: &[&str]) -> Ran {
    sandbox.write("t.py", SCRIPT);
    let guest = [
        "--interp",
        "python-symbex",
        "--script",
        "t.py",
        "--test",
        test,
    ];
    sandbox.explore(out, &[&guest, options].concat())
}

fn values(sandbox: &Sandbox, out: &str, name: &str) -> Vec<Value> {
    Vec::from_iter(
        sandbox
            .tests(out)
            .iter()
            .map(|it| it["inputs"][name].clone()),
    )
}

#[test]
fn a_corpus_runs_first_and_changes_no_path() {
    let sandbox = Sandbox::new();
    for (name, content) in [
        ("queue/id:0", "much too long"),
        ("queue/deeper/id:1", "#no"),
        ("queue/id:2", "é!"),
        ("queue/.state/id:3", "hid"),
        ("crashes/README.txt", "read me"),
        ("fuzzer_stats", "execs: 9"),
    ] {
        sandbox.write(&format!("afl/default/{name}"), content);
    }
    explore(&sandbox, "whole", "Text", &[]).expect(1);
    let ran = explore(&sandbox, "seeded", "Text", &["--seeds", "afl"]);
    ran.expect(1)
        .says("Exhausted")
        .says("Seeds: 1 of 3 ran, 1 of them cut or padded");
    ran.says("deeper/id:1: an assumption")
        .says("id:2: it is not text of the kind that `text`");
    assert_eq!(values(&sandbox, "seeded", "text")[0], "much ");
    assert_eq!(paths(&sandbox, "seeded"), paths(&sandbox, "whole"));
    let [seeded, whole] = ["seeded", "whole"].map(|out| sandbox.summary(out));
    assert_eq!(seeded["ll_paths"], whole["ll_paths"]);
    assert_eq!(seeded["seeds"]["tried"], 3);

    let ran = explore(&sandbox, "again", "Text", &["--seeds", "whole"]);
    ran.expect(1)
        .says(&format!("Seeds: {0} of {0} ran.", whole["tests"]));
    for value in values(&sandbox, "again", "text") {
        assert!(values(&sandbox, "whole", "text").contains(&value));
    }
}

#[test]
fn the_branches_of_a_long_seed_are_explored() {
    let sandbox = Sandbox::new();
    sandbox.write("corpus/one", format!("HEADER{}", "x".repeat(2994)));
    let options = ["--max-paths", "200", "--stop-on-finding", "--no-confirm"];
    explore(&sandbox, "plain", "Long", &options).expect(0);
    let ran = explore(
        &sandbox,
        "seeded",
        "Long",
        &[&options[..], &["--seeds", "corpus"]].concat(),
    );
    ran.expect(1)
        .says("Seeds: 1 of 1 ran.")
        .says("next to a seed");
}

#[test]
fn a_run_says_when_no_seed_fits_or_there_is_none() {
    let sandbox = Sandbox::new();
    let guest = [
        "--binary",
        sandbox.compile("examples/calculator.c"),
        "--seeds",
    ];
    let explore = |out, seeds| sandbox.explore(out, &[&guest[..], &[seeds]].concat());
    let other = sandbox.compile("tests/programs/many_paths.c");
    sandbox.explore("other", &["--binary", other, "--max-paths", "1"]);
    let ran = explore("a", "other");
    ran.expect(1)
        .says("none of 1 fits")
        .says("there is no value for")
        .says("Exhausted");
    sandbox.write("empty/.hidden", "x");
    explore("b", "empty")
        .expect(1)
        .complains("empty holds no input");
    explore("c", "missing")
        .expect(2)
        .complains("cannot read the seeds in missing");
    assert!(!sandbox.path("c").exists());
}

#[test]
fn seeds_that_are_left_run_after_a_resume() {
    let sandbox = Sandbox::new();
    let seeds = [
        "aaaaaaaaaaaaaa",
        "bbbbbbbbbbbbbb",
        "zazazazazazaza",
        "zzzzaaaazzzzaa",
    ];
    seeds
        .iter()
        .for_each(|seed| sandbox.write(&format!("corpus/{seed}"), seed));
    let program = sandbox.compile("tests/programs/many_paths.c");
    let options = ["--binary", program, "--seeds", "corpus", "--max-paths", "2"];
    sandbox.explore("run", &options).says("2 not tried yet");
    let ran = sandbox.run(&["resume", "run", "--max-paths", "10"]);
    ran.expect(0).says("Seeds: 4 of 4 ran.");
    for seed in seeds {
        assert!(values(&sandbox, "run", "bytes").contains(&json!({"bytes": hex::encode(seed)})));
    }
}
