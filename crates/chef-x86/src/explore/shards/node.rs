//! A shard: one thread explores without a pause, and the other reports at the end of each slice.

use super::messages::{Report, Request, Start, State, Told};
use crate::cluster::frames;
use crate::cluster::node::NodeCache;
use crate::explore::memory::{self, MemoryLimit};
use crate::explore::worker::UPKEEP_INTERVAL;
use crate::status::EngineFailure;
use anyhow::{Context, Result};
use chef_engine::{Answer, HostView, Options, Outpost, Question, Stop};
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(4);

/// What the two threads share.
#[derive(Default)]
struct Shared {
    board: Mutex<Board>,
    changed: Condvar,
    paths: AtomicU64,
    most_paths: AtomicU64,
}

#[derive(Default)]
struct Board {
    state: State,
    /// Of the driver's files.
    known: HashMap<Question, Told>,
    question: Option<Question>,
    failure: Option<anyhow::Error>,
}

struct Shard {
    shared: Arc<Shared>,
    outpost: Arc<Outpost>,
    view: HostView,
    stop: Stop,
    max_memory: usize,
    worker: JoinHandle<()>,
}

/// Answers the requests on standard input until it ends.
pub fn serve(cache: NodeCache) -> Result<()> {
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    let (shared, mut shard) = (Arc::<Shared>::default(), None);
    loop {
        let request = match frames::read(&mut input) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            request => request?,
        };
        let mut request: Request = (postcard::from_bytes(&request).ok())
            .context("the driver's engine is another build than this node's")?;
        shared.learn(std::mem::take(&mut request.answers));
        if let Some(start) = request.start.take() {
            shard = Some(Shard::start(start, shared.clone(), cache.clone())?);
        }
        let report = shard.as_ref().context("it has no guest")?.serve(request)?;
        frames::write(&mut output, &postcard::to_stdvec(&report)?)?;
    }
}

impl Shared {
    fn board(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn post(&self, change: impl FnOnce(&mut Board)) {
        change(&mut self.board());
        self.changed.notify_all();
    }

    fn learn(&self, answers: Vec<(Question, Told)>) {
        if !answers.is_empty() {
            self.post(|board| {
                board.known.extend(answers);
                board.question = None;
            });
        }
    }

    /// Waits for the driver's answer. If that is lost, it never returns: any other would be wrong.
    fn ask(&self, question: &Question, cache: &NodeCache) -> Answer {
        let mut board = self.board();
        loop {
            match board.known.get(question) {
                Some(Told::Answer(answer)) => return answer.clone(),
                Some(Told::Object(hash)) => match std::fs::read(cache.object(hash)) {
                    Ok(block) => return Answer::Block(block.into()),
                    Err(error) => {
                        let error = anyhow::Error::new(error);
                        board.failure = Some(error.context("cannot read the node's cache"));
                    }
                },
                None => board.question = Some(question.clone()),
            }
            self.changed.notify_all();
            board = (self.changed.wait(board)).unwrap_or_else(PoisonError::into_inner);
        }
    }

    fn has_no_paths_left(&self) -> bool {
        self.paths.load(SeqCst) >= self.most_paths.load(SeqCst)
    }

    fn explore(&self, outpost: &Outpost, options: &Options, max_memory: usize) -> Result<State> {
        // Freeing it piece by piece can take seconds, and the process is about to end.
        let mut worker = ManuallyDrop::new(outpost.worker()?);
        let mut memory = MemoryLimit::new(max_memory, options.checkpoint_bytes, 1);
        if !memory.hold(&mut worker) {
            return Ok(State::OutOfMemory);
        }
        self.post(|board| board.state = State::Working);
        let mut next_upkeep = Instant::now();
        while !options.stop.is_requested() {
            if Instant::now() >= next_upkeep {
                worker.publish();
                if !memory.hold(&mut worker) {
                    return Ok(State::OutOfMemory);
                }
                next_upkeep = Instant::now() + UPKEEP_INTERVAL;
            }
            if self.has_no_paths_left() || outpost.is_full() {
                worker.publish();
                thread::sleep(Duration::from_millis(1));
                continue;
            }
            let before = worker.ll_paths();
            outpost.step(&mut worker)?;
            (self.paths).fetch_add((worker.ll_paths() > before).into(), SeqCst);
            worker.rest();
        }
        outpost.leave(&mut worker);
        Ok(State::Left)
    }
}

impl Shard {
    fn start(start: Start, shared: Arc<Shared>, cache: NodeCache) -> Result<Shard> {
        let (mut launches, max_memory) = (start.launches, start.max_memory);
        let options = Options {
            z3_library: chef_setup::z3_library(&mut |_| ())?,
            spill_folder: cache.0.clone(),
            ..start.options
        };
        let asker = shared.clone();
        let view = HostView::served_by(move |question| asker.ask(question, &cache));
        launches.iter_mut().for_each(|it| it.host = view.clone());
        let outpost = Arc::new(Outpost::new(launches, options.clone(), start.seats));
        let (stop, own) = (options.stop.clone(), (shared.clone(), outpost.clone()));
        let explore = move || match own.0.explore(&own.1, &options, max_memory) {
            Ok(state) => own.0.post(|board| board.state = state),
            Err(error) => own.0.post(|board| board.failure = Some(error)),
        };
        let thread = thread::Builder::new().stack_size(chef_engine::STACK_BYTES);
        Ok(Shard {
            worker: thread.spawn(explore).context("cannot start a thread")?,
            shared,
            outpost,
            view,
            stop,
            max_memory,
        })
    }

    fn serve(&self, request: Request) -> Result<Report> {
        let (shared, deadline) = (&self.shared, Instant::now() + request.slice);
        shared.most_paths.store(request.most_paths, SeqCst);
        let is_awaited = request.order.is_empty();
        self.outpost.obey(request.order);
        if request.is_last {
            self.stop.request();
        }
        let (state, question) = loop {
            let has_ended = self.worker.is_finished();
            let mut board = shared.board();
            if board.question.is_none() && !has_ended {
                let waited = shared.changed.wait_timeout(board, TICK);
                board = waited.unwrap_or_else(PoisonError::into_inner).0;
            }
            board.failure.take().map_or(Ok(()), Err)?;
            let (mut state, question) = (board.state, board.question.clone());
            drop(board);
            if memory::is_far_past(self.max_memory) {
                state = State::OutOfMemory;
            }
            let has_news = match state {
                State::Left | State::OutOfMemory => true,
                _ if has_ended => return Err(EngineFailure::panicked().into()),
                State::Booting => false,
                State::Working if request.is_last => false,
                State::Working => is_awaited || self.outpost.tend() || shared.has_no_paths_left(),
            };
            if has_news || question.is_some() || Instant::now() >= deadline {
                break (state, question);
            }
        };
        // Its tests depend on no file that the driver does not hear of with them.
        let (paths, dispatch) = (shared.paths.load(SeqCst), self.outpost.dispatch());
        Ok(Report {
            state,
            question,
            sightings: self.view.take_sightings(),
            dispatch,
            paths,
            peak_resident_bytes: memory::peak_resident_bytes(),
        })
    }
}
