//! A Ray cluster, as the driver sees it. Ray places the work, tries it again and moves its data.

mod bridge;
pub mod frames;
pub mod node;
mod usage;

pub use usage::Usage;

use crate::status::EngineFailure;
use crate::terminal;
use anyhow::{Context, Result, anyhow, bail};
use bridge::Bridge;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::BufReader;
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Ray would wait for ever on a port where something else listens.
const JOINING_LIMIT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// What each piece of work takes of a node is one CPU and `memory`.
pub struct Demand<'a> {
    pub address: &'a str,
    pub memory: usize,
    /// For a private cluster.
    pub local_cpus: usize,
}

/// Dropping it ends all work on the cluster, and stops a private one.
pub struct Connection {
    pub cluster: Arc<Cluster>,
    /// How many pieces of work its nodes have room for, and at least one.
    pub room: usize,
    bridge: Bridge,
}

pub struct Cluster {
    outgoing: Mutex<Outgoing>,
    books: Mutex<Books>,
    /// The ids of this process and the bridge.
    processes: [u32; 2],
}

struct Outgoing {
    pipe: Option<ChildStdin>,
    /// The hashes of the files that Ray has.
    objects: HashSet<String>,
}

#[derive(Default)]
struct Books {
    last_id: u64,
    waiting: HashMap<u64, Sender<(Header, Vec<u8>)>>,
    /// Why there will be no more replies, and whether the user is to mend that.
    end: Option<(String, bool)>,
    usage: Usage,
    /// The processor times that do not count.
    spent_before: [Duration; 2],
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Header {
    id: u64,
    room: usize,
    node: String,
    fetched: u64,
    failure: String,
    note: Option<String>,
    unusable: Option<String>,
    hopeless: Option<String>,
}

pub enum Work {
    /// For the shard of this number, which Ray starts at the first request and after a failure.
    Shard {
        number: usize,
        /// Whether its guest has started.
        is_working: bool,
    },
    Cell,
}

pub enum Reply {
    Done(Vec<u8>),
    Failed { node: String, cause: String },
    Abandoned,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn sha256(content: &[u8]) -> String {
    hex::encode(Sha256::digest(content))
}

pub fn connect(demand: &Demand) -> Result<Connection> {
    let z3 = chef_setup::z3_library(&mut terminal::setup_progress)?;
    let z3 = fs::read(&z3).with_context(|| format!("cannot read {}", z3.display()))?;
    let engine = fs::read("/proc/self/exe").context("cannot read this executable")?;
    let hashes = [sha256(&engine), sha256(&z3)];
    let version = concat!("chef-x86 ", env!("CARGO_PKG_VERSION"));
    let mut bridge = Bridge::start(&json!({
        "address": demand.address,
        "memory": demand.memory,
        "local_cpus": demand.local_cpus,
        "kit": {"engine": hashes[0], "z3": hashes[1], "version": version},
    }))?;
    let (sender, greeting) = mpsc::channel();
    let cluster = Arc::new(Cluster {
        outgoing: Mutex::new(Outgoing {
            pipe: bridge.process.stdin.take(),
            objects: HashSet::new(),
        }),
        books: Mutex::new(Books {
            waiting: HashMap::from([(0, sender)]),
            ..Books::default()
        }),
        processes: [std::process::id(), bridge.process.id()],
    });
    let (listener, log) = (cluster.clone(), bridge.log.try_clone()?);
    let replies = bridge.process.stdout.take().expect("it is piped");
    let mut connection = Connection {
        cluster,
        room: 0,
        bridge,
    };
    (std::thread::Builder::new().spawn(move || listener.listen(replies, &log)))
        .context("cannot start a thread")?;

    let (cluster, began) = (&connection.cluster, Instant::now());
    let Some((header, _)) = cluster.wait(&greeting, || began.elapsed() < JOINING_LIMIT)? else {
        bail!(
            "no Ray cluster has answered at {} in {} s",
            demand.address,
            JOINING_LIMIT.as_secs()
        );
    };
    for (hash, content) in hashes.iter().zip([engine, z3]) {
        cluster.put_as(hash, &content);
    }
    (connection.room, connection.bridge.sources) = (header.room.max(1), None);
    Ok(connection)
}

impl Drop for Connection {
    fn drop(&mut self) {
        lock(&self.cluster.outgoing).pipe = None;
        self.bridge.wait();
    }
}

impl Outgoing {
    /// If the bridge has ended, the listener says why.
    fn send(&mut self, header: &Value, payload: &[u8]) {
        if let Some(pipe) = &mut self.pipe {
            _ = frames::write(pipe, header.to_string().as_bytes());
            _ = frames::write(pipe, payload);
        }
    }
}

impl Cluster {
    /// Hands Ray a file's content, and returns the hash by which work can ask for it.
    pub fn put(&self, content: &[u8]) -> String {
        let hash = sha256(content);
        self.put_as(&hash, content);
        hash
    }

    fn put_as(&self, hash: &str, content: &[u8]) {
        let mut outgoing = lock(&self.outgoing);
        if outgoing.objects.insert(hash.into()) {
            outgoing.send(&json!({"put": hash}), content);
        }
    }

    /// Has a node do work once its cache has the files in `needs`, and waits while `may_wait` says
    /// so. An error is the whole cluster's.
    pub fn ask(
        &self,
        work: Work,
        needs: &[String],
        request: &[u8],
        may_wait: impl FnMut() -> bool,
    ) -> Result<Reply> {
        let (sender, receiver) = mpsc::channel();
        let mut books = lock(&self.books);
        books.last_id += 1;
        books.usage.sent_bytes += request.len() as u64;
        let id = books.last_id;
        if books.end.is_none() {
            books.waiting.insert(id, sender);
        } else {
            drop(sender);
        }
        drop(books);
        let mut header = json!({"id": id, "needs": needs});
        if let Work::Shard { number, is_working } = work {
            (header["shard"], header["is_working"]) = (number.into(), is_working.into());
        }
        lock(&self.outgoing).send(&header, request);
        Ok(match self.wait(&receiver, may_wait)? {
            None => Reply::Abandoned,
            Some((header, payload)) if header.failure.is_empty() => Reply::Done(payload),
            Some((header, _)) => Reply::Failed {
                node: header.node,
                cause: header.failure,
            },
        })
    }

    fn wait<T>(
        &self,
        reply: &Receiver<T>,
        mut may_wait: impl FnMut() -> bool,
    ) -> Result<Option<T>> {
        loop {
            match reply.recv_timeout(POLL) {
                Ok(reply) => return Ok(Some(reply)),
                Err(RecvTimeoutError::Timeout) if may_wait() => {}
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(match lock(&self.books).end.clone().unwrap_or_default() {
            (cause, true) => anyhow!(cause),
            (cause, false) => EngineFailure(cause).into(),
        })
    }

    fn listen(&self, replies: ChildStdout, log: &File) {
        let mut replies = BufReader::new(replies);
        let mut next = || {
            let header: Header = serde_json::from_slice(&frames::read(&mut replies).ok()?).ok()?;
            Some((header, frames::read(&mut replies).ok()?))
        };
        while let Some((header, payload)) = next() {
            if let Some(note) = &header.note {
                terminal::note(&format!("note: {note}"));
            } else if let Some(cause) = header.unusable {
                self.end(cause, true);
            } else if let Some(cause) = header.hopeless {
                self.end(cause, false);
            } else {
                self.deliver(header, payload);
            }
        }
        let cause = bridge::last_words(log);
        self.end(format!("the connection to Ray has ended: {cause}"), true);
    }

    fn deliver(&self, header: Header, payload: Vec<u8>) {
        let mut books = lock(&self.books);
        books.usage.received_bytes += payload.len() as u64;
        if !header.node.is_empty() {
            let node = books.usage.nodes.entry(header.node.clone()).or_default();
            node.calls += 1;
            node.fetched_bytes += header.fetched;
        }
        if let Some(waiter) = books.waiting.remove(&header.id) {
            _ = waiter.send((header, payload));
        }
    }

    fn end(&self, cause: String, is_users: bool) {
        let mut books = lock(&self.books);
        books.end.get_or_insert((cause, is_users));
        books.waiting.clear();
    }

    /// Processor time counts from here.
    pub fn start_clocks(&self) {
        lock(&self.books).spent_before = self.processes.map(usage::processor_time);
    }

    pub fn count(&self, change: impl FnOnce(&mut Usage)) {
        change(&mut lock(&self.books).usage);
    }

    pub fn usage(&self) -> Usage {
        let books = lock(&self.books);
        let [driver_s, bridge_s] = std::array::from_fn(|index| {
            let spent = usage::processor_time(self.processes[index]);
            (spent.saturating_sub(books.spent_before[index])).as_secs_f64()
        });
        Usage {
            driver_s,
            bridge_s,
            ..books.usage.clone()
        }
    }
}
