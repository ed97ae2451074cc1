//! Leave to do one thing at the gateway, for a minute, which admission gives to a user who has the right.

use axum::http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use remit_api::{
    Digest, Duration, Grant, MemoryRequest, TICKET_HEADER,
    signing::{PublicKey, Signable, Signed, SigningKey},
};
use serde::{Deserialize, Serialize};

use super::{Refused, events, memory, reading};
use crate::config::NAME;

const LIFE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub(super) namespace: String,
    pub(super) user: String,
    pub(super) leave: Leave,
    expires: Timestamp,
}

/// It holds all that admission has allowed, so its bearer can ask nothing else.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Leave {
    /// The runs of this name. `uid` is that of the one which has it now, or empty.
    Read {
        name: String,
        uid: String,
    },
    /// The event with this digest.
    Emit(Digest),
    Memory(MemoryRequest),
}

impl Signable for Ticket {
    const TYPE: &'static str = "application/vnd.remit.ticket.v1+json";
}

impl Ticket {
    pub fn new(namespace: String, user: String, leave: Leave, now: Timestamp) -> Self {
        Self { namespace, user, leave, expires: LIFE.after(now) }
    }

    /// With the path at which the API server offers its route. `home` is the operator's namespace.
    pub fn grant(&self, key: &SigningKey, home: &str) -> Grant {
        let route = match self.leave {
            Leave::Read { .. } => reading::PREFIX,
            Leave::Emit(_) => events::EMIT,
            Leave::Memory(_) => memory::ROUTE,
        };
        let path = format!("/api/v1/namespaces/{home}/services/https:{NAME}:gateway/proxy{route}");
        Grant { ticket: Signed::new(self, key).to_token(), path }
    }

    pub(super) fn redeem(headers: &HeaderMap, key: &PublicKey, now: Timestamp) -> Result<Self, Refused> {
        let token = headers.get(TICKET_HEADER).and_then(|value| value.to_str().ok());
        let token = token.ok_or_else(|| refused(format!("the request has no {TICKET_HEADER} header")))?;
        match Signed::from_token(token).and_then(|signed| signed.verify::<Self>(key)) {
            Ok(ticket) if now < ticket.expires => Ok(ticket),
            Ok(_) => Err(refused("the ticket has expired")),
            Err(_) => Err(refused("the ticket was not issued here")),
        }
    }
}

pub(super) fn for_something_else() -> Refused {
    refused("the ticket is for something else")
}

fn refused(cause: impl Into<String>) -> Refused {
    Refused::new(StatusCode::FORBIDDEN, cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_for_a_minute_at_the_installation_that_issued_it() {
        let [key, other] = [(); 2].map(|()| SigningKey::generate().unwrap());
        let at = |second| Timestamp::from_second(second).unwrap();
        let leave = || Leave::Read { name: "monday".into(), uid: "1".into() };
        let Grant { ticket, path } = Ticket::new("team".into(), "ann".into(), leave(), at(0)).grant(&key, "home");
        assert_eq!(path, "/api/v1/namespaces/home/services/https:remit:gateway/proxy/v1/run");

        let redeem = |token: &str, key: &SigningKey, second| {
            let mut headers = HeaderMap::new();
            headers.insert(TICKET_HEADER, token.parse().unwrap());
            Ticket::redeem(&headers, &key.public_key(), at(second)).map(|it| it.leave).map_err(|it| it.1.message)
        };
        assert_eq!(redeem(&ticket, &key, 59), Ok(leave()));
        assert_eq!(redeem(&ticket, &key, 60).unwrap_err(), "the ticket has expired");
        assert_eq!(redeem(&ticket, &other, 0).unwrap_err(), "the ticket was not issued here");
        assert_eq!(redeem("", &key, 0).unwrap_err(), "the ticket was not issued here");
    }
}
