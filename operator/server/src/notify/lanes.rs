//! One request at a time on each connection, and none before its service is ready for the next.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use jiff::Timestamp;
use tokio::sync::OwnedMutexGuard;

use crate::lock::lock;

/// Holds the earliest time of the next request.
type Lane = Arc<tokio::sync::Mutex<Timestamp>>;

#[derive(Default)]
pub struct Lanes(Mutex<HashMap<(String, String), Lane>>);

impl Lanes {
    /// Waits its turn. The holder sets the time for the next.
    pub async fn enter(&self, namespace: &str, connection: &str) -> OwnedMutexGuard<Timestamp> {
        let turn = self.lane(namespace, connection).lock_owned().await;
        sleep_until(*turn).await;
        turn
    }

    fn lane(&self, namespace: &str, connection: &str) -> Lane {
        let (mut lanes, now) = (lock(&self.0), Timestamp::now());
        lanes.retain(|_, lane| Arc::strong_count(lane) > 1 || lane.try_lock().is_ok_and(|free_at| *free_at > now));
        lanes.entry((namespace.to_owned(), connection.to_owned())).or_default().clone()
    }
}

pub async fn sleep_until(time: Timestamp) {
    if let Ok(pause) = std::time::Duration::try_from(time.duration_since(Timestamp::now())) {
        tokio::time::sleep(pause).await;
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_silenced_connection_holds_up_only_itself() {
        let (lanes, start) = (Lanes::default(), Instant::now());
        *lanes.enter("a", "slack").await = Timestamp::now() + Duration::from_hours(2);
        drop(lanes.enter("b", "slack").await);
        drop(lanes.enter("a", "other").await);
        assert_eq!(start.elapsed(), Duration::ZERO);
        drop(lanes.enter("a", "slack").await);
        assert!(start.elapsed() > Duration::from_hours(1));
        assert_eq!(lanes.0.lock().unwrap().len(), 1, "lanes that are free are not kept");
    }
}
