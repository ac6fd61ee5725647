//! The verdict on each point, and how they are shown.

use super::points::{ALL, Point, Rank};
use crate::status::Status;
use crate::terminal::counted;
use std::collections::HashMap;
use std::fmt;

const WIDTH: usize = 100;
const INDENT: &str = "           ";

/// The evidence that a point passes, or that it fails.
pub type Verdict = Result<String, String>;

pub struct Sheet {
    interpreter: String,
    verdicts: HashMap<&'static str, Verdict>,
    /// Why the other points have none.
    obstacle: Option<String>,
}

impl Sheet {
    pub fn new(interpreter: &str) -> Sheet {
        Sheet {
            interpreter: interpreter.to_owned(),
            verdicts: HashMap::new(),
            obstacle: None,
        }
    }

    pub fn mark(&mut self, point: &Point, verdict: Verdict) {
        self.verdicts.insert(point.name, verdict);
    }

    /// Fails a point that others depend on.
    pub fn stop(&mut self, point: &Point, evidence: String) {
        self.mark(point, Err(evidence));
        let obstacle = "The skipped points depend on those that fail.";
        self.obstacle = Some(obstacle.to_owned());
    }

    pub fn lack_probes(&mut self) {
        let advice = "The skipped points need probes. Write a script with the tests that \
            docs/interpreters.md lists under \"Probes\", and name it in the descriptor: \
            check = \"FILE\".";
        self.obstacle = Some(advice.to_owned());
    }

    fn failures(&self, is_required: bool) -> u64 {
        let points = (ALL.iter()).filter(|point| (point.rank == Rank::Required) == is_required);
        let fails = |point: &&&Point| matches!(self.verdicts.get(point.name), Some(Err(_)));
        points.filter(fails).count() as u64
    }

    pub fn status(&self) -> Status {
        if self.failures(true) > 0 {
            Status::EngineLimit
        } else if self.failures(false) > 0 || self.verdicts.len() < ALL.len() {
            Status::Findings
        } else {
            Status::Clean
        }
    }

    fn conclusion(&self) -> String {
        let name = &self.interpreter;
        let skipped = (ALL.len() - self.verdicts.len()) as u64;
        match (self.failures(true), self.failures(false), skipped) {
            (0, 0, 0) => format!("{name} passes every point."),
            (0, 0, _) => format!("{name} is unchecked on {}.", counted(skipped, "point")),
            (0, other, _) => format!("{name} can explore, but fails {}.", counted(other, "point")),
            (required, ..) => format!("{name} fails {}.", counted(required, "required point")),
        }
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = ALL.iter().map(|point| point.name.len()).max().unwrap_or(0);
        for points in ALL.chunk_by(|a, b| a.rank == b.rank) {
            f.write_str(match points[0].rank {
                Rank::Required => "Required\n",
                Rank::Optimization => "Optimizations\n",
                Rank::Optional => "Optional\n",
            })?;
            for Point { name, remedy, .. } in points {
                match self.verdicts.get(name) {
                    None => writeln!(f, "  skipped  {name}")?,
                    Some(Ok(evidence)) => writeln!(f, "  ok       {name:width$}  {evidence}")?,
                    Some(Err(evidence)) => {
                        writeln!(f, "  FAILS    {name}")?;
                        for line in evidence.trim_end().lines() {
                            writeln!(f, "{INDENT}  {line}")?;
                        }
                        write_wrapped(f, &format!("{INDENT}  "), &format!("To mend: {remedy}"))?;
                    }
                }
            }
            writeln!(f)?;
        }
        if let Some(obstacle) = self.obstacle.as_ref() {
            write_wrapped(f, "", obstacle)?;
        }
        f.write_str(&self.conclusion())
    }
}

fn write_wrapped(f: &mut fmt::Formatter, indent: &str, text: &str) -> fmt::Result {
    let mut line = String::new();
    for word in text.split(' ') {
        if indent.len() + line.len() + word.len() > WIDTH {
            writeln!(f, "{indent}{}", line.trim_end())?;
            line.clear();
        }
        line.extend([word, " "]);
    }
    writeln!(f, "{indent}{}", line.trim_end())
}
