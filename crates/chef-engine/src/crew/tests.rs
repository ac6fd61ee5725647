//! A worker whose guest is not the others' must never take a parcel for its own.

use super::hand::{Hand, Turn};
use super::*;
use crate::{Cause, Explorer, Outcome, Stdio};
use std::path::Path;
use std::process::Command;

#[test]
fn a_parcel_that_leads_elsewhere_goes_back_or_is_counted() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = ["a", "q"].map(|threshold| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("threshold"), threshold).unwrap();
        folder
    });
    let program = folders[0].path().join("guest");
    let mut cc = Command::new("cc");
    cc.arg("-I").arg(root.join("../../guest")).arg("-O1");
    cc.arg(root.join("tests/explore/guests/crew.c"));
    assert!(cc.arg("-o").arg(&program).status().unwrap().success());
    let [ours, theirs] = folders.each_ref().map(|folder| Launch {
        program: program.clone(),
        args: Vec::new(),
        env: Vec::new(),
        cwd: folder.path().into(),
        stdio: Stdio::Capture,
        host: Default::default(),
        outside: None,
    });
    let mut options = Options::new(chef_setup::z3_library(&mut |_| ()).unwrap());
    options.test = Some("reads_a_file".into());

    for lender_stays in [true, false] {
        let crew = Crew::new(vec![ours.clone()], options.clone(), 2);
        let mut hands = [0, 1].map(|seat| Hand::new(&crew, seat, 0, options.clone()).unwrap());
        let stranger = Explorer::join(&theirs, &options, crew.discoveries.clone(), false);
        *hands[1].explorer = stranger.unwrap();
        if !lender_stays {
            hands[0].turn(&crew, true).unwrap();
            hands[0].retire(&crew);
            crew.exchanges[0].stalls[0].is_closed.store(true, Relaxed);
        }
        let mut statuses = Vec::new();
        while !crew.exchanges[0].is_over() {
            for hand in &mut hands[usize::from(!lender_stays)..] {
                if let Turn::Test(test) = hand.turn(&crew, true).unwrap() {
                    statuses.push(test.outcome);
                }
            }
        }
        let statistics = crew.statistics();
        if lender_stays {
            let is_found = |n| statuses.contains(&Outcome::Ok { status: Some(n) });
            assert!(statuses.len() == 64 && (0..64).all(is_found));
            assert!(statistics.is_exhausted() && statistics.parcels.returned > 0);
            assert_eq!(crew.ll_paths_by_worker(), [64, 0]);
        } else {
            let narrowed = statistics.narrowed.iter();
            let narrowed = Vec::from_iter(narrowed.map(|(key, &count)| (key.0, count)));
            assert_eq!(
                (narrowed, statuses),
                (vec![(Cause::ReplayMismatch, 6)], vec![])
            );
        }
    }
}
