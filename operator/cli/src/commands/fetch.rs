//! Brings a commit that a run has made, and not pushed, into the repository at hand.

use std::{ffi::OsStr, process::Command};

use anyhow::{Context, Result, ensure};
use remit_api::{Artifact, NodePath, NodeStatus, protocol::BUNDLE};

use crate::{Exit, site::SiteArgs, ui};

#[derive(clap::Args)]
pub struct Fetch {
    /// The run
    run: String,
    /// The node that made the commit, or a gate that shows it [default: the gate that waits, or else the latest]
    node: Option<NodePath>,
    #[command(flatten)]
    site: SiteArgs,
}

impl Fetch {
    pub async fn execute(self) -> Result<Exit> {
        let (site, run) = self.site.find(&self.run).await?;
        let nodes = site.nodes(&run).await?;
        let named = nodes.iter().filter(|node| self.node.as_ref().is_none_or(|path| node.name == *path));
        let latest = named.filter_map(commit_of).max_by_key(|(node, ..)| (node.waiting.is_some(), node.finished_at));
        let (node, commit, bundle) = latest.with_context(|| match &self.node {
            Some(path) => format!("the run has no node {path} with a commit of the run's own"),
            None => "the run has made no commit".to_owned(),
        })?;

        let mut file = tempfile::NamedTempFile::new()?;
        site.download(&run, bundle, &mut file).await?;
        git(&["bundle".as_ref(), "unbundle".as_ref(), file.path().as_os_str()])
            .context("cannot fetch the commit; run this in a clone that has the commit which the run started from")?;
        let reference = format!("refs/remit/{}", self.run);
        git(&["update-ref", "--", &reference, commit].map(OsStr::new))?;
        ui::note(format_args!("Fetched the commit of {}. To see it:\n  git diff HEAD...{reference}", node.name));
        ui::print(commit)?;
        Ok(Exit::Success)
    }
}

fn commit_of(node: &NodeStatus) -> Option<(&NodeStatus, &str, &Artifact)> {
    Some((node, node.commit.as_deref()?, node.artifacts.iter().find(|artifact| artifact.name == BUNDLE)?))
}

fn git(arguments: &[&OsStr]) -> Result<()> {
    let output = Command::new("git").args(arguments).output().context("cannot start git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(())
}
