//! Waiting for a busy server inside the attempt, so that a rate limit does not use up the node's retries.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use remit_api::protocol::LogKind;
use reqwest::{Response, header::RETRY_AFTER};

use crate::log::Log;

const MAX_WAITS: u32 = 10;
const MAX_MINUTES: u64 = 5;
/// Also for a date that has passed.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

/// How long one request has waited.
#[derive(Default)]
pub struct Patience {
    waits: u32,
    waited: Duration,
}

impl Patience {
    /// Waits as long as the server asked, and tells whether the request may be sent again.
    pub async fn wait(&mut self, log: &Log, asked: Option<Duration>) -> bool {
        let Some(pause) = asked.map(|asked| asked.max(SHORTEST_WAIT)) else { return false };
        self.waits += 1;
        self.waited = self.waited.saturating_add(pause);
        let wish = format!("the server asks to be tried again in {} s", pause.as_secs());
        if self.waits > MAX_WAITS || self.waited > Duration::from_mins(MAX_MINUTES) {
            let limit = format!("a request waits at most {MAX_WAITS} times, and {MAX_MINUTES} minutes in all");
            log.write(LogKind::Runner, &format!("{wish}, but {limit}"));
            return false;
        }
        log.write(LogKind::Runner, &format!("{wish}; waiting"));
        tokio::time::sleep(pause).await;
        true
    }
}

/// The wait that a busy server asks for, in seconds or as a date.
pub fn retry_after(response: &Response) -> Option<Duration> {
    let is_busy = matches!(response.status().as_u16(), 429 | 503 | 529);
    let text = response.headers().get(RETRY_AFTER).filter(|_| is_busy)?.to_str().ok()?;
    seconds(text).or_else(|| {
        let date = DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
    })
}

pub fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}
