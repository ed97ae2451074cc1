//! How many pods a pool starts or removes.

/// What is asked of a pool, and the pods that it has.
#[derive(Clone, Copy, Debug, Default)]
pub struct Census {
    pub min_idle: u32,
    /// Zero while it drains.
    pub max_pods: u32,
    /// Attempts that it would be given now.
    pub waiting: u32,
    /// Pods taken so lately that they are not replaced yet.
    pub just_taken: u32,
    /// Pods that ask for work, or will.
    pub free: u32,
    /// Those of the free that have been so for the idle timeout.
    pub unneeded: u32,
    pub busy: u32,
    /// Pods that take no more work, and still run.
    pub leaving: u32,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Resize {
    Start(u32),
    /// So many of the free.
    Remove(u32),
    Keep,
}

impl Census {
    pub fn resize(self) -> Resize {
        let room = self.max_pods.saturating_sub(self.busy);
        let to_keep = self.waiting.max(self.min_idle);
        let to_have = self.waiting.max(self.min_idle.saturating_sub(self.just_taken));
        let lacking = to_have.min(room.saturating_sub(self.leaving)).saturating_sub(self.free);
        let surplus = self.free.saturating_sub(to_keep).min(self.unneeded).max(self.free.saturating_sub(room));
        match (lacking, surplus) {
            (0, 0) => Resize::Keep,
            (0, _) => Resize::Remove(surplus),
            _ => Resize::Start(lacking),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Resize::*, *};

    #[test]
    fn a_pool_follows_its_work_within_its_bounds() {
        let pool = Census { min_idle: 2, max_pods: 5, ..Census::default() };
        for (case, census, expected) in [
            ("new", pool, Start(2)),
            ("full", Census { free: 2, unneeded: 2, ..pool }, Keep),
            ("work that the free will take", Census { free: 2, waiting: 2, ..pool }, Keep),
            ("more work", Census { free: 2, waiting: 3, ..pool }, Start(1)),
            ("more than the maximum", Census { busy: 2, free: 1, waiting: 9, ..pool }, Start(2)),
            ("pods on their way out", Census { busy: 2, leaving: 3, waiting: 9, ..pool }, Keep),
            ("a step has just begun", Census { busy: 1, free: 1, just_taken: 1, ..pool }, Keep),
            ("one began earlier", Census { busy: 2, just_taken: 1, ..pool }, Start(1)),
            ("work does not wait for the refill", Census { busy: 2, just_taken: 2, waiting: 1, ..pool }, Start(1)),
            ("lately idle", Census { free: 5, ..pool }, Keep),
            ("partly long idle", Census { free: 5, unneeded: 1, ..pool }, Remove(1)),
            ("long idle", Census { free: 5, unneeded: 5, ..pool }, Remove(3)),
            ("long idle, and work comes", Census { free: 5, unneeded: 5, waiting: 4, ..pool }, Remove(1)),
            ("to zero", Census { min_idle: 0, free: 2, unneeded: 2, ..pool }, Remove(2)),
            ("from zero", Census { min_idle: 0, waiting: 1, ..pool }, Start(1)),
            ("a lower maximum", Census { max_pods: 2, busy: 1, free: 3, ..pool }, Remove(2)),
            ("draining", Census { max_pods: 0, busy: 1, free: 2, ..pool }, Remove(2)),
        ] {
            assert_eq!(census.resize(), expected, "{case}");
        }
    }
}
