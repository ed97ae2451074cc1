//! Holds one attempt, from its claim until the gateway has its result or says that it is over.

use std::{convert::Infallible, future::pending, path::PathBuf, sync::Arc, time::Duration};

use anyhow::Result;
use remit_api::{
    Failure, FailureClass, Machine,
    protocol::{
        Assignment, Executor, HEARTBEAT, LEASE, Spend, Work,
        machine::{Binding, MACHINE_PREFIX},
    },
    receipt::Receipt,
    signing::SigningKey,
};
use remit_engine::{
    Repository,
    placement::{check_grants, narrow, serves},
};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    Orders,
    link::Link,
    outbox::{Outbox, Spool},
    places::Place,
    policy::Policy,
    state::State,
};
use crate::{
    Attempt, Gateway as _, GatewayError, RemoteGateway, artifacts::Kept, attempt::blank_receipt, job::stopped,
    policy::shim::Spares, premises::Premises, workspace::is_repository,
};

/// How long work goes on unheard. That is longer than a lease, since an operator that restarts renews them all.
const MAX_SILENCE: Duration = Duration::from_mins(15);
/// How long a daemon that must stop still tries to hand in a result.
const GRACE: Duration = Duration::from_secs(5);
/// A result that the gateway has committed by then needs no sync here.
const SYNC_AFTER: Duration = Duration::from_millis(100);

/// What all of a daemon's attempts share.
#[derive(Clone)]
pub struct Holder {
    pub state: State,
    pub link: Link,
    pub binding: Binding,
    pub program: PathBuf,
    pub orders: Orders,
    pub spares: Spares,
}

/// Why heartbeats have ended.
enum Loss {
    Gone,
    Silence,
}

impl Holder {
    /// From here on the attempt has a receipt, so a restart reports it and never runs it again.
    pub fn accept(&self, outbox: &Outbox, assignment: &Assignment) -> Result<()> {
        let executor = Executor { name: self.executor_name(), key: outbox.key()?.public_key() };
        let failure = Failure::new(FailureClass::Environment, "the Runner ended before the work did");
        // Nobody would know what it had used by then.
        let receipt = Receipt { spend: Spend::default(), ..blank_receipt(assignment, executor) };
        outbox.put_claim(Receipt { failure: Some(failure), ..receipt })
    }

    pub async fn run(
        self,
        outbox: Outbox,
        assignment: Assignment,
        policy: Arc<Policy>,
        machine: Machine,
        place: Place,
    ) -> Result<()> {
        let key = outbox.key()?;
        let remote = self.link.endpoint.clone().bound(assignment.attempt.clone(), key.clone());
        let spool = Spool { outbox, remote, logged: Notify::new() };
        let outbox = &spool.outbox;
        let unstarted = match self.admit(outbox, assignment, key, &policy, &machine) {
            Ok((attempt, premises)) => self.work(&spool, attempt, premises, place, machine.capacity).await?,
            Err(failure) => {
                tracing::warn!("refused: {}", failure.message);
                drop(place);
                Some(failure)
            }
        };
        if let Some(failure) = unstarted {
            outbox.put_receipt(Receipt { failure: Some(failure), spend: Spend::NOTHING, ..outbox.receipt()?.1 })?;
        }
        self.hand_in(spool.outbox).await
    }

    /// Sends what is in the outbox. It stays there only if the daemon ends first.
    pub async fn hand_in(self, outbox: Outbox) -> Result<()> {
        let cleared = outbox.clone();
        let clearing = tokio::task::spawn_blocking(move || cleared.remove_work_folder());
        let remote = self.link.endpoint.clone().bound(outbox.receipt()?.1.attempt, outbox.key()?);
        remote.note_start();
        let sent = tokio::select! {
            biased;
            sent = self.insist(&outbox, &remote) => Some(sent),
            never = sync_soon(outbox.clone()) => match never {},
            () = async { self.orders.stop.cancelled().await; sleep(GRACE).await } => None,
            loss = self.beat_while_staying(&remote) => matches!(loss, Loss::Gone).then_some(Err(GatewayError::Gone)),
        };
        clearing.await?;
        match &sent {
            Some(Ok(())) => tracing::info!("the result is committed"),
            Some(Err(error)) => tracing::info!("nothing more is sent: {error}"),
            None => tracing::info!("the result is kept for the next start"),
        }
        if sent.is_some() {
            tokio::task::spawn_blocking(move || outbox.discard()).await?;
        }
        Ok(())
    }

    /// Holds the assignment against the policy, whatever the gateway has found.
    fn admit(
        &self,
        outbox: &Outbox,
        mut assignment: Assignment,
        key: Arc<SigningKey>,
        policy: &Policy,
        machine: &Machine,
    ) -> Result<(Attempt, Premises), Failure> {
        let refused = |cause| Failure::new(FailureClass::Permission, format!("the machine owner's policy {cause}"));
        check_grants(machine, &assignment).map_err(refused)?;
        narrow(machine, &mut assignment);
        let mut code = Vec::new();
        if let Work::Command(work) = &mut assignment.work
            && serves(&machine.grants, work)
        {
            work.command.clone_from(&policy.served.command);
            code.clone_from(&policy.served.readable);
        }

        let missing = |name: &str, kind| Failure::new(FailureClass::Retrieval, format!("the folder {name} is {kind}"));
        let mapped = |name: &String| {
            policy.folders.get(name).filter(|path| path.is_dir()).ok_or_else(|| missing(name, "not on the machine"))
        };
        if let Some(checkout) = &mut assignment.checkout
            && Repository::parse(&checkout.repository) == Ok(Repository::Path)
        {
            let path = mapped(&checkout.repository)?;
            // Otherwise git would take a repository around it, which is more than was mapped.
            if !is_repository(path) {
                return Err(missing(&checkout.repository, "not the top of a git repository"));
            }
            checkout.repository = path.to_string_lossy().into_owned();
        }
        let names = assignment.placement.runner.iter().flat_map(|selector| &selector.folders);
        let folders = names.map(|name| Ok((Premises::variable(name), mapped(name)?.clone())));
        let confines = machine.isolation.is_some() && assignment.policy.confined;
        let premises = Premises {
            folders: folders.collect::<Result<_, Failure>>()?,
            private: policy.secret_files().chain([self.state.folder().to_owned()]).collect(),
            code,
            kept: Some(Kept(self.state.kept_for(&self.binding))),
            server_hosts: confines.then(|| machine.grants.hosts.clone()),
            spares: self.spares.clone(),
        };

        let mut env = Attempt::inherited_env();
        env.extend(premises.folders.iter().map(|(variable, path)| (variable.into(), path.into())));
        let secrets =
            assignment.secrets().into_iter().filter_map(|it| Some((it.clone(), policy.secret(it)?))).collect();
        let folder =
            outbox.make_work_folder().map_err(|it| Failure::new(FailureClass::Environment, format!("{it:#}")))?;
        let (executor_name, program) = (self.executor_name(), self.program.clone());
        Ok((Attempt { assignment, executor_name, key, secrets, env, folder, program, cluster: None }, premises))
    }

    /// Gives a failure if the work never began. Otherwise the work has left its own receipt.
    async fn work(
        &self,
        spool: &Spool,
        attempt: Attempt,
        premises: Premises,
        mut place: Place,
        capacity: u32,
    ) -> Result<Option<Failure>> {
        let stop = self.orders.stop.child_token();
        let watch = async {
            match beat(&spool.remote, MAX_SILENCE).await {
                Loss::Gone => tracing::info!("the attempt is over, so its work stops"),
                Loss::Silence => tracing::warn!("the gateway has stayed out of reach, so the work stops"),
            }
            stop.cancel();
        };
        let ship = async {
            while spool.outbox.send_log(&spool.remote).await.is_ok() {
                spool.logged.notified().await;
            }
        };
        let work = async {
            if stop.run_until_cancelled(place.take(capacity.max(1))).await.is_none() {
                return Ok(Some(stopped()));
            }
            Box::pin(attempt.run_on(premises, spool, stop.clone())).await.map(|()| None)
        };
        tokio::select! {
            done = work => Ok(done?),
            never = async { tokio::join!(watch, ship); pending().await } => never,
        }
    }

    /// An outage is waited out below, so an error here is a refusal.
    async fn insist(&self, outbox: &Outbox, remote: &RemoteGateway) -> Result<(), GatewayError> {
        let mut sent = outbox.send(remote).await;
        if matches!(sent, Err(GatewayError::Failed(_))) {
            // The clock may have been set.
            self.link.greet().await.ok();
            sent = outbox.send(remote).await;
        }
        let Err(GatewayError::Failed(cause)) = &sent else { return sent };
        let failure = Some(Failure::new(FailureClass::Environment, format!("cannot hand in the result: {cause}")));
        let emptied = |(_, receipt)| Receipt { failure, verdict: None, change: None, artifacts: Vec::new(), ..receipt };
        if outbox.receipt().map(emptied).and_then(|it| outbox.put_receipt(it)).is_err() {
            return sent;
        }
        outbox.send(remote).await
    }

    async fn beat_while_staying(&self, remote: &RemoteGateway) -> Loss {
        loop {
            match beat(remote, LEASE.into()).await {
                Loss::Silence if !self.orders.leave.is_cancelled() => {}
                loss => return loss,
            }
        }
    }

    pub fn executor_name(&self) -> String {
        format!("{MACHINE_PREFIX}{}", self.binding.name)
    }
}

async fn sync_soon(outbox: Outbox) -> Infallible {
    sleep(SYNC_AFTER).await;
    tokio::task::spawn_blocking(move || outbox.sync_receipt()).await.ok();
    pending().await
}

/// Renews the lease, until the attempt is over or no heartbeat has got through for `patience`.
async fn beat(remote: &RemoteGateway, patience: Duration) -> Loss {
    let renew = || async {
        loop {
            match remote.heartbeat().await {
                Err(GatewayError::Failed(_)) => sleep(HEARTBEAT.into()).await,
                answer => return answer,
            }
        }
    };
    loop {
        sleep(HEARTBEAT.into()).await;
        match timeout(patience, renew()).await {
            Ok(Ok(())) => {}
            Ok(Err(_)) => return Loss::Gone,
            Err(_) => return Loss::Silence,
        }
    }
}
