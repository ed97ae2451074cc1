//! What git alone can publish. No branch is ever moved by force.

use std::collections::BTreeSet;

use remit_api::{
    Failure, FailureClass,
    protocol::{Checkout, LogKind},
};

use super::{MAX_RACES, invalid, published};
use crate::{
    Gateway,
    job::Job,
    workspace::{Git, Remote},
};

pub struct Publisher<'a> {
    git: Git<'a>,
    remote: Remote<'a>,
    began_empty: bool,
    pub commit: String,
}

impl<'a> Publisher<'a> {
    pub async fn open(job: &'a Job, checkout: &'a Checkout, gateway: &impl Gateway) -> Result<Self, Failure> {
        let git = Git::init(job).await?;
        let remote = Remote::new(git, checkout, FailureClass::Permission)?;
        let base = remote.fetch_base().await?;
        let commit = published(checkout, base.as_deref())?.to_owned();
        if let Some(head) = checkout.heads.first() {
            git.receive(head, gateway).await?;
        }
        Ok(Self { git, remote, began_empty: base.is_none(), commit })
    }

    pub async fn push(&self, branch: &str) -> Result<(), Failure> {
        let commit = &self.commit;
        if self.remote.push(commit, branch).await? {
            self.say(&format!("the branch {branch} is at {commit}"));
            return Ok(());
        }
        match self.remote.fetch_branch(branch).await? {
            Some(tip) if self.git.is_in(commit, &tip).await? => {
                self.say(&format!("the branch {branch} has {commit} already, and is at {tip}"));
                Ok(())
            }
            Some(_) => Err(conflict(format!("the branch {branch} has other commits, and a push is never forced"))),
            None => Err(invalid(format!("the server cannot make the branch {branch}; another may be in its way"))),
        }
    }

    /// Gives the commit with which the branch took it in: a merge or, after a fast-forward, the commit itself.
    pub async fn merge(&self, branch: &str) -> Result<String, Failure> {
        for _ in 0..MAX_RACES {
            let merged = match self.remote.fetch_branch(branch).await? {
                Some(tip) if self.git.is_in(&self.commit, &tip).await? => {
                    self.say(&format!("the branch {branch} has {} already", self.commit));
                    return self.entry_into(&tip).await;
                }
                Some(tip) => self.merged_with(&tip, branch).await?,
                None if self.began_empty => self.commit.clone(),
                None => return Err(invalid(format!("there is no branch {branch} to merge into"))),
            };
            if self.remote.push(&merged, branch).await? {
                self.say(&format!("the branch {branch} is at {merged}"));
                return Ok(merged);
            }
        }
        Err(Failure::new(FailureClass::Environment, format!("the branch {branch} kept moving during the merge")))
    }

    async fn merged_with(&self, tip: &str, branch: &str) -> Result<String, Failure> {
        if !self.began_empty && !self.git.call(["merge-base", tip, &self.commit]).answer().await?.0 {
            return Err(conflict(format!("the commit and the branch {branch} have no recent history in common")));
        }
        let merge = self.git.merge(&[tip, &self.commit]).await?;
        match merge.conflict {
            Some(conflict) => Err(conflict.failure(&format!("the commit and the branch {branch}"))),
            None => Ok(merge.commit),
        }
    }

    /// The oldest commit on the branch's own line that holds the published one.
    async fn entry_into(&self, tip: &str) -> Result<String, Failure> {
        let range = format!("{}..{tip}", self.commit);
        let descendants = self.git.call(["rev-list", "--ancestry-path", &range]).text().await?;
        let holders: BTreeSet<_> = descendants.lines().chain([self.commit.as_str()]).collect();
        let line = self.git.call(["rev-list", "--first-parent", tip]).text().await?;
        Ok(line.lines().take_while(|commit| holders.contains(commit)).last().unwrap_or(tip).to_owned())
    }

    fn say(&self, text: &str) {
        self.git.job.log.write(LogKind::Runner, text);
    }
}

fn conflict(message: String) -> Failure {
    Failure::new(FailureClass::MergeConflict, message)
}
