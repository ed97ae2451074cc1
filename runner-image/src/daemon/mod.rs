//! A paired machine: it dials the gateway, and runs those attempts that its owner's policy allows.

mod claims;
mod doctor;
mod hold;
mod link;
mod outbox;
mod pairing;
mod places;
mod policy;
mod served;
mod state;
mod survey;
mod trust;
mod yaml;

use std::{
    env,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, Result};
use remit_api::{protocol::machine::Binding, signing::PublicKey};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub use self::{
    doctor::{Finding, Health, examine_machine},
    link::Revoked,
    pairing::Invitation,
    policy::policy_schema,
    served::Served,
};
use self::{outbox::Outbox, pairing::Pairing, state::State};

/// This machine's Runner.
pub struct Runner {
    state: State,
    /// See [`crate::Attempt::program`]. At first, the program that is running.
    pub program: PathBuf,
    /// At first, nothing.
    pub served: Served,
}

/// How far the daemon has been told to go.
#[derive(Clone, Default)]
struct Orders {
    /// Take nothing new, and end when all is handed in.
    leave: CancellationToken,
    /// Cut the work short too.
    stop: CancellationToken,
}

impl Runner {
    /// The Runner whose state is under `home`. Nothing is created.
    pub fn new(home: &Path) -> Result<Self> {
        let program = env::current_exe().context("cannot find the remit program")?;
        Ok(Self { state: State::at(home)?, program, served: Served::default() })
    }

    /// Where its owner says what it may do.
    pub fn policy_file(&self) -> PathBuf {
        self.state.policy()
    }

    /// Pairs, in place of any earlier pairing, and writes a policy if there is none.
    pub async fn join(&self, invitation: &Invitation) -> Result<Binding> {
        self.state.create()?;
        let _lock = self.state.lock_daemon().await?;
        policy::write_first(&self.state)?;
        let pairing = Pairing::join(&self.state, invitation).await?;
        Outbox::all(&self.state)?.iter().for_each(Outbox::discard);
        Ok(pairing.binding)
    }

    /// Takes work until a signal or [`Revoked`]. SIGTERM lets the work end first; SIGINT or a second one does not.
    pub async fn run(&self) -> Result<()> {
        hide_memory().context("cannot hide the Runner's memory from its workers")?;
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let orders = Orders::default();
        let mut serving = Box::pin(claims::serve(self, orders.clone()));
        loop {
            let at_once = tokio::select! {
                outcome = &mut serving => return outcome,
                _ = terminate.recv() => orders.leave.is_cancelled(),
                _ = interrupt.recv() => true,
            };
            orders.leave.cancel();
            if at_once {
                orders.stop.cancel();
            }
            tracing::info!("{}", if at_once { "stopping" } else { "draining; a second signal stops the work" });
        }
    }

    /// While it drains, it finishes what it holds and takes nothing new. That outlasts a restart.
    pub fn set_draining(&self, draining: bool) -> Result<()> {
        Pairing::read(&self.state)?;
        if draining {
            state::write(&self.state.draining(), std::io::empty())
        } else {
            state::remove(&self.state.draining())
        }
    }

    /// How many attempts are running, or have a result that the gateway has not acknowledged.
    pub fn held(&self) -> Result<usize> {
        Ok(Outbox::all(&self.state)?.iter().filter(|outbox| outbox.is_claimed()).count())
    }

    /// Replaces the machine's key, and gives the new one. A daemon may be running.
    pub async fn rotate(&self) -> Result<PublicKey> {
        let link = Pairing::read(&self.state)?.link()?;
        link.greet().await?;
        Pairing::rotate(&self.state, &link, |_| true).await
    }

    /// Checks all that it needs in order to take work.
    pub async fn examine(&self) -> Vec<Finding> {
        doctor::examine(self).await
    }
}

/// Workers have the Runner's user, and could otherwise read its keys and its environment through `/proc`.
fn hide_memory() -> rustix::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(())
}
