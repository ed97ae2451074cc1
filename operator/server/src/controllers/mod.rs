//! The watches that turn changes in the cluster into calls on the driver, and into conditions.

mod bindings;
mod catalog;
mod conditions;
mod decisions;
mod definitions;
mod queue;
mod runs;

use std::{sync::Arc, time::Duration};

use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use remit_api::GatewayAddress;
use serde::Serialize;
use serde_json::json;
use tokio_util::sync::CancellationToken;

pub use self::bindings::binding_of;
use self::runs::Runs;
use crate::{
    Driver,
    broker::Broker,
    cluster::{Clients, Stored, cause},
    metrics::Metrics,
    notify::Notifier,
    retention::Retention,
    telemetry::count_runners,
    triggers::Triggers,
};

const CONCURRENCY: u16 = 8;
const RETRY_AFTER: Duration = Duration::from_secs(2);

struct Context {
    clients: Clients,
    driver: Driver,
    broker: Broker,
    gateway: GatewayAddress,
    runs: Runs,
    retention: Retention,
    notifier: Notifier,
    triggers: Triggers,
    dependents: definitions::Dependents,
}

/// The parts that learn of objects from these watches.
pub struct Followers {
    pub retention: Retention,
    pub notifier: Notifier,
    pub triggers: Triggers,
}

/// A failure that another try may not meet.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Retry(String);

impl From<kube::Error> for Retry {
    fn from(error: kube::Error) -> Self {
        Self(cause(&error))
    }
}

/// `reopened` is cancelled once the driver has opened each run that was live when the operator started.
pub async fn run(
    clients: Clients,
    driver: Driver,
    broker: Broker,
    gateway: GatewayAddress,
    reopened: CancellationToken,
    Followers { retention, notifier, triggers }: Followers,
    metrics: Metrics,
) {
    let runs = Runs::new(driver.clone(), metrics.runs);
    let context = Arc::new(Context {
        clients,
        driver,
        broker,
        gateway,
        runs,
        retention,
        notifier,
        triggers,
        dependents: definitions::Dependents::default(),
    });
    tokio::join!(
        runs::watch(context.clone(), reopened),
        count_runners(context.broker.clone(), metrics.runners),
        bindings::control(context.clone()),
        catalog::control(context.clone()),
        definitions::control(context.clone()),
        decisions::control(context.clone()),
        context.retention.run(),
    );
}

impl Context {
    /// Writes `status` unless it is there already. If the object has changed meanwhile, the watch brings it again.
    async fn publish<K>(&self, object: &Stored<K>, status: &impl Serialize) -> Result<(), Retry>
    where
        K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>,
    {
        let status = json!(status);
        if status == object.status {
            return Ok(());
        }
        self.clients.replace_status(object, &status).await?;
        Ok(())
    }
}
