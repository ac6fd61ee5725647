//! The few figures that sum a bench up.

use super::data::{Data, spread};
use crate::terminal::counted;

pub fn lines(data: &Data) -> Vec<String> {
    let mut lines = Vec::from_iter(gain(data));
    lines.extend(
        data.portfolio
            .groups()
            .iter()
            .filter_map(|group| efficiency(data, group)),
    );
    lines.extend(replays(data));
    lines.push(completeness(data));
    lines
}

fn gain(data: &Data) -> Option<String> {
    let (baseline, full) = (data.portfolio.baseline(), data.portfolio.full());
    let targets = data.portfolio.targets.iter().filter(|_| baseline != full);
    let gains = Vec::from_iter(targets.filter_map(|target| {
        Some((
            data.relative_paths(target, &full, &baseline)?.mean,
            &target.name,
        ))
    }));
    let geometric_mean = spread(gains.iter().map(|(gain, _)| gain.ln()))?.mean.exp();
    let (best, name) = gains.iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    Some(format!(
        "{full} finds more high-level paths than {baseline} on {} of {}: \
         {geometric_mean:.2} times as a geometric mean, and at most {best:.2} times ({name}).",
        // Equal means can differ in their last bit once divided.
        gains.iter().filter(|(gain, _)| *gain > 1.0 + 1e-12).count(),
        counted(gains.len() as u64, "target"),
    ))
}

fn efficiency(data: &Data, group: &str) -> Option<String> {
    let mean_percent = |configuration| {
        let targets = data.targets(group).into_iter();
        let percents = targets.filter_map(|target| data.runs(target, configuration).hl_percent());
        Some(spread(percents.map(|percent| percent.mean))?.mean)
    };
    let (baseline, full) = (data.portfolio.baseline(), data.portfolio.full());
    let beside = mean_percent(&baseline).filter(|_| baseline != full);
    Some(format!(
        "{group}: high-level paths are {:.1}% of low-level paths with {full}{}.",
        mean_percent(&full)?,
        beside.map_or_else(String::new, |percent| format!(
            ", and {percent:.1}% with {baseline}"
        )),
    ))
}

fn replays(data: &Data) -> Option<String> {
    let replays = Vec::from_iter(
        data.results()
            .filter_map(|(_, result)| result.replay.as_ref()),
    );
    let tests: usize = replays.iter().map(|replay| replay.tests).sum();
    let divergences: usize = replays.iter().map(|replay| replay.divergences.len()).sum();
    (tests > 0).then(|| {
        format!(
            "{}, with {}.",
            counted(tests as u64, "native replay"),
            counted(divergences as u64, "divergence")
        )
    })
}

fn completeness(data: &Data) -> String {
    let failed = data
        .results()
        .filter(|(_, result)| result.problem().is_some())
        .count();
    let (finished, all) = (data.finished(), data.cells.len());
    format!(
        "Of {}: {finished} finished, {failed} failed, {} still to run.",
        counted(all as u64, "cell"),
        all - finished - failed
    )
}
