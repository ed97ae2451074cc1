//! Publishes the run's work to its repository. Each effect first looks for what an earlier attempt may have done.

mod api;
mod branch;
mod checks;
mod forge;
mod pin;
mod text;

use remit_api::{
    Failure, FailureClass,
    protocol::{Checkout, Publication, PublishWork},
};

use self::{
    api::Api,
    branch::Publisher,
    forge::{Forge, Proposal, Thread},
    pin::Pin,
};
use crate::{Gateway, job::Job};

/// How often a commit is made again because its branch has moved meanwhile.
const MAX_RACES: usize = 5;

pub async fn run(job: &Job, work: &PublishWork, gateway: &impl Gateway) -> Result<(), Failure> {
    let checkout = job.assignment.checkout.as_ref().ok_or_else(|| invalid("it needs a workspace to publish"))?;
    let api = || Api::new(job, checkout, work.forge.as_ref());
    let forge = || api().map(Forge);
    match &work.action {
        Publication::Push { branch } => push(job, checkout, branch, gateway).await,
        Publication::PullRequest { branch, base, title, body, draft } => {
            let (forge, title, body) = (forge()?, text::title(job, title)?, text::body(job, body));
            let base = match base {
                Some(base) => text::branch(base)?.to_owned(),
                None => forge.default_branch().await?,
            };
            if *branch == base {
                return Err(invalid(format!("a pull request cannot go from the branch {branch} into itself")));
            }
            push(job, checkout, branch, gateway).await?;
            let pull =
                forge.propose(&Proposal { branch, base: &base, title: &title, body: &body, draft: *draft }).await?;
            job.write_output("number", pull.number.to_string()).await?;
            job.write_output("url", pull.url).await
        }
        Publication::CommentOnPullRequest { number, body } => {
            job.write_output("url", forge()?.comment(Thread::PullRequest, *number, body).await?).await
        }
        Publication::CommentOnIssue { number, body } => {
            job.write_output("url", forge()?.comment(Thread::Issue, *number, body).await?).await
        }
        Publication::Checks { names } => {
            let commit = published(checkout, checkout.commit.as_deref())?;
            job.write_output("commit", commit).await?;
            checks::wait(&api()?, commit, names).await
        }
        Publication::Merge { into } => {
            let into = text::branch(into)?;
            let publisher = Publisher::open(job, checkout, gateway).await?;
            job.write_output("mergeCommit", publisher.merge(into).await?).await?;
            job.write_output("commit", &publisher.commit).await
        }
        Publication::MergePullRequest { number, squash } => {
            let commit = published(checkout, checkout.commit.as_deref())?;
            job.write_output("mergeCommit", forge()?.merge(*number, commit, *squash).await?).await?;
            job.write_output("commit", commit).await
        }
        Publication::Pin { branch, file, marker, value } => {
            let pin = Pin { branch: text::branch(branch)?, file, marker, value };
            job.write_output("commit", pin.commit(job, checkout).await?).await
        }
    }
}

async fn push(job: &Job, checkout: &Checkout, branch: &str, gateway: &impl Gateway) -> Result<(), Failure> {
    let branch = text::branch(branch)?;
    let publisher = Publisher::open(job, checkout, gateway).await?;
    publisher.push(branch).await?;
    job.write_output("commit", &publisher.commit).await?;
    job.write_output("branch", branch).await
}

fn published<'a>(checkout: &'a Checkout, base: Option<&'a str>) -> Result<&'a str, Failure> {
    match &checkout.heads[..] {
        [] => base.ok_or_else(|| invalid("there is no commit to publish")),
        [head] => Ok(&head.commit),
        _ => Err(invalid("it needs one commit to publish, and has several that no node has merged")),
    }
}

fn invalid(message: impl AsRef<str>) -> Failure {
    Failure::new(FailureClass::Logic, message)
}
