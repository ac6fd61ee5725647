//! Keeps a run resumable at every moment. The files that the guest has used are on disk before the
//! tests that depend on them, and a test is before any backlog that lacks its branch.

use super::world::{WORLD, World};
use crate::run_folder::RunFolder;
use crate::terminal;
use chef_engine::{Backlog, Crew, HostView};
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::Path;
use std::task::Poll;
use std::time::{Duration, Instant};

const BACKLOG: &str = "pending.bin";

const LEAST_PAUSE: Duration = Duration::from_secs(1);
/// The search goes on for this many times as long as a backlog has taken, before the next.
const PAUSE_FACTOR: u32 = 50;
/// How long files are digested while tests wait, and at other times.
const SHORT_DIGESTING: Duration = Duration::from_millis(5);
const LONG_DIGESTING: Duration = Duration::from_millis(100);

/// How a backlog stands to `tests.jsonl`.
#[derive(Serialize, Deserialize)]
struct Note {
    /// Those up to here were written before it was called for.
    covered_tests: u64,
    /// It relies on those up to here.
    tests: u64,
}

pub struct Keeper {
    world: World,
    view: HostView,
    is_world_stale: bool,
    next_census: Instant,
    /// When the census under way was called, and how many tests there were.
    called: Option<(Instant, u64)>,
    has_complained: bool,
}

/// With the number of the tests whose code it knows. `None` if the search must begin again.
pub fn read_backlog(folder: &Path, tests: u64) -> Option<(Backlog, u64)> {
    let read = |bytes: std::io::Result<Vec<u8>>| {
        let backlog = Backlog::read(&bytes?)?;
        let note: Note = serde_json::from_str(&backlog.note)?;
        anyhow::ensure!(note.tests <= tests, "tests that it relies on are gone");
        Ok((backlog, note.covered_tests))
    };
    let file = folder.join(BACKLOG);
    let complain = |error: &anyhow::Error| {
        terminal::note(&format!(
            "note: cannot use {}: {error:#}; the search begins again, and keeps its tests",
            file.display()
        ));
    };
    match std::fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        bytes => read(bytes).inspect_err(complain).ok(),
    }
}

/// Removes what only `resume` needs.
pub fn forget(folder: &Path) {
    for name in [BACKLOG, WORLD] {
        _ = std::fs::remove_file(folder.join(name));
        _ = std::fs::remove_file(RunFolder::draft(folder, name));
    }
}

impl Keeper {
    /// `view` is that of every guest that explores.
    pub fn new(world: World, view: HostView) -> Keeper {
        Keeper {
            world,
            view,
            is_world_stale: true,
            next_census: Instant::now() + LEAST_PAUSE,
            called: None,
            has_complained: false,
        }
    }

    /// Comes before tests are written.
    pub fn note_files(&mut self, folder: &RunFolder) {
        if self.take_sightings() {
            self.write_world(folder, SHORT_DIGESTING);
        }
    }

    /// Comes before the summary is written.
    pub fn update_world(&mut self, folder: &RunFolder) {
        self.take_sightings();
        self.write_world(folder, LONG_DIGESTING);
    }

    /// Returns whether one cannot wait.
    fn take_sightings(&mut self) -> bool {
        let mut is_urgent = false;
        for sighting in self.view.take_sightings() {
            is_urgent |= self.world.seen.add(sighting);
            self.is_world_stale = true;
        }
        is_urgent
    }

    fn write_world(&mut self, folder: &RunFolder, digesting: Duration) {
        self.is_world_stale |= self.world.seen.digest(Instant::now() + digesting);
        if std::mem::take(&mut self.is_world_stale)
            && let Err(error) = folder.replace_json(WORLD, &self.world)
        {
            // An older one would vouch for too little.
            _ = std::fs::remove_file(folder.path().join(WORLD));
            self.is_world_stale = true;
            self.complain(&error, "the run may not be resumable");
        }
    }

    /// Calls a census when one is due, and gives its backlog once it is there.
    pub fn poll(&mut self, crew: &Crew, tests: u64) -> Option<Backlog> {
        if self.called.is_none() && Instant::now() >= self.next_census {
            self.called = Some((Instant::now(), tests));
            crew.call_census();
        }
        let Poll::Ready(backlog) = self.called.map(|_| crew.census())? else {
            return None;
        };
        if backlog.is_none() {
            self.schedule();
        }
        backlog
    }

    /// Comes once the `tests` that workers have found by now are written.
    pub fn store(&mut self, mut backlog: Backlog, folder: &RunFolder, tests: u64) {
        self.update_world(folder);
        let note = Note {
            covered_tests: self.called.map_or(tests, |called| called.1),
            tests,
        };
        backlog.note = serde_json::to_string(&note).expect("numbers are JSON");
        if let Err(error) = folder.replace(BACKLOG, |file| backlog.write(file)) {
            self.complain(&error, "`resume` may repeat some work");
        }
        self.schedule();
    }

    fn schedule(&mut self) {
        let took = self.called.take().map(|called| called.0.elapsed());
        let pause = LEAST_PAUSE.max(took.unwrap_or_default() * PAUSE_FACTOR);
        self.next_census = Instant::now() + pause;
    }

    fn complain(&mut self, error: &anyhow::Error, outcome: &str) {
        if !std::mem::replace(&mut self.has_complained, true) {
            terminal::note(&format!("note: {error:#}; {outcome}"));
        }
    }
}
