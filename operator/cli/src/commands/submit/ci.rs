//! What `submit` does for a CI job, which may be repeated and has a commit to answer to.

use anyhow::{Result, anyhow, ensure};
use kube::ResourceExt;
use remit_api::{CommitStatus, Digest, ForgeKind, WorkflowRun};
use remit_client::runs;
use remit_engine::notices::check_commit_status;

use crate::{cluster::Cluster, commands::start, manifest::name_prefix};

/// The digest of the spec as it was submitted, before the API server or `cancel` could change it.
const REQUEST: &str = "remit.dev/request";

#[derive(clap::Args)]
#[command(next_help_heading = "Commit status")]
pub struct CommitArgs {
    /// Have the operator show the run on a commit, through this connection
    #[arg(long, value_name = "CONNECTION", value_parser = start::name, requires_all = ["forge", "repository", "commit"])]
    commit_status: Option<String>,
    /// The connection's API
    #[arg(long, value_enum, requires = "commit_status")]
    forge: Option<Forge>,
    /// The repository, such as acme/shop
    #[arg(long, value_name = "PATH", requires = "commit_status")]
    repository: Option<String>,
    /// The commit's full id
    #[arg(long, value_name = "ID", requires = "commit_status")]
    commit: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Forge {
    Github,
    Gitlab,
}

impl CommitArgs {
    pub fn status(self, fail_on: &[String]) -> Result<Option<CommitStatus>> {
        let (Some(connection), Some(forge), Some(repository), Some(commit)) =
            (self.commit_status, self.forge, self.repository, self.commit)
        else {
            return Ok(None);
        };
        let forge = match forge {
            Forge::Github => ForgeKind::GitHub,
            Forge::Gitlab => ForgeKind::GitLab,
        };
        let status = CommitStatus { connection, forge, repository, commit, fail_on: fail_on.to_vec() };
        check_commit_status(&status).map_err(|(field, cause)| anyhow!("--{field}: {cause}"))?;
        Ok(Some(status))
    }
}

/// The run that has this key, and whether it is new. The key makes its name, so of two jobs at once only one creates it.
pub async fn find_or_create(cluster: &Cluster, mut run: WorkflowRun, key: &str) -> Result<(WorkflowRun, bool)> {
    let digest = Digest::of_json(&(&run.spec.workflow_ref, &run.spec.role_ref, key));
    let name = format!("{}{:.16}", name_prefix(&format!("{:.46}", runs::subject(&run.spec))), digest.hex());
    let request = Digest::of_json(&run.spec).to_string();
    (run.metadata.name, run.metadata.generate_name) = (Some(name.clone()), None);
    run.annotations_mut().insert(REQUEST.to_owned(), request.clone());

    // Looking first also finds the record of a run that has been deleted.
    let earlier = match cluster.run(&name).await {
        Ok(earlier) => earlier,
        Err(_) => match cluster.create(&run).await {
            Ok(created) => return Ok((created, true)),
            Err(refusal) => cluster.run(&name).await.map_err(|_| refusal)?,
        },
    };
    ensure!(
        earlier.annotations().get(REQUEST) == Some(&request),
        "--key: the run {name} has this key, but was submitted with other input or flags"
    );
    Ok((earlier, false))
}
