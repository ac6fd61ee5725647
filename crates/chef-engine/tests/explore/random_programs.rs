//! Every way of merging against brute force, on random C programs over two bytes.

use crate::crew::explore_with;
use crate::support::{Run, compile, input, status};
use chef_engine::Merge;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::collections::BTreeSet;
use std::process::Command;

const PROGRAMS: u64 = 18;
/// A division by zero, in the brute force's list.
const CRASH: u8 = 255;

const FRAME: &str = r#"
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include "chef.h"
static unsigned char in[2], cells[8];
static unsigned global;
static sigjmp_buf escape;
__attribute__((noinline)) static unsigned helper(unsigned a, unsigned *b) {
    if ((a & 3) == 1) { *b += 2; return a >> 1; }
    return a > 9 ? 5 : a + global;
}
__attribute__((noinline)) static int run(void) {
    unsigned a = 0, b = 1;
    unsigned char c = 2;
    global = 0;
    memset(cells, 0, sizeof cells);
    BODY
    return (a + 3 * b + 5 * c + 7 * global + cells[1] + 2 * cells[6]) % 16;
}
static void crash(int number) { siglongjmp(escape, number); }
int main(int argc, char **argv) {
    if (argc == 1) {
        chef_make_symbolic(in, 2, "in");
        chef_assume(in[0] < 32);
        chef_assume(in[1] < 32);
        return run();
    }
    signal(SIGFPE, crash);
    for (volatile int all = 0; all < 32 * 32; all++) {
        in[0] = all / 32, in[1] = all % 32;
        if (sigsetjmp(escape, 1)) putchar(255); else putchar(run());
    }
}
"#;

struct Writer(SmallRng);

impl Writer {
    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        words.choose(&mut self.0).unwrap()
    }

    fn value(&mut self) -> String {
        let a = self.pick(&["in[0]", "in[1]", "in[0]", "in[1]", "a", "b", "c", "global"]);
        let operator = self.pick(&["+", "^", "&", "-"]);
        match self.0.random_range(0..6) {
            0 => format!("cells[{a} & 7]"),
            1 => format!("({a} {operator} {})", self.0.random_range(1..8)),
            2 => self.0.random_range(0..20).to_string(),
            _ => a.into(),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let count = self.0.random_range(1..3);
        let statements = String::from_iter((0..count).map(|_| self.statement(depth)));
        format!("{{ {statements} }}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (value, other) = (self.value(), self.value());
        let target = self.pick(&["a", "b", "c", "global"]);
        let test = format!(
            "{value} {} {}",
            self.pick(&["<", "==", ">"]),
            self.0.random_range(0..20)
        );
        match self.0.random_range(0..if depth == 0 { 10 } else { 24 }) {
            0..3 => format!("{target} += {value};"),
            3..6 => format!("{target} = {};", self.0.random_range(0..300)),
            6 => format!("cells[{value} & 7] = {other};"),
            7 => format!("a = helper({value}, &b);"),
            8 => format!("if ({test}) return {};", self.0.random_range(16..32)),
            9 => format!("{{ volatile unsigned by = ({value} + 1) & 15; {target} += 90 / by; }}"),
            10..15 => format!("if ({test}) {}", self.block(depth - 1)),
            15..19 => format!(
                "if ({test} || {other} == 3) {} else {}",
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            19..22 => format!(
                "for (unsigned i = 0, n = {value} & 3; i < n; i++) {}",
                self.block(depth - 1)
            ),
            _ => {
                let cases = String::from_iter(
                    (0..6).map(|case| format!("case {case}: {} break;", self.block(0))),
                );
                format!("switch ({value} & 7) {{ {cases} }}")
            }
        }
    }
}

fn assert_agrees(run: &Run, truth: &[u8], context: &str) {
    assert!(
        run.statistics.is_exhausted(),
        "{context}: {:?}",
        run.statistics
    );
    let mut found = BTreeSet::new();
    for test in &run.tests {
        let outcome = status(test).map_or(CRASH, |status| status as u8);
        let index = usize::from(input(test)[0]) * 32 + usize::from(input(test)[1]);
        assert_eq!(outcome, truth[index], "{context}");
        found.insert(outcome);
    }
    assert_eq!(found, truth.iter().copied().collect(), "{context}");
}

#[test]
fn every_mode_finds_just_the_outcomes_that_brute_force_does() {
    let programs =
        std::env::var("CHEF_RANDOM_PROGRAMS").map_or(PROGRAMS, |count| count.parse().unwrap());
    let mut joins = [0; 3];
    for seed in 0..programs {
        let mut writer = Writer(SmallRng::seed_from_u64(seed));
        let body = Vec::from_iter((0..5).map(|_| writer.statement(2))).join("\n");
        let source = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
        std::fs::write(&source, FRAME.replace("BODY", &body)).unwrap();
        let level = ["-O0", "-O1", "-O2"][seed as usize % 3];
        let mut guest = compile(source.path(), "run", &[level, "-w"]);
        guest.options.test = None;
        let truth = Command::new(&guest.launch.program)
            .arg("all")
            .output()
            .unwrap()
            .stdout;
        for (mode, joins) in [Merge::Static, Merge::Dynamic, Merge::Everything]
            .into_iter()
            .zip(&mut joins)
        {
            guest.options.merge = mode;
            // Every other program replays its regions from the start, and hands them between workers.
            let is_replayed = seed % 2 == 1;
            guest.options.checkpoint_interval = if is_replayed { u64::MAX } else { 0 };
            let run = explore_with(&guest, 1 + usize::from(is_replayed));
            assert_agrees(
                &run,
                &truth,
                &format!("{mode:?} {level}, seed {seed}\n{body}"),
            );
            assert_eq!(run.statistics.parcels.returned, 0);
            *joins += run.statistics.merging.joins;
        }
    }
    assert!(joins.iter().all(|&joins| joins > programs), "{joins:?}");
}
