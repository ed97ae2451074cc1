//! `remit-runner pod`: claims the pod's attempt, or waits for one of its pool's, and runs it.

mod init;
mod warm;

use std::{collections::BTreeMap, env, ffi::OsString, fs, path::PathBuf, sync::Arc};

use anyhow::{Context as _, Result};
use remit_api::{
    SecretKeyRef,
    protocol::{Assignment, POD_PREFIX, pod},
    signing::SigningKey,
};
use remit_runner::{Attempt, ClusterAccess, Endpoint, GatewayError, RemoteGateway};
use tokio_util::sync::CancellationToken;
use url::Url;

/// What the pod tells its runner.
#[derive(clap::Args)]
pub struct Settings {
    /// The gateway's base URL.
    #[arg(long, env = pod::GATEWAY_URL)]
    gateway_url: Url,
    /// The PEM certificates that the gateway's must chain to.
    #[arg(long, env = pod::GATEWAY_CA, hide_env_values = true)]
    gateway_ca: String,
    /// The pod-bound token.
    #[arg(long, env = pod::TOKEN_FILE)]
    token_file: PathBuf,
    /// A writable folder for the attempt's files.
    #[arg(long, env = pod::WORK_DIR)]
    work_dir: PathBuf,
    /// The pod's name.
    #[arg(long, env = pod::POD_NAME)]
    pod_name: String,
    /// The folder with the API server's `token` and `ca.crt`, for an attempt with cluster rules.
    #[arg(long, env = pod::CLUSTER_DIR)]
    cluster_dir: Option<PathBuf>,
    /// The pod is a pool's, and waits for an attempt.
    #[arg(long)]
    warm: bool,
    /// After each attempt, it cleans up and waits for another.
    #[arg(long, requires = "warm")]
    reuse: bool,
}

pub fn run(settings: Settings) -> Result<()> {
    let endpoint = Endpoint::new(settings.gateway_url.clone(), &settings.gateway_ca)?;
    let work = |stop| async move {
        if settings.warm {
            warm::serve(&settings, endpoint, stop).await
        } else {
            attempt(&settings, endpoint, stop).await
        }
    };
    match init::supervise(work) {
        // Also the answer to a result that was committed, and sent again because the reply was lost.
        Err(error) if error.downcast_ref() == Some(&GatewayError::Gone) => {
            tracing::info!("the attempt is over");
            Ok(())
        }
        outcome => outcome,
    }
}

async fn attempt(settings: &Settings, endpoint: Endpoint, stop: CancellationToken) -> Result<()> {
    let key = Arc::new(SigningKey::generate()?);
    let claim = endpoint.claim(&settings.token_file, key.clone());
    let claimed = stop.run_until_cancelled(claim).await.context("told to stop before the attempt was claimed")?;
    let (assignment, gateway) = claimed.context("cannot claim the attempt")?;
    settings.perform(assignment, key, &gateway, stop).await
}

impl Settings {
    async fn perform(
        &self,
        assignment: Assignment,
        key: Arc<SigningKey>,
        gateway: &RemoteGateway,
        stop: CancellationToken,
    ) -> Result<()> {
        let attempt = &assignment.attempt;
        tracing::info!(run = attempt.run.name, node = %attempt.node, attempt = attempt.number, "claimed");
        let folder = self.make_folder("attempt")?;
        let mut env = worker_environment();
        env.extend([("HOME".into(), self.make_folder("home")?.into())]);
        env.extend([("TMPDIR".into(), self.make_folder("tmp")?.into())]);

        let cluster = self.cluster_access(&attempt.run.namespace).context("cannot write the kubeconfig")?;
        let (executor_name, secrets) = (format!("{POD_PREFIX}{}", self.pod_name), secrets(&assignment));
        let attempt =
            Attempt { assignment, executor_name, key, secrets, env, folder, program: env::current_exe()?, cluster };
        Box::pin(attempt.run(gateway, stop)).await.context("cannot report the result")?;
        tracing::info!("the result is committed");
        Ok(())
    }

    fn make_folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.work_dir.join(name);
        fs::create_dir_all(&folder)
            .and_then(|()| folder.canonicalize())
            .with_context(|| format!("cannot make the folder {}", folder.display()))
    }

    fn cluster_access(&self, namespace: &str) -> Result<Option<ClusterAccess>> {
        let Some(credentials) = &self.cluster_dir else { return Ok(None) };
        let [host, port] = ["KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"].map(|it| env::var(it).context(it));
        let (host, port) = (host?, port?);
        // Some providers put a name there.
        let server =
            if host.contains(':') { format!("https://[{host}]:{port}") } else { format!("https://{host}:{port}") };
        let kubeconfig = self.make_folder("kube")?.join("config");
        Ok(Some(ClusterAccess::write(kubeconfig, server.parse()?, namespace, credentials)?))
    }
}

fn secrets(assignment: &Assignment) -> BTreeMap<SecretKeyRef, String> {
    let found = |secret: &SecretKeyRef| Some((secret.clone(), env::var(secret.variable()).ok()?));
    assignment.secrets().into_iter().filter_map(found).collect()
}

/// The image's own variables. All that the pod says to its runner, secrets included, starts with `REMIT_`.
fn worker_environment() -> Vec<(OsString, OsString)> {
    env::vars_os().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"REMIT_")).collect()
}
