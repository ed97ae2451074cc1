//! How the webhooks know that it is the API server that calls.
//!
//! A review names its user, and any pod can reach the Service, while the API server shows no credentials unless a
//! cluster's administrator arranges it. So each webhook lies at a secret path, which the operator makes up when it
//! starts and writes into the webhook's configuration.

use remit_api::Digest;
use strum::{EnumString, IntoStaticStr};
use uuid::Uuid;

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

#[derive(Clone)]
pub struct Paths {
    seed: Uuid,
}

impl Paths {
    pub fn generate() -> Self {
        Self { seed: Uuid::new_v4() }
    }

    /// The path for the webhook that has this name in its configuration.
    pub fn of_webhook(&self, name: &str) -> Option<String> {
        let resource = name.strip_suffix(".remit.dev")?;
        Some(format!("/{resource}/{}", self.secret(resource.parse().ok()?)))
    }

    pub fn open(&self, resource: &str, secret: &str) -> Option<Webhook> {
        // Digests are compared, so that the time it takes tells nothing.
        resource.parse().ok().filter(|&it| Digest::of(self.secret(it).as_bytes()) == Digest::of(secret.as_bytes()))
    }

    /// Each has its own, since a call that fails shows its URL to the user.
    fn secret(&self, webhook: Webhook) -> String {
        format!("{:.32}", Digest::of_json(&(self.seed.as_bytes(), <&str>::from(webhook))).hex())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_opens_one_webhook_of_one_process() {
        let paths = Paths::generate();
        let path = paths.of_webhook("decisions.remit.dev").unwrap();
        let secret = path.strip_prefix("/decisions/").unwrap();
        assert_eq!(paths.open("decisions", secret), Some(Webhook::Decisions));
        assert_eq!(paths.open("accessrequests", secret), None);
        assert_eq!(Paths::generate().open("decisions", secret), None);
    }
}
