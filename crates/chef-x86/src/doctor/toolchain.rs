//! The programs and headers that the builds need.

use super::{Point, Verdict};
use chef_setup::{Cache, Descriptor, Distribution, Need, NeedKind, compiler_trouble};
use std::collections::BTreeSet;

pub fn check(builds: &[Descriptor], cache: &Cache) -> Vec<Point> {
    let all = BTreeSet::from_iter(builds.iter().flat_map(Descriptor::needs));
    let unready = builds.iter().filter(|build| !build.is_ready_in(cache));
    let pressing = BTreeSet::from_iter(unready.flat_map(Descriptor::needs));
    let (programs, headers): (Vec<_>, Vec<_>) =
        all.iter().partition(|need| need.kind == NeedKind::Program);
    let (optional, headers): (Vec<_>, Vec<_>) =
        headers.into_iter().partition(|need| need.is_optional());

    let mut points = Vec::from_iter(required("compiler", &programs, &pressing));
    if programs
        .iter()
        .any(|need| need.name == "cc" && need.is_met())
    {
        points.extend(broken_compiler(!pressing.is_empty()));
    }
    points.extend(required("headers", &headers, &pressing));
    let lacking = unmet(&optional);
    if lacking.iter().any(|need| pressing.contains(need)) {
        let text = format!("a build would go without {}", list(&lacking));
        points.push(Verdict::Note.on("headers", text).mend(advice(&lacking)));
    }
    points
}

fn required(subject: &'static str, needs: &[&Need], pressing: &BTreeSet<Need>) -> Option<Point> {
    let lacking = unmet(needs);
    if lacking.is_empty() {
        return (!needs.is_empty()).then(|| Verdict::Sound.on(subject, list(needs)));
    }
    let text = format!("this system lacks {}", list(&lacking));
    let point = match lacking.iter().any(|need| pressing.contains(need)) {
        true => Verdict::Fails.on(subject, text),
        false => Verdict::Note.on(subject, text + ", which only a new build would need"),
    };
    Some(point.mend(advice(&lacking)))
}

fn broken_compiler(is_needed: bool) -> Option<Point> {
    let scratch = match tempfile::tempdir() {
        Ok(scratch) => scratch,
        Err(cause) => {
            let point = Verdict::Fails.on("compiler", format!("no temporary folder: {cause}"));
            return Some(point.mend("export TMPDIR=A_WRITABLE_FOLDER"));
        }
    };
    let text = format!(
        "`cc` cannot make a program: {}",
        compiler_trouble(scratch.path())?
    );
    let verdict = if is_needed {
        Verdict::Fails
    } else {
        Verdict::Note
    };
    let packages = ["gcc", "binutils", "libc6-dev"].map(String::from);
    Some(
        verdict
            .on("compiler", text)
            .mend(Distribution::of_host().advice(&packages)),
    )
}

fn unmet<'a>(needs: &[&'a Need]) -> Vec<&'a Need> {
    needs
        .iter()
        .copied()
        .filter(|need| !need.is_met())
        .collect()
}

fn list(needs: &[&Need]) -> String {
    Vec::from_iter(needs.iter().map(|need| need.to_string())).join(", ")
}

fn advice(needs: &[&Need]) -> String {
    let packages = Vec::from_iter(needs.iter().map(|need| need.package.clone()));
    Distribution::of_host().advice(&packages)
}
