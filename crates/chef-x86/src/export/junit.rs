//! JUnit XML: a suite for each test name, and a case for each test.
//!
//! XML cannot hold most control characters even as references, so they are escaped as on a terminal.

use super::cases::Case;
use super::{Export, files, literals};
use crate::run_folder::{Inputs, Kind, SUMMARY};
use crate::terminal::{self, counted, escape};
use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::{fs, io};

type Xml = Writer<Vec<u8>>;

pub fn write(mut export: Export) -> Result<()> {
    let arguments = export.arguments;
    let file = files::file_or_inside(&arguments.to, "junit.xml");
    let summary: Value = serde_json::from_slice(&fs::read(arguments.folder.join(SUMMARY))?)?;
    let cases = export.take_cases()?;
    let cases = without_doubles(&cases);
    let leaders = cases.iter().filter(|case| case.leads);
    let leaders = HashMap::from_iter(leaders.map(|&case| (case.finding, case)));
    let mut suites = BTreeMap::<&str, Vec<&Case>>::new();
    for &case in &cases {
        suites.entry(&case.record.test).or_default().push(case);
    }
    let trouble = trouble(&summary, cases.len());
    let stem = escape(&export.target.stem());

    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let seconds = format!("{:.3}", summary["explore_s"].as_f64().unwrap_or_default());
    let totals = counts(&cases, trouble.is_some().into());
    (xml.create_element("testsuites"))
        .with_attributes([("name", "chef-x86"), ("time", &seconds)])
        .with_attributes(borrowed(&totals[..3]))
        .write_inner_content(|xml| {
            for (name, cases) in &suites {
                let class = format!("{stem}.{}", escape(name));
                (xml.create_element("testsuite"))
                    .with_attribute(("name", &*escape(name)))
                    .with_attributes(borrowed(&counts(cases, 0)))
                    .write_inner_content(|xml| {
                        write_properties(xml, &summary)?;
                        (cases.iter()).try_for_each(|case| write_case(xml, &class, case, &leaders))
                    })?;
            }
            trouble.map_or(Ok(()), |trouble| write_trouble(xml, &stem, trouble))
        })?;
    let mut content = xml.into_inner();
    content.push(b'\n');
    files::write_all(&vec![(file.clone(), content)], arguments.force)?;

    let failures = cases.iter().filter(|case| case.finding.is_some()).count();
    terminal::print(&format!(
        "Wrote {} with {} to {}",
        counted(cases.len() as u64, "test"),
        counted(failures as u64, "failure"),
        file.display()
    ));
    Ok(())
}

/// A shortened input stands in for the test that it was made from, so the counts are the run's.
fn without_doubles(cases: &[Case]) -> Vec<&Case> {
    let replaced = Vec::from_iter(cases.iter().filter_map(|case| case.shortened_from));
    Vec::from_iter((cases.iter()).filter(|case| !replaced.contains(&case.record.id)))
}

/// A run that broke off must not pass for a clean one.
fn trouble(summary: &Value, tests: usize) -> Option<&'static str> {
    match summary.get("ended") {
        Some(Value::Null) => Some("the run was killed, or is still going"),
        Some(ended) if ended == "error" => Some("the run ended with an error"),
        _ => (tests == 0).then_some("the run has no test"),
    }
}

fn counts(cases: &[&Case], errors: usize) -> [(&'static str, String); 4] {
    let count = |holds: fn(&Case) -> bool| cases.iter().filter(|case| holds(case)).count();
    [
        ("tests", cases.len() + errors),
        ("failures", count(|case| case.finding.is_some())),
        ("errors", errors),
        ("skipped", count(|case| case.record.divergence.is_some())),
    ]
    .map(|(name, count)| (name, count.to_string()))
}

fn borrowed<'a>(pairs: &'a [(&'a str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    pairs.iter().map(|(name, value)| (*name, value.as_str()))
}

fn write_properties(xml: &mut Xml, summary: &Value) -> io::Result<()> {
    xml.create_element("properties")
        .write_inner_content(|xml| {
            for name in ["interp", "ended", "exhausted"] {
                let value = &summary[name];
                let text = value.as_str().map_or_else(|| value.to_string(), escape);
                (xml.create_element("property"))
                    .with_attributes([("name", name), ("value", &text)])
                    .write_empty()?;
            }
            Ok(())
        })?;
    Ok(())
}

fn write_trouble(xml: &mut Xml, stem: &str, trouble: &str) -> io::Result<()> {
    (xml.create_element("testsuite"))
        .with_attribute(("name", "chef-x86"))
        .with_attributes(borrowed(&counts(&[], 1)))
        .write_inner_content(|xml| {
            (xml.create_element("testcase"))
                .with_attributes([("classname", stem), ("name", "run")])
                .write_inner_content(|xml| {
                    let error = xml.create_element("error");
                    error.with_attribute(("message", trouble)).write_empty()?;
                    Ok(())
                })?;
            Ok(())
        })?;
    Ok(())
}

fn write_case(
    xml: &mut Xml,
    class: &str,
    case: &Case,
    leaders: &HashMap<Option<u64>, &Case>,
) -> io::Result<()> {
    let Case { record, .. } = case;
    let name = match case.finding {
        Some(number) if case.leads => format!("finding {number}"),
        _ => format!("test {}", record.id),
    };
    let outcome = record.outcome.to_string();
    let mut lines = assignments(&record.inputs);
    (xml.create_element("testcase"))
        .with_attributes([("classname", class), ("name", &name)])
        .write_inner_content(|xml| {
            if let Some(number) = case.finding {
                if !case.leads {
                    lines.push(format!("The same fault as finding {number}."));
                }
                lines.extend(case.traceback.lines().map(escape));
                if case.traceback.is_empty() {
                    lines.extend(record.outcome.backtrace.iter().map(|frame| escape(frame)));
                }
                let command = leaders.get(&case.finding).map_or("", |it| &it.command);
                lines.extend((!command.is_empty()).then(|| escape(command)));
                let kind = match record.outcome.kind {
                    Kind::Hang => "hang".into(),
                    _ => escape(record.outcome.type_name.as_deref().unwrap_or_default()),
                };
                (xml.create_element("failure"))
                    .with_attributes([("type", &*kind), ("message", &outcome)])
                    .write_text_content(BytesText::new(&lines.join("\n")))?;
                return Ok(());
            }
            if let Some(native) = &record.divergence {
                let message = format!("a divergence: the unpatched interpreter gives {native}");
                (xml.create_element("skipped"))
                    .with_attribute(("message", &*message))
                    .write_empty()?;
            }
            lines.push(outcome);
            lines.extend(record.log.iter().map(|message| escape(message)));
            (xml.create_element("system-out"))
                .write_text_content(BytesText::new(&lines.join("\n")))?;
            Ok(())
        })?;
    Ok(())
}

fn assignments(inputs: &Inputs) -> Vec<String> {
    let line =
        |(name, value): &(String, _)| format!("{} = {}", escape(name), literals::python(value));
    inputs.0.iter().map(line).collect()
}
