//! Judges the points from what the probes gave. docs/interpreters.md says what each probe does.

use super::Script;
use super::points::{self, Point};
use super::probing::{self, Probe, Prober};
use super::sheet::{Sheet, Verdict};
use crate::run_folder::{Kind, Record};
use crate::terminal::counted;

const WAYS: u64 = 3;
const BRANCH_MARKER: &str = "probe: branch";
const ERROR_MARKER: &str = "probe: error";
const ERROR_MESSAGE: &str = "surprise";
/// Leaves room for one fork that the program cannot see, such as on a length.
const MOST_PATHS_PER_TEST: u64 = 2;

/// Returns whether there are tests worth replaying.
pub fn all(sheet: &mut Sheet, prober: &mut Prober, script: &Script) -> bool {
    sheet.mark(&points::DECLARES, Ok(prober.describe_tests()));
    let branches = match prober.explore(probing::BRANCHES) {
        Ok(mut probes) => probes.remove(0),
        Err(problem) => {
            sheet.stop(&points::INPUTS, problem);
            return false;
        }
    };
    let is_logged = prober.cfg().instructions > 0;
    match log_pc(is_logged) {
        Ok(evidence) => sheet.mark(&points::LOG_PC, Ok(evidence)),
        Err(evidence) => sheet.stop(&points::LOG_PC, evidence),
    }
    match inputs(&branches) {
        Ok(evidence) => sheet.mark(&points::INPUTS, Ok(evidence)),
        Err(evidence) => {
            sheet.stop(&points::INPUTS, evidence);
            return false;
        }
    }
    let outcomes = each(prober, probing::ERRORS, |probe| outcomes(probe, script));
    sheet.mark(&points::OUTCOMES, outcomes);
    if !is_logged {
        return true;
    }

    if branches.hl_paths < WAYS {
        let evidence = format!("{}, though it goes {WAYS} ways", branches.counts());
        sheet.stop(&points::DISTINCT_HLPCS, evidence);
        return true;
    }
    let evidence = format!("{} goes {WAYS} ways", branches.name);
    sheet.mark(&points::DISTINCT_HLPCS, Ok(evidence));
    sheet.mark(&points::OPCODES, opcodes(prober.cfg().opcodes));
    sheet.mark(&points::LINES, lines(&branches, script));

    type Judge = fn(&Probe) -> Verdict;
    let rest: [(&Point, &str, Judge); 5] = [
        (&points::HLPCS_ACROSS_PATHS, probing::LATE_CODE, late_code),
        (&points::HLPCS_OVER_TIME, probing::HOT_LOOP, hot_loop),
        (&points::POINTERS, probing::POINTERS, is_exhausted),
        (&points::HASHES, probing::HASHES, is_exhausted),
        (&points::FAST_PATHS, probing::FAST_PATHS, fast_paths),
    ];
    for (point, prefix, judge) in rest {
        sheet.mark(point, each(prober, prefix, judge));
    }
    true
}

/// A point passes if all its probes do.
fn each(prober: &mut Prober, prefix: &str, judge: impl Fn(&Probe) -> Verdict) -> Verdict {
    let probes = prober.explore(prefix)?;
    let judge = |probe: &Probe| match prefix {
        probing::ERRORS => judge(probe),
        _ => ends_well(probe).and_then(|()| judge(probe)),
    };
    let failures = Vec::from_iter(probes.iter().filter_map(|probe| judge(probe).err()));
    match probes.as_slice() {
        _ if !failures.is_empty() => Err(failures.join("\n")),
        [only] => judge(only),
        _ => {
            let paths = probes.iter().map(|probe| probe.ll_paths).sum();
            let paths = counted(paths, "low-level path");
            Ok(format!("{} probes take {paths}", probes.len()))
        }
    }
}

/// A probe that fails before its point has few paths, and would pass for the wrong reason.
fn ends_well(probe: &Probe) -> Result<(), String> {
    let is_bad = |test: &&Record| test.outcome.kind != Kind::Ok;
    match probe.tests.iter().find(is_bad) {
        Some(test) => Err(format!(
            "{} must end well, not in {}",
            probe.name, test.outcome
        )),
        None if probe.tests.is_empty() => Err(probe.counts()),
        None => Ok(()),
    }
}

fn verdict(passes: bool, evidence: String) -> Verdict {
    if passes { Ok(evidence) } else { Err(evidence) }
}

pub fn log_pc(is_logged: bool) -> Verdict {
    match is_logged {
        true => Ok("instructions are reported".into()),
        false => Err("no log_pc: the interpreter ran, and reported no instruction".into()),
    }
}

fn inputs(branches: &Probe) -> Verdict {
    ends_well(branches)?;
    if branches.tests.iter().any(|test| test.inputs.0.is_empty()) {
        return Err(format!("{} has a test with no input", branches.name));
    }
    match branches.ll_paths >= WAYS && branches.shortfall.is_none() {
        true => Ok(branches.counts()),
        false => Err(format!("{}; it must go {WAYS} ways", branches.counts())),
    }
}

fn opcodes(count: usize) -> Verdict {
    verdict(count > 1, counted(count as u64, "distinct opcode"))
}

/// A file may be named with or without its folders.
fn is_among(place: &str, wanted: &[String]) -> bool {
    (wanted.iter()).any(|wanted| place.rsplit('/').next() == Some(wanted))
}

fn lines(branches: &Probe, script: &Script) -> Verdict {
    let wanted = script.places_of(BRANCH_MARKER)?;
    let mut places = (branches.places.iter()).filter_map(|place| place.program.as_deref());
    match (
        places.clone().find(|at| is_among(at, &wanted)),
        places.next(),
    ) {
        (Some(place), _) => Ok(format!("a branch is placed at {place}")),
        (None, Some(place)) => Err(format!(
            "a branch at {} is placed at {place}",
            wanted.join(" or ")
        )),
        (None, None) => Err("the engine knows no line of the branches that it met".into()),
    }
}

fn outcomes(probe: &Probe, script: &Script) -> Verdict {
    let wanted = script.places_of(ERROR_MARKER)?;
    let find = |kind, is_finding, what| {
        let fits = |test: &&Record| (test.outcome.kind, test.finding) == (kind, is_finding);
        probe.tests.iter().find(fits).ok_or_else(|| {
            let seen = Vec::from_iter(probe.tests.iter().map(|test| test.outcome.to_string()));
            format!("{} gives no {what}, only: {}", probe.name, seen.join("; "))
        })
    };
    find(Kind::Ok, false, "test that ends well")?;
    let error = &find(Kind::Exception, true, "error that is a finding")?.outcome;
    find(Kind::Exception, false, "expected error")?;
    let [location, message] =
        [&error.location, &error.message].map(|text| text.as_deref().unwrap_or_default());
    match is_among(location, &wanted) && message.contains(ERROR_MESSAGE) {
        true => Ok(error.to_string()),
        false => Err(format!(
            "the error \"{ERROR_MESSAGE}\" at {} is reported as: {error}",
            wanted[0]
        )),
    }
}

fn late_code(probe: &Probe) -> Verdict {
    match (probe.hl_paths, probe.ll_paths) {
        (1, 2..) => Ok(probe.counts()),
        (1, _) => Err(format!("{}; the probe must fork", probe.counts())),
        _ => Err(format!("{}, though all run the same code", probe.counts())),
    }
}

fn hot_loop(probe: &Probe) -> Verdict {
    let name = &probe.name;
    match probe.tests.as_slice() {
        [_short, long] if !long.new_code => Ok(format!("{name} reports the same edges when hot")),
        [_, _] => Err(format!("{name} reports new edges once its loop is hot")),
        _ => Err(format!("{}; it must have 2", probe.counts())),
    }
}

fn is_exhausted(probe: &Probe) -> Verdict {
    match probe.shortfall {
        None => Ok(probe.counts()),
        Some(_) => Err(probe.blame()),
    }
}

fn fast_paths(probe: &Probe) -> Verdict {
    match probe.ll_paths <= MOST_PATHS_PER_TEST * probe.hl_paths {
        true => is_exhausted(probe),
        false => Err(probe.blame()),
    }
}
