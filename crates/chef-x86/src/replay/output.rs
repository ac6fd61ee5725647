//! Collects what a guest writes, so that it can be shown as text.

use anyhow::{Context, Result};
use std::collections::VecDeque;
use std::io::{self, PipeWriter, Read};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

/// Only the end is kept, as a test that hangs may write without end.
const MOST_BYTES: usize = 64 << 10;
/// A process that the test has left behind may hold the pipe open.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Output {
    writer: PipeWriter,
    tail: Arc<Mutex<Tail>>,
    /// Nothing is sent: the reader hangs up as it ends.
    end: Mutex<mpsc::Receiver<()>>,
}

#[derive(Default)]
struct Tail {
    bytes: VecDeque<u8>,
    dropped: usize,
}

impl Output {
    pub fn collect() -> Result<Output> {
        let (mut reader, writer) = io::pipe().context("cannot make a pipe")?;
        let (tail, (running, end)) = (Arc::<Mutex<Tail>>::default(), mpsc::channel());
        let shared = tail.clone();
        let read = move || {
            let (_running, mut buffer) = (running, vec![0; MOST_BYTES]);
            while let Ok(len @ 1..) = reader.read(&mut buffer) {
                let mut tail = shared.lock().unwrap_or_else(PoisonError::into_inner);
                tail.bytes.extend(&buffer[..len]);
                let excess = tail.bytes.len().saturating_sub(MOST_BYTES);
                tail.bytes.drain(..excess);
                tail.dropped += excess;
            }
        };
        (std::thread::Builder::new().spawn(read)).context("cannot start a thread")?;
        let end = Mutex::new(end);
        Ok(Output { writer, tail, end })
    }

    pub fn stream(&self) -> Result<Stdio> {
        Ok(self
            .writer
            .try_clone()
            .context("cannot share a pipe")?
            .into())
    }

    pub fn finish(self) -> String {
        drop(self.writer);
        _ = self.end.lock().map(|end| end.recv_timeout(PATIENCE));
        let mut tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = match tail.dropped {
            0 => String::new(),
            dropped => format!("[the first {dropped} bytes are left out]\n"),
        };
        for chunk in tail.bytes.make_contiguous().utf8_chunks() {
            text += chunk.valid();
            text += &chunk.invalid().escape_ascii().to_string();
        }
        text
    }
}
