//! Words the findings of the closing summary.

use super::Reference;
use crate::explore::findings::{Example, Group, Standing};
use crate::explore::ledger::Ledger;
use crate::replay::findings::{FINDINGS, command};
use crate::terminal::escape;

/// The later findings are shown without frames and log.
const MOST_IN_FULL: u64 = 8;
const MOST_LOG_LINES: usize = 5;
const MOST_FRAMES: usize = 8;
/// In characters.
const LONGEST_LINE: usize = 400;

pub fn describe_all(ledger: &Ledger, reference: &Reference, lines: &mut Vec<String>) {
    let findings = &ledger.findings;
    for (number, group) in (1..).zip(findings.groups()) {
        let (first, example) = (group.first(), group.example());
        let mut details = vec![escape(&example.inputs.to_string())];
        details.extend(example.call.as_deref().map(|call| cut(escape(call))));
        if number <= MOST_IN_FULL {
            describe_in_full(group, &example, &mut details);
        }
        if let Some(call) = &first.refused_call {
            details.push(format!("the sandbox refused `{}` on this path, which may be the cause; check it with `replay`", escape(call)));
        } else if matches!(group.standing, Standing::Unsettled | Standing::Unconfirmed) {
            details.push(format!("not confirmed {}", reference.unconfirmed));
        } else if findings.is_shrinking && group.may_shrink() && !example.is_shrunk {
            details.push("shrinking was cut short, so a simpler input may show it too".into());
        }
        details.push(command(ledger.folder().path(), number));
        lines.push(format!("\n  {}", cut(example.outcome.to_string())));
        lines.extend(details.iter().map(|line| format!("    {line}")));
    }
    if findings.groups().count() as u64 > MOST_IN_FULL {
        lines.push(format!(
            "\nEach finding's command shows its traceback, and {FINDINGS} has them all."
        ));
    }
}

fn describe_in_full(group: &Group, example: &Example, lines: &mut Vec<String>) {
    let first = group.first();
    for (depth, frame) in example.frames.iter().take(MOST_FRAMES).enumerate() {
        lines.push(format!("#{depth} {}", cut(escape(frame))));
    }
    let label = match example.inputs == first.inputs {
        true => "log".to_owned(),
        false => format!("log of test {}", first.id),
    };
    for line in &first.log[first.log.len().saturating_sub(MOST_LOG_LINES)..] {
        lines.push(format!("{label}: {}", escape(line)));
    }
    let others = match group.tests - 1 {
        0 => String::new(),
        count => format!(", and {count} more like it"),
    };
    let (id, name, time) = (first.id, escape(&first.test), first.time_s);
    lines.push(format!("test {id} of {name}, after {time:.2} s{others}"));
}

fn cut(line: String) -> String {
    match line.char_indices().nth(LONGEST_LINE) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}
