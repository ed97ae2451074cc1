//! Seeded chance.

use std::time::Duration;

pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    /// Dice for another task, so that its throws do not depend on when it runs.
    pub fn fork(&mut self) -> Self {
        Self(self.0.fork())
    }

    pub fn chance(&mut self, percent: u64) -> bool {
        self.0.u64(..100) < percent
    }

    /// Both ends included.
    pub fn between(&mut self, least: u64, most: u64) -> u64 {
        self.0.u64(least..=most)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.0.choice(items).unwrap().clone()
    }

    /// One of `items`, each as often as its weight says.
    pub fn weighted<T: Clone>(&mut self, items: &[(usize, T)]) -> T {
        let lots: Vec<&T> = items.iter().flat_map(|(weight, item)| std::iter::repeat_n(item, *weight)).collect();
        self.pick(&lots).clone()
    }

    /// Often none, so that events share a step, and otherwise long enough to reorder them and to pass deadlines.
    pub fn delay(&mut self) -> Duration {
        let most = self.weighted(&[(4, 0), (3, 100), (3, 5_000), (1, 45_000)]);
        Duration::from_millis(self.between(0, most))
    }
}
