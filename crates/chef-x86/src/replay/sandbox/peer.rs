//! The other end of a replayed test's sockets: a thread that sends the input and drops the answers.

use super::idleness::Idleness;
use nix::unistd::Pid;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixDatagram, UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(1);

/// The thread ends when this is dropped.
pub struct Peer {
    path: PathBuf,
    input: Vec<u8>,
    news: Sender<News>,
}

enum News {
    Process(Pid),
    Connection(UnixStream),
    Serving,
}

impl Peer {
    pub fn start(path: PathBuf, input: &[u8]) -> io::Result<Peer> {
        let listener = UnixListener::bind(&path)?;
        listener.set_nonblocking(true)?;
        let ((news, inbox), sent) = (mpsc::channel(), input.to_vec());
        let thread = std::thread::Builder::new().name("peer".into());
        thread.spawn(move || serve(&listener, &sent, &inbox))?;
        let input = input.to_vec();
        Ok(Peer { path, input, news })
    }

    /// Where it listens.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn watch(&self, process: Pid) {
        _ = self.news.send(News::Process(process));
    }

    /// The test is a server, and has its client.
    pub fn note_serving(&self) {
        _ = self.news.send(News::Serving);
    }

    /// Connects to a socket of the test that listens.
    pub fn call(&self, path: &Path) {
        if let Ok(stream) = UnixStream::connect(path) {
            greet(&stream, &self.input);
            _ = self.news.send(News::Connection(stream));
        }
    }

    /// With no content, it sends the input.
    pub fn send_datagram(&self, path: &Path, content: Option<&[u8]>) {
        _ = UnixDatagram::unbound().and_then(|socket| {
            socket.set_nonblocking(true)?;
            socket.send_to(content.unwrap_or(&self.input), path)
        });
    }
}

/// An input fits in a socket's buffer. If the test has hung up, it has no use for it.
fn greet(mut stream: &UnixStream, input: &[u8]) {
    _ = stream.set_nonblocking(true);
    _ = stream.write_all(input);
    _ = stream.shutdown(Shutdown::Write);
}

fn serve(listener: &UnixListener, input: &[u8], inbox: &Receiver<News>) {
    let (mut streams, mut idleness, mut is_serving) = (Vec::new(), None, false);
    let mut dropped = vec![0; 1 << 16];
    loop {
        match inbox.recv_timeout(TICK) {
            Ok(News::Process(process)) => idleness = Some(Idleness::new(process)),
            Ok(News::Connection(stream)) => streams.push(stream),
            Ok(News::Serving) => is_serving = true,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Ok((stream, _)) = listener.accept() {
            greet(&stream, input);
            streams.push(stream);
        }
        let mut is_busy = false;
        for mut stream in &streams {
            while matches!(stream.read(&mut dropped), Ok(1..)) {
                is_busy = true;
            }
        }
        if let Some(idleness) = idleness.as_mut().filter(|_| is_serving && !is_busy) {
            idleness.look();
        }
    }
}
