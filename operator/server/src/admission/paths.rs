//! How the webhooks know that it is the API server that calls.
//!
//! A review names its user, and any pod can reach the Service, while the API server shows no credentials unless a
//! cluster's administrator arranges it. So each webhook lies at a secret path, which is written into its configuration.
//!
//! A call that fails shows its URL to the user, and calls fail when a replica goes. So each replica that starts begins
//! a new era of paths. They derive from the installation's key, so the others accept them without being told.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering::Relaxed},
};

use jiff::Timestamp;
use remit_api::{
    Digest,
    signing::{Signable, SigningKey},
};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::secrets::is_same;

/// How long after an era has begun an API server may still use the one before.
const GRACE_MILLISECONDS: i64 = 60_000;

/// The chart names each `RESOURCE.remit.dev`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Webhook {
    Workflows,
    AgentRoles,
    WorkflowRuns,
    Decisions,
    AccessRequests,
}

/// An era is named by the millisecond in which it began.
#[derive(Clone)]
pub struct Paths {
    key: Arc<SigningKey>,
    own_era: i64,
    latest_era: Arc<AtomicI64>,
}

#[derive(Serialize, Deserialize)]
struct Seed(String, i64);

impl Signable for Seed {
    const TYPE: &'static str = "application/vnd.remit.webhook-path.v1+json";
}

impl Paths {
    pub fn new(key: Arc<SigningKey>, now: Timestamp) -> Self {
        let own_era = now.as_millisecond();
        Self { key, own_era, latest_era: Arc::new(own_era.into()) }
    }

    /// The path for the webhook that has this name in its configuration. It is the `current` one, unless that is older.
    pub fn of_webhook(&self, name: &str, current: Option<&str>) -> Option<String> {
        let resource = name.strip_suffix(".remit.dev")?;
        let webhook = resource.parse().ok()?;
        if let Some(era) = current.and_then(|path| self.era_of(webhook, path.rsplit('/').next()?)) {
            self.latest_era.fetch_max(era, Relaxed);
        }
        Some(format!("/{resource}/{}", self.secret(webhook, self.latest_era.load(Relaxed))))
    }

    pub fn open(&self, resource: &str, secret: &str) -> Option<Webhook> {
        self.open_at(resource, secret, Timestamp::now())
    }

    fn open_at(&self, resource: &str, secret: &str, now: Timestamp) -> Option<Webhook> {
        let (webhook, latest) = (resource.parse().ok()?, self.latest_era.load(Relaxed));
        let earliest = if now.as_millisecond() - latest < GRACE_MILLISECONDS { self.own_era } else { latest };
        (self.era_of(webhook, secret)? >= earliest).then_some(webhook)
    }

    fn era_of(&self, webhook: Webhook, secret: &str) -> Option<i64> {
        let era = secret.split_once('-')?.0.parse().ok()?;
        is_same(secret, &self.secret(webhook, era)).then_some(era)
    }

    /// Ed25519 gives the same signature each time.
    fn secret(&self, webhook: Webhook, era: i64) -> String {
        let signature = self.key.sign_detached(&Seed(<&str>::from(webhook).to_owned(), era));
        format!("{era}-{:.32}", Digest::of(signature.as_bytes()).hex())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: &str = "decisions.remit.dev";

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn opens(paths: &Paths, path: &str, second: i64) -> bool {
        paths.open_at("decisions", path.strip_prefix("/decisions/").unwrap(), at(second)) == Some(Webhook::Decisions)
    }

    #[test]
    fn a_secret_opens_one_webhook_of_one_installation() {
        let [paths, other] = [(); 2].map(|()| Paths::new(SigningKey::generate().unwrap().into(), at(1)));
        let path = paths.of_webhook(NAME, None).unwrap();
        assert!(opens(&paths, &path, 1) && !opens(&other, &path, 1));
        assert!(!opens(&paths, &path.replace("/1000-", "/2000-"), 1));
        assert_eq!(paths.open("accessrequests", path.strip_prefix("/decisions/").unwrap()), None);
    }

    #[test]
    fn replicas_agree_on_the_latest_path_and_drop_the_one_before() {
        let key = Arc::new(SigningKey::generate().unwrap());
        let [older, newer] = [1, 100].map(|second| Paths::new(key.clone(), at(second)));
        let first = older.of_webhook(NAME, None).unwrap();
        let second = newer.of_webhook(NAME, Some(&first)).unwrap();
        assert!(opens(&older, &second, 100) && opens(&newer, &second, 100) && !opens(&newer, &first, 100));

        assert_eq!(older.of_webhook(NAME, Some(&second)), Some(second));
        assert!(opens(&older, &first, 159) && !opens(&older, &first, 160));
    }
}
