//! A list of weights from which an index is drawn in logarithmic time.

use rand::Rng;
use rand::rngs::SmallRng;

/// A complete binary tree in an array: the second half holds the weights, and node `n` the sum of
/// nodes `2n` and `2n + 1`. Sums are always made anew, so rounding errors do not build up.
#[derive(Default)]
pub(super) struct Weights {
    nodes: Box<[f32]>,
}

impl Weights {
    fn capacity(&self) -> usize {
        self.nodes.len() / 2
    }

    pub fn get(&self, index: usize) -> f32 {
        self.nodes[self.capacity() + index]
    }

    /// An index that has never been set weighs nothing.
    pub fn set(&mut self, index: usize, weight: f32) {
        if index >= self.capacity() {
            self.grow((index + 1).next_power_of_two());
        }
        let mut node = self.capacity() + index;
        self.nodes[node] = weight;
        while node > 1 {
            node /= 2;
            self.add_up(node);
        }
    }

    fn add_up(&mut self, node: usize) {
        self.nodes[node] = self.nodes[2 * node] + self.nodes[2 * node + 1];
    }

    fn grow(&mut self, capacity: usize) {
        let old = std::mem::replace(&mut self.nodes, vec![0.0; 2 * capacity].into());
        let weights = &old[old.len() / 2..];
        self.nodes[capacity..][..weights.len()].copy_from_slice(weights);
        (1..capacity).rev().for_each(|node| self.add_up(node));
    }

    /// Some weight must be positive.
    pub fn draw(&self, random: &mut SmallRng) -> usize {
        let mut point = random.random::<f64>() * f64::from(self.nodes[1]);
        let mut node = 1;
        while node < self.capacity() {
            node *= 2;
            let left = f64::from(self.nodes[node]);
            // Rounding can leave the point beyond the last weight.
            if point >= left && self.nodes[node + 1] > 0.0 {
                point -= left;
                node += 1;
            }
        }
        node - self.capacity()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn draws_follow_the_latest_weights() {
        let (mut weights, mut random) = (Weights::default(), SmallRng::seed_from_u64(0));
        for (index, weight) in [(0, 1e20), (1, 1.0), (2, 5.0), (4, 3.0), (0, 0.0), (2, 6.0)] {
            weights.set(index, weight);
        }
        let mut counts = [0_u32; 5];
        (0..10_000).for_each(|_| counts[weights.draw(&mut random)] += 1);
        assert_eq!([counts[0], counts[3]], [0, 0]);
        assert_eq!(counts.map(|count| (count + 500) / 1000), [0, 1, 6, 0, 3]);
    }
}
