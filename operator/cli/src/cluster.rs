//! Finding the user's cluster.

use std::{ffi::OsString, ops::Deref, path::PathBuf};

use anyhow::{Context, Result, anyhow};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};
use remit_client::cluster::{self, refusal};

use crate::ui;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterArgs {
    /// The namespace [default: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long)]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl ClusterArgs {
    pub fn any_given(&self) -> bool {
        self.namespace.is_some() || self.context.is_some() || self.kubeconfig.is_some()
    }

    /// The same flags, as arguments for another process.
    pub fn words(&self) -> Vec<String> {
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let flags = [("namespace", &self.namespace), ("context", &self.context), ("kubeconfig", &kubeconfig)];
        flags.iter().filter_map(|(flag, value)| Some(format!("--{flag}={}", value.as_ref()?))).collect()
    }

    pub async fn connect(&self) -> Result<Cluster> {
        let config =
            self.config().await.context("no cluster is configured (for this machine, there are `run` and --local)")?;
        let namespace = self.namespace.clone().unwrap_or_else(|| config.default_namespace.clone());
        crate::manifest::check_name(&namespace).map_err(|cause| anyhow!("--namespace: {cause}"))?;
        let kubeconfig = self.kubeconfig.as_ref().map(|path| path.display().to_string());
        let flags =
            [("-n", Some(&namespace)), ("--context", self.context.as_ref()), ("--kubeconfig", kubeconfig.as_ref())]
                .iter()
                .filter_map(|(flag, value)| Some(format!("{flag} {}", ui::shell_word((*value)?))))
                .collect::<Vec<_>>()
                .join(" ");
        let client = Client::try_from(config).map_err(refusal)?;
        Ok(Cluster { namespace: cluster::Cluster::new(client, namespace), flags })
    }

    async fn config(&self) -> Result<Config> {
        let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
        // kube's errors repeat their sources, so only their own text is kept.
        let config = match (&self.kubeconfig, &self.context) {
            (None, None) => return Config::infer().await.map_err(|error| anyhow!("{error}")),
            (None, Some(_)) => Config::from_kubeconfig(&options).await,
            (Some(path), _) => {
                async { Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &options).await }.await
            }
        };
        config.map_err(|error| anyhow!("{error}"))
    }
}

/// Turns `remit -n web get` into `remit get -n web`. As global flags, commands with no cluster would accept them too.
pub fn flags_last(mut words: Vec<OsString>) -> Vec<OsString> {
    const JOINED: [&str; 4] = ["-n", "--namespace=", "--context=", "--kubeconfig="];
    let mut command = 1;
    while let Some(word) = words.get(command).and_then(|word| word.to_str()) {
        command += match word {
            "-n" | "--namespace" | "--context" | "--kubeconfig" => 2,
            _ if JOINED.iter().any(|flag| word.starts_with(flag)) => 1,
            _ => break,
        };
    }
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    if command < end {
        words[1..end].rotate_left(command - 1);
    }
    words
}

/// One namespace of one cluster, and how the user named it.
pub struct Cluster {
    namespace: cluster::Cluster,
    flags: String,
}

impl Cluster {
    /// The flags that lead another command here.
    pub fn flags(&self) -> &str {
        &self.flags
    }
}

impl Deref for Cluster {
    type Target = cluster::Cluster;

    fn deref(&self) -> &Self::Target {
        &self.namespace
    }
}
