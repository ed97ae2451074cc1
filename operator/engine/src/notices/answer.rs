//! What a service's answer means.

use jiff::Timestamp;
use remit_api::{Duration, ForgeKind};

use super::Service;

/// What GitHub asks for after a limit whose end it does not give.
const AFTER_LIMIT: Duration = Duration::from_secs(60);
/// No answer silences a connection for longer.
const LONGEST_SILENCE: Duration = Duration::from_secs(8 * 3600);

/// The parts of a response that matter.
#[derive(Debug, Default)]
pub struct Answer<'a> {
    /// Its status code.
    pub status: u16,
    /// `Retry-After`.
    pub retry_after: Option<&'a str>,
    /// `X-RateLimit-Remaining`.
    pub remaining: Option<&'a str>,
    /// `X-RateLimit-Reset`.
    pub reset: Option<&'a str>,
    /// The start of its body.
    pub body: &'a str,
}

/// How a try went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The service has it.
    Delivered,
    /// Another try may do better.
    Failed,
    /// The service asks for nothing more on this connection until then.
    Throttled(Timestamp),
    /// No try will do better.
    Refused,
}

impl Answer<'_> {
    /// Reads it as the service's documentation says.
    pub fn outcome(&self, service: Service, now: Timestamp) -> Outcome {
        let silence = |until: Timestamp| Outcome::Throttled(until.min(LONGEST_SILENCE.after(now)));
        let asked = self.retry_after.and_then(|text| match text.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds).after(now)),
            Err(_) => jiff::fmt::rfc2822::parse(text).ok().map(|date| date.timestamp()),
        });
        let reset = self.reset.filter(|_| service == Service::Forge(ForgeKind::GitHub) && self.remaining == Some("0"));
        let asked = asked.or_else(|| Timestamp::from_second(reset?.parse().ok()?).ok());
        match (service, self.status, asked) {
            (_, 200..300, _) => Outcome::Delivered,
            // The commit shows `running` already, from an earlier try or another run.
            (Service::Forge(ForgeKind::GitLab), 400, _) if self.body.contains("Cannot transition status via :run") => {
                Outcome::Delivered
            }
            (_, 403 | 429 | 500.., Some(until)) => silence(until),
            (_, 429, None) => silence(AFTER_LIMIT.after(now)),
            (Service::Forge(ForgeKind::GitHub), 403, None) if self.body.contains("rate limit") => {
                silence(AFTER_LIMIT.after(now))
            }
            (Service::Webhook, 410, _) => Outcome::Refused,
            (Service::Webhook, ..) | (_, 408 | 409 | 500.., _) => Outcome::Failed,
            _ => Outcome::Refused,
        }
    }
}
