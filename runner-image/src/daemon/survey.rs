//! Finds out what the machine has.

use std::{env, io, process::Stdio, time::Duration};

use anyhow::{Context as _, Result, ensure};
use futures::future::join_all;
use remit_api::{Capability, FoundAgent, Isolation, Machine, WorkerKind, clip};
use tokio::{process::Command, time::timeout};

use super::policy::Policy;
use crate::{Attempt, policy::shim, workers::agent::programs};

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_VERSION_BYTES: usize = 80;

pub struct Survey {
    pub isolation: Option<Isolation>,
    pub agents: Vec<FoundAgent>,
    /// Agents that are there, and do not run.
    pub broken: Vec<(WorkerKind, anyhow::Error)>,
}

impl Survey {
    pub async fn take() -> Self {
        let isolation = shim::try_limits().is_ok().then_some(Isolation::Landlock);
        let mut survey = Self { isolation, agents: Vec::new(), broken: Vec::new() };
        let versions = programs().map(|(kind, program)| async move { (kind, version_of(program).await) });
        for (kind, version) in join_all(versions).await {
            match version {
                Ok(version) => survey.agents.extend(version.map(|version| FoundAgent { kind, version })),
                Err(error) => survey.broken.push((kind, error)),
            }
        }
        survey
    }

    pub fn machine(&self, policy: &Policy, draining: bool) -> Machine {
        let grants = policy.grants();
        let mut capabilities = vec![Capability::ReadSources, Capability::WriteFiles, Capability::Network];
        // Search is the provider's, so any worker with a model may have it. A browser comes only with an MCP server.
        capabilities.extend(grants.workers.iter().any(|it| *it != WorkerKind::Command).then_some(Capability::Search));
        Machine {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            platform: format!("{}-{}", env::consts::OS, env::consts::ARCH),
            capacity: policy.capacity(),
            draining,
            isolation: self.isolation,
            agents: self.agents.clone(),
            capabilities,
            grants,
        }
    }
}

/// `None` if there is no such program.
pub async fn version_of(program: &str) -> Result<Option<String>> {
    let mut command = Command::new(program);
    command.arg("--version").env_clear().envs(Attempt::inherited_env()).stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(PATIENCE, command.output()).await;
    let output = match output.ok().with_context(|| format!("`{program} --version` does not end"))? {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other.with_context(|| format!("cannot start {program}"))?,
    };
    ensure!(output.status.success(), "`{program} --version` ended with {}", output.status);
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(Some(clip(text.trim().lines().next().unwrap_or_default(), MAX_VERSION_BYTES)))
}
