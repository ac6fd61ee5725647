//! How each test's assumptions have fared, so that one that no input passes does not go unnoticed.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// One test's.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Assumptions {
    /// Whether some path has come to an outcome.
    pub(crate) has_outcome: bool,
    /// By HLPC, or by address in a guest that has none.
    pub(crate) sites: BTreeMap<u64, Site>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Site {
    pub was_passed: bool,
    /// Once a path has failed here.
    pub place: Option<String>,
    /// The inputs that its condition was seen to depend on.
    pub inputs: BTreeSet<String>,
    /// All that were made before it, on paths where the condition was concrete.
    pub earlier_inputs: BTreeSet<String>,
}

/// An assumption that no input has passed so far.
#[derive(Clone, Debug, Serialize)]
pub struct UnmetAssumption<'a> {
    pub test: &'a str,
    pub place: &'a str,
    /// Those that the condition is about, or where that is unknown, all that were made before it.
    pub inputs: &'a BTreeSet<String>,
    /// Whether no path of the test has come to an outcome.
    pub blocks_test: bool,
}

impl Assumptions {
    pub(crate) fn merge(&mut self, other: Assumptions) {
        self.has_outcome |= other.has_outcome;
        for (key, other) in other.sites {
            let site = self.sites.entry(key).or_default();
            site.was_passed |= other.was_passed;
            site.place = site.place.take().or(other.place);
            site.inputs.extend(other.inputs);
            site.earlier_inputs.extend(other.earlier_inputs);
        }
    }

    /// Those that no path has passed. One in a loop or a helper can be passed and still stop every
    /// path in the end, so failing that, a test without an outcome lists all that stopped a path.
    pub(crate) fn unmet<'a>(&'a self, test: &'a str) -> impl Iterator<Item = UnmetAssumption<'a>> {
        let lists_all = !self.has_outcome && self.sites.values().all(|site| site.was_passed);
        let sites = (self.sites.values()).filter(move |site| lists_all || !site.was_passed);
        sites.filter_map(move |site| {
            Some(UnmetAssumption {
                test,
                place: site.place.as_deref()?,
                inputs: match site.inputs.is_empty() {
                    true => &site.earlier_inputs,
                    false => &site.inputs,
                },
                blocks_test: !self.has_outcome,
            })
        })
    }
}
