//! Workers in other processes, played on one thread: whatever the order of events, and whichever of
//! them is lost, the search is the whole search.

use crate::crew::assert_new_code_is_exact;
use crate::support::{Guest, Run, guest};
use chef_engine::{
    Backlog, Cause, Crew, Envoy, HostView, Launch, Merge, Options, Outpost, Stop, TestCase, Worker,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::sync::Arc;
use std::task::Poll;

struct Remote {
    envoy: Envoy,
    outpost: Outpost,
    worker: Worker,
    has_order: bool,
}

struct Campaign {
    crew: Arc<Crew>,
    /// For the outposts.
    launch: Launch,
    options: Options,
    remotes: Vec<Remote>,
    tests: Vec<TestCase>,
    random: SmallRng,
}

fn carried<T: Serialize + DeserializeOwned>(message: &T) -> T {
    postcard::from_bytes(&postcard::to_stdvec(message).unwrap()).unwrap()
}

fn outpost(launch: &Launch, options: &Options) -> (Outpost, Worker) {
    let (view, mut launch) = (launch.host.clone(), carried(launch));
    launch.host = HostView::served_by(move |question| carried(&view.ask(carried(question))));
    let options = Options {
        z3_library: options.z3_library.clone(),
        spill_folder: options.spill_folder.clone(),
        ..carried(options)
    };
    let outpost = Outpost::new(vec![launch], options, 1);
    let worker = outpost.worker().unwrap();
    (outpost, worker)
}

impl Campaign {
    fn new(guest: &Guest, seats: usize, seed: u64, past: Option<(Backlog, Vec<TestCase>)>) -> Self {
        let mut options = guest.options.clone();
        options.stop = Stop::default();
        let launch = guest.launch.clone();
        let (crew, tests) = match past {
            None => (
                Crew::new(vec![launch.clone()], options.clone(), seats),
                Vec::new(),
            ),
            Some((backlog, tests)) => (
                Crew::resume(vec![launch.clone()], options.clone(), seats, backlog),
                tests,
            ),
        };
        (tests.iter()).for_each(|test| crew.know_test(&test.test, test.hl_path, &test.outcome));
        let remote = |seat| {
            let envoy = match seat {
                0 => Worker::join(&crew, 0).unwrap().make_way().unwrap(),
                _ => Envoy::join(&crew, seat),
            };
            let (outpost, worker) = outpost(&launch, &options);
            Remote {
                envoy,
                outpost,
                worker,
                has_order: false,
            }
        };
        Campaign {
            remotes: (0..seats).map(remote).collect(),
            crew,
            launch,
            options,
            tests,
            random: SmallRng::seed_from_u64(seed),
        }
    }

    /// Returns whether the search goes on.
    fn play_an_event(&mut self) -> bool {
        let seat = self.random.random_range(0..self.remotes.len());
        let remote = &mut self.remotes[seat];
        match self.random.random_range(0..40) {
            0 if remote.has_order => {
                let found = remote.envoy.receive(carried(&remote.outpost.dispatch()));
                self.tests.extend(found.into_iter().map(|(_, test)| test));
                remote.has_order = false;
            }
            1..4 if !remote.has_order => {
                let order = remote.envoy.order().unwrap();
                remote.has_order = order.is_some();
                (order.iter()).for_each(|order| remote.outpost.obey(carried(order)));
            }
            4 => remote.envoy.attend(),
            5 if self.random.random_ratio(1, 4) => remote.outpost.hasten_holding(),
            6..14 if remote.has_order => _ = remote.outpost.tend(),
            _ => remote.outpost.step(&mut remote.worker).unwrap(),
        }
        !self.options.stop.is_requested()
    }

    fn lose_an_outpost(&mut self) {
        let seat = self.random.random_range(0..self.remotes.len());
        let remote = &mut self.remotes[seat];
        remote.envoy.lose("lost".into());
        (remote.outpost, remote.worker) = outpost(&self.launch, &self.options);
        remote.has_order = false;
    }

    fn finish(mut self) -> Run {
        while self.play_an_event() {}
        Run {
            statistics: self.crew.statistics(),
            tests: self.tests,
        }
    }

    fn stop(mut self) -> (Backlog, Vec<TestCase>) {
        for mut remote in self.remotes {
            remote.outpost.leave(&mut remote.worker);
            let found = remote.envoy.receive(remote.outpost.dispatch());
            self.tests.extend(found.into_iter().map(|(_, test)| test));
            remote.envoy.leave();
        }
        (self.crew.take_backlog().unwrap(), self.tests)
    }
}

/// Duplicates are kept.
fn paths(run: &Run) -> Vec<u64> {
    let mut paths = Vec::from_iter(run.tests.iter().map(|test| test.hl_path));
    paths.sort();
    paths
}

fn folding_guest() -> Guest {
    let mut guest = guest("crew", "wide");
    (guest.options.frontier_bytes, guest.options.merge) = (40_000, Merge::Off);
    guest
}

#[test]
fn outposts_run_each_path_once() {
    let guest = guest("crew", "every_decision");
    let alone = guest.explore();
    for (seed, seats) in (0..).zip([1, 2, 2, 3, 5]) {
        let run = Campaign::new(&guest, seats, seed, None)
            .finish()
            .exhausted();
        assert_eq!(paths(&run), paths(&alone));
        assert_eq!((run.statistics.ll_paths, run.statistics.hl_paths), (48, 16));
        assert_new_code_is_exact(&run);
    }
}

#[test]
fn lost_outposts_and_a_lost_crew_lose_no_path() {
    let guest = folding_guest();
    let alone = paths(&guest.explore());
    for seed in 0..4 {
        let (mut campaign, mut censuses) = (Campaign::new(&guest, 3, seed, None), Vec::new());
        for event in 1.. {
            if event % 700 == 0 && event < 5000 {
                campaign.lose_an_outpost();
            } else if event % 2000 == 1000 {
                campaign.crew.call_census();
            } else if !campaign.play_an_event() {
                break;
            }
            if let Poll::Ready(Some(backlog)) = campaign.crew.census() {
                censuses.push((backlog, campaign.tests.clone()));
            }
        }
        let run = campaign.finish().exhausted();
        assert!(
            paths(&run) == alone && run.statistics.deaths["lost"] == 7,
            "seed {seed}"
        );
        assert!(run.statistics.parcels.folded > 0 && censuses.len() > 2);
        for census in censuses.into_iter().take(3) {
            let run = Campaign::new(&guest, 2, seed, Some(census)).finish();
            assert!(paths(&run.exhausted()) == alone, "seed {seed}");
        }
    }
}

#[test]
fn outposts_that_leave_in_order_hand_in_just_what_is_pending() {
    let guest = folding_guest();
    let mut past = None;
    for seed in 0..3 {
        let mut campaign = Campaign::new(&guest, 2, seed, past);
        assert!((0..1000).all(|_| campaign.play_an_event()));
        past = Some(campaign.stop());
    }
    let run = Campaign::new(&guest, 3, 0, past).finish().exhausted();
    assert_eq!((run.tests.len(), run.statistics.ll_paths), (4096, 4096));
}

#[test]
fn a_parcel_that_leads_elsewhere_is_counted_or_has_the_search_begin_again() {
    let worlds = ["a", "q"].map(|threshold| {
        let guest = guest("crew", "reads_a_file");
        std::fs::write(guest.launch.cwd.join("threshold"), threshold).unwrap();
        guest
    });
    let mut first = Campaign::new(&worlds[0], 1, 0, None);
    while first.tests.is_empty() {
        first.play_an_event();
    }
    let (backlog, _) = first.stop();
    let resumed = Campaign::new(&worlds[1], 2, 0, Some((backlog, Vec::new())));
    let crew = resumed.crew.clone();
    assert_eq!(
        resumed.finish().exhausted().statuses(),
        Vec::from_iter(0..64)
    );
    assert!(crew.has_restarted());

    let mut mixed = Campaign::new(&worlds[0], 2, 0, None);
    while mixed.crew.statistics().ll_paths == 0 {
        mixed.play_an_event();
    }
    mixed.launch = worlds[1].launch.clone();
    (0..20).for_each(|_| mixed.lose_an_outpost());
    let narrowed = mixed.finish().statistics.narrowed;
    assert_eq!(
        Vec::from_iter(narrowed.keys().map(|key| key.0)),
        [Cause::ReplayMismatch]
    );
}
