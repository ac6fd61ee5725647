//! Finds the mistakes in a portfolio that its types let through, before anything is built.

use super::portfolio::{Portfolio, Target};
use crate::arguments::Strategy;
use crate::merging::Merge;
use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;

pub fn check(portfolio: &Portfolio) -> Result<()> {
    let targets = Vec::from_iter(portfolio.targets.iter().map(|target| target.name.clone()));
    let groups = Vec::from_iter(portfolio.groups().into_iter().map(String::from));
    let (builds, strategies) = (&portfolio.builds, &portfolio.strategies);
    ensure!(portfolio.seeds > 0, "`seeds` must be at least 1");
    check_names("targets", &targets)?;
    check_names("builds", builds)?;
    check_names("strategies", strategies)?;
    check_names("merges", &portfolio.merges)?;

    check_among("strategies", strategies, &names_of::<Strategy>())?;
    check_among("merges", &portfolio.merges, &names_of::<Merge>())?;
    for (key, pair) in [
        ("baseline", portfolio.baseline()),
        ("full", portfolio.full()),
    ] {
        check_among(&format!("{key}.build"), &[pair.build], builds)?;
        check_among(&format!("{key}.strategy"), &[pair.strategy], strategies)?;
        check_among(&format!("{key}.merge"), &[pair.merge], &portfolio.merges)?;
    }
    for only in &portfolio.only {
        for (key, names, known) in [
            ("only.groups", &only.groups, &groups),
            ("only.targets", &only.targets, &targets),
            ("only.builds", &only.builds, builds),
            ("only.strategies", &only.strategies, strategies),
            ("only.merges", &only.merges, &portfolio.merges),
        ] {
            check_among(key, names.as_deref().unwrap_or_default(), known)?;
        }
    }
    for target in &portfolio.targets {
        check_target(target, builds.len()).with_context(|| format!("target {}", target.name))?;
    }
    Ok(())
}

fn names_of<T: ValueEnum>() -> Vec<String> {
    let values = T::value_variants().iter().filter_map(T::to_possible_value);
    values.map(|value| value.get_name().into()).collect()
}

/// These become the names of folders.
fn check_names(key: &str, names: &[String]) -> Result<()> {
    ensure!(!names.is_empty(), "`{key}` is empty");
    for (index, name) in names.iter().enumerate() {
        let is_plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
        ensure!(
            name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain),
            "`{key}` has the name {name:?}; use letters, digits and inner `.`, `_` or `-`"
        );
        ensure!(!names[..index].contains(name), "`{key}` has {name} twice");
    }
    Ok(())
}

fn check_among(key: &str, names: &[String], known: &[String]) -> Result<()> {
    for name in names {
        ensure!(
            known.contains(name),
            "`{key}` has {name:?}, which is none of {}",
            known.join(", ")
        );
    }
    Ok(())
}

fn check_target(target: &Target, builds: usize) -> Result<()> {
    ensure!(
        builds == 1 || target.interp.contains("{build}"),
        "`interp` has no {{build}}, so every build would be the same interpreter"
    );
    for pattern in &target.files {
        glob::Pattern::new(pattern).with_context(|| format!("`files` has {pattern:?}"))?;
    }
    for package in &target.packages {
        package.source.check().map_err(|problem| anyhow!(problem))?;
    }
    Ok(())
}
