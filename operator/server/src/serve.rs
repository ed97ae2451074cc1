//! Puts the parts together, and takes them down in order.

use std::{pin::pin, sync::Arc, time::Duration};

use anyhow::{Result, anyhow, bail};
use futures::FutureExt as _;
use jiff::Timestamp;
use remit_api::{Digest, GatewayAddress};
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Driver, admin,
    admission::{Admission, Paths},
    broker::Broker,
    cluster::{self, Clients, Cluster},
    config::{ADMISSION_PORT, Config, GATEWAY_PORT},
    connections::Connections,
    controllers::{self, Followers},
    crds,
    gateway::{Face, Gateway, Intake},
    identity::{self, Keeper},
    leader::{Election, Relay, Tenure},
    metrics::Metrics,
    notify::Notifier,
    pods::{Pods, Template},
    pools::Pools,
    ports::{Ports, signals},
    retention::Retention,
    telemetry::Telemetry,
    tenancy::Clerk,
    triggers::Triggers,
};

/// How long commits that are under way may take once the operator is told to stop, and then as long its answers.
const DRAIN: Duration = Duration::from_secs(5);
/// How long a replica that is told to stop still takes requests, while the Service learns to pass it by.
const LINGER: Duration = Duration::from_secs(3);

pub async fn serve(config: Config) -> Result<()> {
    let mut told_to_stop = pin!(signals()?);
    let metrics = Metrics::new()?;
    let telemetry = Telemetry::start(&config.telemetry, &metrics)?;
    let clients = Clients::connect().await?.serving(&config.namespaces);
    crds::check_installed(clients.calls.clone()).await?;
    let store = tokio::select! {
        store = config.store.open() => store?,
        () = &mut told_to_stop => return Ok(()),
    };
    let key = Arc::new(identity::signing_key(&clients, &config.namespace).await?);
    let paths = Paths::new(key.clone(), Timestamp::now());
    let keeper = Keeper::start(&clients, &config, paths.clone(), &metrics).await?;

    let tenure = Tenure::new(config.elected, metrics.registry.gauge("leader", "1 on the replica that leads.")?);
    let election = config.elected.then(|| Election::new(&clients, &config.namespace, &tenure)).transpose()?;
    let (reviewer, stopping) = (clients.calls.clone(), CancellationToken::new());
    let (clients, store) = (tenure.fence_api(clients), tenure.fence_store(store));
    let relay = Relay {
        tenure: tenure.clone(),
        stopping: stopping.clone(),
        host: config.host(),
        authorities: keeper.authorities(),
    };

    let (cluster, actions) = Cluster::new(clients.clone(), metrics.clone(), telemetry.clone());
    let cluster = Arc::new(cluster);
    let driver = Driver::new(cluster.clone(), store.clone(), key.clone(), config.driver_settings());
    let template = Template::new(&config, keeper.authorities());
    let pods = Pods::new(clients.clone(), driver.clone(), template.clone(), &metrics);
    let broker = Broker::new(driver.clone(), pods.clone(), config.sessions.clone(), config.tenants.clone());
    let clerk = Clerk::new(&clients, &config.namespace);
    let pools = Pools::new(clients.clone(), driver.clone(), broker.clone(), template);
    let face = Face::new(&config, key.clone(), keeper.authorities());
    let triggers = Triggers::new(clients.clone(), store.clone(), &metrics)?;
    let retention = Retention::new(clients.clone(), driver.records(), config.retention, &metrics)?;
    let notifier = Notifier::new(clients.clone(), store.clone(), config.notifications, &metrics)?;
    let followers = Followers { retention, notifier, triggers: triggers.clone() };
    let fingerprint = Digest::of(key.public_key().to_string().as_bytes());
    let address = GatewayAddress { url: config.gateway.url, fingerprint };
    let admission = Admission {
        client: reviewer,
        driver: driver.clone(),
        key: key.clone(),
        namespace: config.namespace,
        paths,
        metrics: metrics.clone(),
    };
    let intake = Intake::new(triggers.clone(), Connections::new(clients.clone()), key.public_key());
    let gateway = Gateway::new(cluster, driver.clone(), pods.clone(), pools.clone(), broker.clone(), store, face);

    let gateway = relay.before(gateway.routes(intake, &metrics), GATEWAY_PORT, "/");
    // A stamp names the evidence that a run shows now, which only its driver knows.
    let admission = relay.before(admission.routes(), ADMISSION_PORT, "/decisions/");
    let (trusted, is_stopping) = (keeper.trusted(), stopping.clone());
    let probes = admin::routes(metrics.clone(), move || *trusted.borrow() && !is_stopping.is_cancelled());
    let mut ports = Ports::open(gateway, admission, probes, &keeper.tls())?;

    // Every replica has these, to the end.
    let (mut upkeep, retired) = (JoinSet::new(), CancellationToken::new());
    upkeep.spawn(keeper.run().map(|()| anyhow!("the keeper of the certificate stopped")));
    if let Some(election) = election {
        upkeep.spawn(election.run(retired.clone()));
    }

    let (mut loops, reopened) = (JoinSet::new(), CancellationToken::new());
    let control = controllers::run(
        clients.clone(),
        driver.clone(),
        broker.clone(),
        address,
        reopened.clone(),
        followers,
        metrics,
    );
    for work in [
        pods.run().boxed(),
        pools.run().boxed(),
        broker.clone().run().boxed(),
        broker.clone().keep_ledger(clerk).boxed(),
        control.boxed(),
        triggers.clone().run().boxed(),
        cluster::act(actions, reopened, clients, driver.clone(), broker, triggers).boxed(),
    ] {
        loops.spawn(tenure.clone().once_won(work));
    }
    tracing::info!(version = env!("CARGO_PKG_VERSION"), key = %key.public_key(), "started");

    tokio::select! {
        () = told_to_stop => {}
        Some(cause) = upkeep.join_next() => return Err(cause?),
        ended = ports.ended() => bail!("a server stopped: {ended:?}"),
        ended = loops.join_next() => bail!("a controller stopped: {ended:?}"),
    }
    tracing::info!("stopping");
    stopping.cancel();
    loops.shutdown().await;
    timeout(DRAIN, driver.shutdown()).await.ok();
    retired.cancel();
    if config.elected {
        sleep(LINGER).await;
    }
    ports.close(DRAIN).await;
    telemetry.flush().await;
    Ok(())
}
