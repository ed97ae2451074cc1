//! A fresh checkout of a git repository, and the one commit that the runner makes of what a worker does in it.

mod bundle;
mod diff;
mod git;
mod history;
mod name;
mod quarantine;
mod remote;
mod review;
mod source;
mod tree;

use remit_api::{
    Failure, FailureClass, Rules,
    protocol::{AttemptRef, Change, Checkout, LogKind, MAX_LISTED_FILES, Work},
    receipt::Receipt,
};

pub use self::{
    git::Git,
    remote::{Remote, credential},
    source::is_repository,
};
use self::{
    git::records,
    history::Merge,
    name::{Name, list},
    quarantine::Quarantine,
};
use crate::{
    Gateway,
    job::{Job, OrEnvironment as _},
};

/// The tree with no files, which every repository knows.
const EMPTY_TREE: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

pub struct Workspace<'a> {
    git: Git<'a>,
    checkout: &'a Checkout,
    base: Option<String>,
    /// What the worker starts from, unless there are no commits.
    start: Option<Merge>,
    quarantine: Quarantine,
}

impl<'a> Workspace<'a> {
    /// Fills the job's workspace, and the receipt's `commit` and `agent_config`.
    pub async fn open(
        job: &'a Job,
        checkout: &'a Checkout,
        gateway: &impl Gateway,
        receipt: &mut Receipt,
    ) -> Result<Self, Failure> {
        let git = Git::init(job).await?;
        let base = Remote::new(git, checkout, FailureClass::Retrieval)?.fetch_base().await?;
        receipt.commit.clone_from(&base);
        let start = start(git, checkout, base.as_deref(), gateway).await?;
        if let Some(start) = &start {
            git.check_out(&start.commit).await?;
        }
        let mut quarantine = Quarantine::default();
        if matches!(job.assignment.work, Work::Agent(_)) {
            (quarantine, receipt.agent_config) = Quarantine::impose(git, &checkout.trusted_config).await?;
        }
        git.copy_for_worker(base.clone()).await?;
        if let Some(conflict) = start.as_ref().and_then(|start| start.conflict.as_ref()) {
            job.log.write(LogKind::Runner, &format!("conflicts to resolve: {}", list(conflict.files.keys())));
            git.show_conflict(conflict, &quarantine.0).await?;
        }
        Ok(Self { git, checkout, base, start, quarantine })
    }

    /// Commits what the worker changed, and uploads the bundle.
    pub async fn commit(self, gateway: &impl Gateway) -> Result<Option<Change>, Failure> {
        let Self { git, checkout, .. } = self;
        let is_in_place = git.job.workspace().symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let made = match &checkout.writable {
            Some(_) if !is_in_place => {
                return Err(Failure::new(FailureClass::Scope, "REMIT_WORKSPACE is no longer a folder"));
            }
            Some(rules) => self.commit_changes(rules).await?,
            None => {
                if !is_in_place || git.has_tracked_changes().await.unwrap_or(true) {
                    git.job.log.write(LogKind::Runner, "its changes to the workspace are not kept, as it only reads");
                }
                None
            }
        };
        let merged = self.start.filter(|_| checkout.heads.len() > 1).map(|start| (start.commit, Vec::new()));
        let Some((commit, changed)) = made.or(merged) else { return Ok(None) };

        // git starts in the workspace, which a reader may have removed.
        tokio::fs::create_dir_all(git.job.workspace()).await.or_environment("enter the workspace")?;
        let head = git.send(self.base.as_deref(), commit, gateway).await?;
        let diff = git.send_diff(self.base.as_deref().unwrap_or(EMPTY_TREE), &head.commit, gateway).await?;
        let summary = if changed.is_empty() { "the merge of earlier work".to_owned() } else { list(&changed) };
        git.job.log.write(LogKind::Runner, &format!("committed {}: {summary}", head.commit));
        let files = changed.iter().take(MAX_LISTED_FILES).map(|name| name.text().into_owned()).collect();
        Ok(Some(Change { head, files, file_count: changed.len() as u64, diff: Some(diff) }))
    }

    /// The commit and its paths, if the worker changed any or had a conflict to resolve.
    async fn commit_changes(&self, rules: &Rules) -> Result<Option<(String, Vec<Name>)>, Failure> {
        let git = self.git;
        self.quarantine.notice_rewrites(git).await?;
        let tree = git.snapshot().await?;
        let changed = self.differences(&tree, &[]).await?;
        review::check_scope(rules, &changed)?;
        let parents = match &self.start {
            // The commit with the markers in it is left out of the history.
            Some(Merge { conflict: Some(conflict), parents, .. }) => {
                review::check_resolved(git, conflict).await?;
                parents.clone()
            }
            _ if changed.is_empty() => return Ok(None),
            start => start.iter().map(|start| start.commit.clone()).collect(),
        };
        review::check_secrets(git.job, self.differences(&tree, &["--diff-filter=d"]).await?).await?;
        let attempt = &git.job.assignment.attempt;
        let subject = format!("Apply the work of {} in {}", attempt.node, attempt.run.name);
        let commit = git.commit_tree(&tree, &parents, &commit_message(&subject, attempt)).text().await?;
        Ok(Some((commit, changed)))
    }

    /// A rename is both of its paths.
    async fn differences(&self, tree: &str, options: &[&str]) -> Result<Vec<Name>, Failure> {
        let start = self.start.as_ref().map_or(EMPTY_TREE, |start| &start.commit);
        let diff = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none"];
        Ok(records(&self.git.call([&diff, options, &[start, tree]].concat()).bytes().await?).map(Name::new).collect())
    }
}

async fn start(
    git: Git<'_>,
    checkout: &Checkout,
    base: Option<&str>,
    gateway: &impl Gateway,
) -> Result<Option<Merge>, Failure> {
    for head in &checkout.heads {
        git.receive(head, gateway).await?;
    }
    let heads: Vec<_> = checkout.heads.iter().map(|head| head.commit.as_str()).collect();
    if let [] | [_] = heads[..] {
        let commit = heads.first().copied().or(base);
        return Ok(commit.map(|commit| Merge { commit: commit.to_owned(), parents: Vec::new(), conflict: None }));
    }
    let merge = git.merge(&heads).await?;
    match &merge.conflict {
        Some(conflict) if !checkout.resolves || checkout.writable.is_none() => {
            Err(conflict.failure("the changes of earlier nodes"))
        }
        _ => Ok(Some(merge)),
    }
}

pub fn commit_message(subject: &str, AttemptRef { run, node, number }: &AttemptRef) -> String {
    let (namespace, name, uid) = (&run.namespace, &run.name, &run.uid);
    format!(
        "{subject}\n\nRemit-Run: {namespace}/{name}\nRemit-Run-Uid: {uid}\nRemit-Node: {node}\nRemit-Attempt: {number}"
    )
}
