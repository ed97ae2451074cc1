//! How often each caller may ask. Only a proven caller is counted by name, so that nobody can spend another's turns.

use std::{
    collections::HashMap,
    sync::Mutex,
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use remit_api::{
    protocol::{AttemptRef, Proof, machine::Binding},
    signing::Signed,
};
use remit_driver::{Refusal, Session};

use super::{Gateway, Refused};
use crate::{cluster::Cluster, lock::lock};

/// Requests a second.
const ATTEMPT_RATE: u32 = 100;
const MACHINE_RATE: u32 = 5000;
const WARM_POD_RATE: u32 = 200;
const READER_RATE: u32 = 200;
const STRANGER_RATE: u32 = 500;
const PAIRING_RATE: u32 = 10;
const EVENT_RATE: u32 = 10;
/// The requests of this long may come at once.
const BURST: Duration = Duration::from_secs(10);

/// The unproven are counted by what they cost, so that a flood of one kind leaves the others their turns.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Caller {
    Attempt(AttemptRef),
    Machine(Binding),
    /// By its pool and its name.
    WarmPod(Binding, String),
    /// All who hold a ticket of this namespace.
    Readers(String),
    /// By namespace.
    Events(String),
    /// Each costs a signature.
    Greeters,
    Deliverers,
    /// Each of these costs a request to the API server.
    Pods,
    Pairers,
    FormerHolders,
}

#[derive(Default)]
pub struct Throttle(Mutex<Accounts>);

#[derive(Default)]
struct Accounts {
    /// The time by which a caller's requests so far would have come, had they kept to its rate.
    paid_until: HashMap<Caller, Instant>,
    /// How many there were when those that owe nothing were last forgotten.
    kept: usize,
}

impl Caller {
    fn rate(&self) -> (u32, &'static str) {
        match self {
            Self::Attempt(_) => (ATTEMPT_RATE, "from one attempt"),
            Self::Machine(_) => (MACHINE_RATE, "from one machine"),
            Self::WarmPod(..) => (WARM_POD_RATE, "from one of a pool's pods"),
            Self::Readers(_) => (READER_RATE, "to read one namespace's runs"),
            Self::Events(_) => (EVENT_RATE, "with events for one namespace"),
            Self::Deliverers => (STRANGER_RATE, "to deliver events"),
            Self::Greeters => (STRANGER_RATE, "for /hello"),
            Self::Pods => (STRANGER_RATE, "with pods' tokens"),
            Self::Pairers => (PAIRING_RATE, "to pair"),
            Self::FormerHolders => (STRANGER_RATE, "for attempts that nobody holds"),
        }
    }
}

impl Throttle {
    pub(super) fn admit(&self, caller: Caller) -> Result<(), Refused> {
        self.admit_at(caller, Instant::now())
    }

    fn admit_at(&self, caller: Caller, now: Instant) -> Result<(), Refused> {
        let (rate, whose) = caller.rate();
        let mut accounts = lock(&self.0);
        if accounts.paid_until.len() > 2 * accounts.kept {
            accounts.paid_until.retain(|_, until| *until > now);
            accounts.kept = accounts.paid_until.len();
        }
        let paid_until = accounts.paid_until.entry(caller).or_insert(now);
        if paid_until.duration_since(now) >= BURST {
            let cause = format!("too many requests {whose}: the limit is {rate} a second");
            return Err(Refused::new(StatusCode::TOO_MANY_REQUESTS, cause));
        }
        *paid_until = now.max(*paid_until) + Duration::from_secs(1) / rate;
        Ok(())
    }
}

impl Gateway {
    /// Counts a request with an attempt's `token`, which `proving` checks.
    pub(super) async fn throttled(
        &self,
        token: &str,
        proving: impl Future<Output = Result<Session<Cluster>, Refusal>>,
    ) -> Result<Session<Cluster>, Refused> {
        let claimed = Signed::from_token(token).and_then(|signed| signed.unverified::<Proof>());
        if claimed.is_ok_and(|proof| !self.driver.has_lease(&proof.attempt)) {
            self.throttle.admit(Caller::FormerHolders)?;
        }
        let session = proving.await?;
        self.throttle.admit(Caller::Attempt(session.attempt().clone())).map(|()| session)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine(uid: usize) -> Caller {
        Caller::Machine(Binding { namespace: "team".into(), name: "laptop".into(), uid: uid.to_string() })
    }

    #[test]
    fn each_caller_has_a_burst_and_then_a_steady_rate() {
        let (throttle, start) = (Throttle::default(), Instant::now());
        let admitted = |caller: Caller, second| {
            (0..100_000)
                .take_while(|_| throttle.admit_at(caller.clone(), start + Duration::from_secs(second)).is_ok())
                .count()
        };
        assert_eq!([0, 1, 500].map(|second| admitted(Caller::Pairers, second)), [100, 10, 100]);
        assert_eq!([Caller::Pods, Caller::Greeters].map(|caller| admitted(caller, 500)), [5000, 5000]);
        assert_eq!([admitted(machine(1), 500), admitted(machine(2), 500)], [50_000, 50_000]);
        assert_eq!(["a", "b"].map(|namespace| admitted(Caller::Readers(namespace.into()), 500)), [2000, 2000]);

        let Err(Refused(status, problem)) = throttle.admit_at(machine(1), start) else { panic!("admitted") };
        assert_eq!(status, 429);
        assert_eq!(problem.message, "too many requests from one machine: the limit is 5000 a second");
    }

    #[test]
    fn callers_that_have_gone_quiet_are_forgotten() {
        let (throttle, mut now) = (Throttle::default(), Instant::now());
        for uid in 0..1000 {
            now += Duration::from_millis(1);
            assert!(throttle.admit_at(machine(uid), now).is_ok());
        }
        assert!(throttle.0.lock().unwrap().paid_until.len() < 10);
    }
}
