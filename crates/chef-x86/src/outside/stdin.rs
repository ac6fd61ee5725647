//! Reads standard input for `--auto`, without ever waiting long for it.

use super::choose::too_large;
use crate::terminal;
use anyhow::{Context, Result, ensure};
use chef_engine::outside::MOST_INPUT_BYTES;
use nix::poll::{PollFd, PollFlags, poll};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// A pipe that stays open is read until it has been silent for this long,
const SILENCE_MS: u16 = 1000;
/// or for this long in all.
const LONGEST: Duration = Duration::from_secs(10);

/// A terminal counts as empty.
pub fn read() -> Result<Vec<u8>> {
    if io::stdin().is_terminal() {
        return Ok(Vec::new());
    }
    let cannot_read = "cannot read standard input";
    let mut stream = File::from(
        io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .context(cannot_read)?,
    );
    let (began, mut content, mut part) = (Instant::now(), Vec::new(), [0; 4096]);
    loop {
        let mut watched = [PollFd::new(stream.as_fd(), PollFlags::POLLIN)];
        if poll(&mut watched, SILENCE_MS).context(cannot_read)? == 0 || began.elapsed() > LONGEST {
            terminal::note(&format!(
                "note: standard input has not ended; going on with {}",
                terminal::counted(content.len() as u64, "byte")
            ));
            break;
        }
        match stream.read(&mut part).context(cannot_read)? {
            0 => break,
            count => content.extend(&part[..count]),
        }
        ensure!(
            content.len() <= MOST_INPUT_BYTES,
            "standard input {}; give a shorter sample",
            too_large()
        );
    }
    Ok(content)
}
