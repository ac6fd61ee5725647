//! The guest's standard streams: passed through to the host, or captured.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};

use libc::{EINTR, EIO, ENOTTY};

use crate::Stdio;
use crate::outcome::{Outcome, Stop, require};

const TAIL_SIZE: usize = 8 << 10;
const MAX_READ: usize = 64 << 10;

/// Numbered as their descriptors.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Input = 0,
    Output = 1,
    Error = 2,
}

/// The questions about a terminal that are passed on. None of them changes it.
#[derive(Clone, Copy)]
pub enum TerminalQuery {
    Attributes,
    WindowSize,
}

#[derive(Clone)]
pub struct Console {
    stdio: Stdio,
    tail: VecDeque<u8>,
}

/// Makes a host call until no signal interrupts it.
fn host_call(mut call: impl FnMut() -> isize) -> Outcome<usize> {
    loop {
        if let Ok(count) = usize::try_from(call()) {
            return Ok(count);
        }
        match io::Error::last_os_error().raw_os_error() {
            Some(EINTR) => {}
            errno => return Err(Stop::Errno(errno.unwrap_or(EIO))),
        }
    }
}

impl Console {
    pub fn new(stdio: Stdio) -> Self {
        let tail = VecDeque::new();
        Self { stdio, tail }
    }

    pub fn tail(&self) -> String {
        String::from_utf8_lossy(&Vec::from(self.tail.clone())).into_owned()
    }

    pub fn clear(&mut self) {
        self.tail.clear();
    }

    pub fn is_captured(&self) -> bool {
        self.stdio == Stdio::Capture
    }

    pub fn is_terminal(&self, stream: Stream) -> bool {
        self.stdio == Stdio::Inherit
            && match stream {
                Stream::Input => io::stdin().is_terminal(),
                Stream::Output => io::stdout().is_terminal(),
                Stream::Error => io::stderr().is_terminal(),
            }
    }

    pub fn read(&self, length: usize) -> Outcome<Vec<u8>> {
        if self.stdio == Stdio::Capture {
            return Ok(Vec::new());
        }
        let mut data = vec![0u8; length.min(MAX_READ)];
        // SAFETY: the pointer and length are those of `data`.
        let count = host_call(|| unsafe { libc::read(0, data.as_mut_ptr().cast(), data.len()) })?;
        data.truncate(count);
        Ok(data)
    }

    pub fn write(&mut self, stream: Stream, data: &[u8]) -> Outcome<usize> {
        if self.stdio == Stdio::Inherit {
            let fd = stream as i32;
            // SAFETY: the pointer and length are those of `data`.
            return host_call(|| unsafe { libc::write(fd, data.as_ptr().cast(), data.len()) });
        }
        self.tail
            .extend(&data[data.len().saturating_sub(TAIL_SIZE)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_SIZE));
        Ok(data.len())
    }

    /// The host's answer, in the kernel's layout.
    pub fn query(&self, stream: Stream, query: TerminalQuery) -> Outcome<Vec<u8>> {
        require(self.is_terminal(stream), ENOTTY)?;
        let (request, size) = match query {
            TerminalQuery::Attributes => (libc::TCGETS, 36),
            TerminalQuery::WindowSize => (libc::TIOCGWINSZ, 8),
        };
        let mut answer = [0u8; 64];
        // SAFETY: both requests write `size` bytes, and `answer` is larger than that.
        host_call(|| unsafe { libc::ioctl(stream as i32, request, answer.as_mut_ptr()) } as isize)?;
        Ok(answer[..size].to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn captured_output_keeps_only_its_end() {
        let mut console = Console::new(Stdio::Capture);
        let flood = [b'x'; 3 * TAIL_SIZE];
        assert_eq!(
            console.write(Stream::Output, &flood).ok(),
            Some(flood.len())
        );
        assert_eq!(console.write(Stream::Error, b"end").ok(), Some(3));
        assert_eq!(console.tail(), "x".repeat(TAIL_SIZE - 3) + "end");
    }
}
