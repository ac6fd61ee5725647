//! Explores one probe at a time, all from one start-up, under a budget of counts.

use crate::run_folder::Record;
use crate::terminal::{self, counted};
use chef_engine::{CfgSize, Error, Explorer, Launch, Options, ProfiledPlace, Step};

const MAX_PATHS: u64 = 40;
/// Most picks that give no path are branches that prove infeasible.
const MAX_PICKS: u64 = 50 * MAX_PATHS;

pub const BRANCHES: &str = "Branches";
pub const ERRORS: &str = "Errors";
pub const LATE_CODE: &str = "LateCode";
pub const HOT_LOOP: &str = "HotLoop";
pub const POINTERS: &str = "Pointers";
pub const HASHES: &str = "Hashes";
pub const FAST_PATHS: &str = "FastPaths";

pub struct Prober {
    explorer: Explorer,
    tests: Vec<Record>,
}

/// What exploring one probe gave.
pub struct Probe {
    pub name: String,
    pub tests: Vec<Record>,
    pub hl_paths: u64,
    pub ll_paths: u64,
    /// Why some of its behaviour may have no test.
    pub shortfall: Option<String>,
    /// Where it forked, the most wasteful place first.
    pub places: Vec<ProfiledPlace>,
}

impl Prober {
    pub fn boot(launch: &Launch, options: &Options) -> Result<Prober, Error> {
        Ok(Prober {
            explorer: Explorer::boot(launch, options)?,
            tests: Vec::new(),
        })
    }

    pub fn declares_probes(&self) -> bool {
        (self.explorer.test_names()).any(|name| name.starts_with(BRANCHES))
    }

    pub fn describe_tests(&self) -> String {
        let names = Vec::from_iter(self.explorer.test_names());
        match self.declares_probes() {
            true => counted(names.len() as u64, "probe"),
            false => format!("{BRANCHES} is not among the tests: {}", names.join(", ")),
        }
    }

    pub fn cfg(&self) -> CfgSize {
        self.explorer.statistics().cfg
    }

    pub fn into_tests(self) -> Vec<Record> {
        self.tests
    }

    /// Explores each probe whose name begins with `prefix`. There is one at least.
    pub fn explore(&mut self, prefix: &str) -> Result<Vec<Probe>, String> {
        let names = self.explorer.test_names().map(str::to_owned).enumerate();
        let chosen = Vec::from_iter(names.filter(|(_, name)| name.starts_with(prefix)));
        if chosen.is_empty() {
            return Err(format!("the script of probes has no test named {prefix}"));
        }
        let explore = |(number, name): (usize, String)| {
            (self.explore_one(number, &name)).map_err(|error| format!("{name}: {error}"))
        };
        chosen.into_iter().map(explore).collect()
    }

    fn explore_one(&mut self, number: usize, name: &str) -> Result<Probe, Error> {
        terminal::live_line(&format!("exploring {name}"));
        self.explorer.clear_profile();
        let before = self.explorer.statistics();
        let (first_test, mut picks) = (self.tests.len(), 0);
        let shortfall = loop {
            match self.explorer.step_test(number)? {
                Step::Done => break None,
                Step::Progress => {}
                Step::Test(test) => {
                    let id = self.tests.len() as u64 + 1;
                    self.tests.push(Record::new(id, 0.0, test));
                }
            }
            picks += 1;
            let now = self.explorer.statistics();
            let mut narrowed = now.narrowed.iter();
            if let Some(((cause, place), _)) =
                narrowed.find(|(key, count)| before.narrowed.get(key) < Some(count))
            {
                break Some(format!("{} at {place}", cause.name().replace('_', " ")));
            }
            let is_spent = now.ll_paths - before.ll_paths >= MAX_PATHS || picks >= MAX_PICKS;
            // Of what was pending before, only one ticket was this probe's.
            if is_spent && now.pending >= before.pending {
                break Some("more to come".to_owned());
            }
        };
        let after = self.explorer.statistics();
        let mut places = self.explorer.profile().unwrap_or_default();
        places.retain(|place| place.counts.forks > 0);
        Ok(Probe {
            name: name.to_owned(),
            tests: self.tests[first_test..].to_vec(),
            hl_paths: after.hl_paths - before.hl_paths,
            ll_paths: after.ll_paths - before.ll_paths,
            shortfall,
            places,
        })
    }
}

impl Probe {
    /// Such as `Branches: 3 high-level paths from 5 low-level`.
    pub fn counts(&self) -> String {
        let high = counted(self.hl_paths, "high-level path");
        let counts = format!("{}: {high} from {} low-level", self.name, self.ll_paths);
        match &self.shortfall {
            Some(shortfall) => format!("{counts}, and {shortfall}"),
            None => counts,
        }
    }

    /// The counts, and the line of the interpreter that is most to blame for them.
    pub fn blame(&self) -> String {
        let Some(place) = self.places.first() else {
            return self.counts();
        };
        let frames = [Some(&place.frame), place.caller.as_ref()].into_iter();
        let frames = (frames.flatten()).map(|at| match at.location.as_str() {
            "" => at.function.clone(),
            location => format!("{} ({location})", at.function),
        });
        let frames = Vec::from_iter(frames).join(", from ");
        format!("{}\n  It forks in {frames}.", self.counts())
    }
}
