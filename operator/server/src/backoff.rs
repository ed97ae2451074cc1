//! Pauses between tries.

use std::time::Duration;

use remit_driver::Refusal;

const FIRST: Duration = Duration::from_millis(200);
const LONGEST: Duration = Duration::from_secs(10);

pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(FIRST)
    }
}

impl Backoff {
    pub async fn pause(&mut self) {
        tokio::time::sleep(self.0).await;
        self.0 = LONGEST.min(self.0 * 2);
    }
}

/// Tells the driver something, until it has been heard or no longer matters.
pub async fn report<F: Future<Output = Result<(), Refusal>>>(tell: impl Fn() -> F) {
    let mut backoff = Backoff::default();
    while let Err(Refusal::Unavailable(cause)) = tell().await {
        tracing::warn!(cause, "cannot reach a run; trying again");
        backoff.pause().await;
    }
}
