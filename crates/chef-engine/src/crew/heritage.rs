//! The parcels that a crew has from an earlier one. They are kept apart, since the guest may have
//! come to see another world: if one no longer fits, the roots take the place of all.

use super::spill::{Block, Spill};
use crate::backlog::{Bundles, Share};
use crate::parcel::Parcel;
use std::io;
use std::path::Path;

pub(super) struct Heritage {
    pub choice: Spill,
    pub rest: Spill,
    /// In both.
    tickets: u64,
    pub is_void: bool,
}

impl Heritage {
    pub fn new(folder: &Path) -> Heritage {
        Heritage {
            choice: Spill::new(folder.into()),
            rest: Spill::new(folder.into()),
            tickets: 0,
            is_void: false,
        }
    }

    /// Returns how many tickets it has gained.
    pub fn fill(&mut self, Share { choice, rest, .. }: Share) -> u64 {
        let before = self.tickets;
        for (Bundles(bundles), queue) in [(choice, &mut self.choice), (rest, &mut self.rest)] {
            for bundle in bundles.into_iter().filter(|bundle| !bundle.is_empty()) {
                let block = Block::of_bundle(bundle.into_vec());
                self.tickets += block.tickets;
                queue.push(block);
            }
        }
        self.tickets - before
    }

    pub fn pop(&mut self, is_choice: bool) -> io::Result<Option<Parcel>> {
        let parcel = match is_choice {
            true => self.choice.pop()?,
            false => self.rest.pop()?,
        };
        self.tickets -= parcel.as_ref().map_or(0, Parcel::tickets);
        Ok(parcel)
    }

    pub fn put_back(&mut self, parcel: &Parcel) {
        let mut block = Block::default();
        block.push(parcel);
        self.tickets += block.tickets;
        self.choice.push(block);
    }

    /// Returns how many tickets it has dropped, and whether this is the first time.
    pub fn void(&mut self) -> (u64, bool) {
        self.choice.clear();
        self.rest.clear();
        let is_first = !std::mem::replace(&mut self.is_void, true);
        (std::mem::take(&mut self.tickets), is_first)
    }
}
