//! How many queries each layer has had and answered, and its time.

use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct LayerStatistics {
    pub name: &'static str,
    pub queries: u64,
    /// The queries that went no further. Slicing only prepares queries, and answers none.
    pub answered: u64,
    pub time: Duration,
}

#[derive(Clone, Copy)]
pub(crate) enum Layer {
    ValueSets,
    Slicing,
    Cache,
    Search,
    Z3,
}

const LAYER_NAMES: [&str; 5] = ["value sets", "slicing", "cache", "search", "z3"];

/// Charges each stretch of time to the layer that ends it.
pub(crate) struct Meter {
    pub layers: [LayerStatistics; 5],
    since: Instant,
}

impl Meter {
    pub fn new() -> Meter {
        let layers = LAYER_NAMES.map(|name| LayerStatistics {
            name,
            queries: 0,
            answered: 0,
            time: Duration::ZERO,
        });
        let since = Instant::now();
        Meter { layers, since }
    }

    pub fn start(&mut self) {
        self.since = Instant::now();
    }

    pub fn charge(&mut self, layer: Layer) {
        let now = Instant::now();
        self.layers[layer as usize].time += now - std::mem::replace(&mut self.since, now);
    }

    pub fn count(&mut self, layer: Layer, answered: bool) {
        self.charge(layer);
        self.layers[layer as usize].queries += 1;
        self.layers[layer as usize].answered += u64::from(answered);
    }
}
