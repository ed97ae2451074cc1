//! Decisions: stamped with their author at admission, and counted only if that stamp verifies.

use remit_api::{DecisionSpec, Identity, Stamp, signing::Signable};
use remit_engine::{Event, Refusal};
use serde::{Deserialize, Serialize};

use crate::{Driver, Host, RunKey, task::Request};

/// What a stamp's signature covers: the whole Decision, and where it was made.
#[derive(Serialize, Deserialize)]
struct Stamped {
    namespace: String,
    decision: DecisionSpec,
}

impl Signable for Stamped {
    const TYPE: &'static str = "application/vnd.remit.decision.v1+json";
}

impl Stamped {
    fn new(namespace: &str, decision: &DecisionSpec, stamp: &Stamp) -> Self {
        let stamp = Some(Stamp { signature: None, ..stamp.clone() });
        Self { namespace: namespace.to_owned(), decision: DecisionSpec { stamp, ..decision.clone() } }
    }
}

impl<H: Host> Driver<H> {
    /// Checks that `author` may make this Decision now, and gives the stamp to write into it.
    pub async fn stamp(
        &self,
        namespace: &str,
        decision: &DecisionSpec,
        author: Identity,
        sign: bool,
    ) -> Result<Stamp, Refusal> {
        let key = RunKey { namespace: namespace.to_owned(), name: decision.run.clone() };
        let stamp =
            self.ask(key, |reply| Request::Stamp { decision: Box::new(decision.clone()), author, reply }).await?;
        let signature = sign.then(|| self.0.key.sign_detached(&Stamped::new(namespace, decision, &stamp)));
        Ok(Stamp { signature, ..stamp })
    }

    /// Verifies the stamp, checks again, and returns once the Decision is committed. An `id` counts only once.
    pub async fn decide(&self, namespace: &str, id: &str, decision: &DecisionSpec) -> Result<(), Refusal> {
        let unsigned =
            || Refusal::Forbidden("spec.stamp: this installation's admission did not sign the Decision".to_owned());
        let stamp = decision.stamp.as_ref().ok_or_else(unsigned)?;
        let signature = stamp.signature.as_ref().ok_or_else(unsigned)?;
        self.0
            .key
            .public_key()
            .verify_detached(&Stamped::new(namespace, decision, stamp), signature)
            .map_err(|_| unsigned())?;

        let key = RunKey { namespace: namespace.to_owned(), name: decision.run.clone() };
        let event = Some(Event::Decided(id.to_owned(), Box::new(decision.clone())));
        self.ask(key, |reply| Request::Tell { uid: stamp.run_uid.clone(), event, reply }).await
    }
}
