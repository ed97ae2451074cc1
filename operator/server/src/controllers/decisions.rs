//! Hands each Decision to the driver, and records whether it counted.

use std::sync::Arc;

use jiff::Timestamp;
use kube::{
    ResourceExt as _,
    runtime::{Controller, controller::Action, watcher},
};
use remit_api::{Decision, DecisionSpec, DecisionStatus};
use remit_driver::Refusal;

use super::{Context, Retry, conditions::Standing, log_failures, retry, settings};
use crate::cluster::Stored;

pub async fn control(context: Arc<Context>) {
    let controller = Controller::new(context.clients.everywhere(), watcher::Config::default());
    log_failures(controller.with_config(settings()).run(reconcile, retry, context)).await;
}

async fn reconcile(decision: Arc<Stored<Decision>>, context: Arc<Context>) -> Result<Action, Retry> {
    // It is answered once: one that was refused must not come to count later.
    if decision.status.get("conditions").is_none() {
        let conditions = apply(&decision, &context).await?.conditions(&decision, Timestamp::now());
        let status = DecisionStatus { observed_generation: decision.metadata.generation, conditions };
        context.publish(&decision, &status).await?;
    }
    Ok(Action::await_change())
}

async fn apply(decision: &Stored<Decision>, context: &Context) -> Result<Standing, Retry> {
    let spec: DecisionSpec = match decision.spec() {
        Ok(spec) => spec,
        Err(error) => return Ok(Standing::Stalled("Invalid", error.to_string())),
    };
    let (namespace, id) = (decision.namespace().unwrap_or_default(), decision.uid().unwrap_or_default());
    match context.driver.decide(&namespace, &id, &spec).await {
        Ok(()) => Ok(Standing::Ready("Applied", "The Decision counted".to_owned())),
        Err(Refusal::Gone(cause)) => Ok(Standing::Stalled("NotWaiting", cause)),
        Err(Refusal::Forbidden(cause)) => Ok(Standing::Stalled("Forbidden", cause)),
        Err(Refusal::Invalid(cause)) => Ok(Standing::Stalled("Invalid", cause)),
        Err(Refusal::Unavailable(cause)) => Err(Retry(cause)),
    }
}
