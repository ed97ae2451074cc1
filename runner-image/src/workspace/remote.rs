//! Fetches from the workspace's repository, and pushes to it. Only here does git get credentials.

use remit_api::{
    Failure, FailureClass, SecretKeyRef,
    protocol::{Checkout, LogKind},
};

use super::{git::Git, source::Source};
use crate::{
    job::{Job, stopped},
    policy::{Command, shim::Limits},
    process::{Exit, Process},
    secrets::describe,
    web,
};

/// Enough history to learn from, and still quick for an old repository.
const DEPTH: &str = "--depth=500";
/// What `git ls-remote --exit-code` exits with when there are no refs.
const NO_REFS: i32 = 2;
/// The credentials are in git's environment alone, and git has ended before the worker starts.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$REMIT_GIT_USERNAME" "$REMIT_GIT_PASSWORD"; }; f"#;
/// Hosts that take a token as the password want some name beside it.
const DEFAULT_USERNAME: &str = "x-access-token";
/// Whatever a repository on this machine is set to do, a push leaves its working copy alone.
const LOCAL_RECEIVER: &str = "--receive-pack=git -c receive.denyCurrentBranch=refuse receive-pack";
/// What git and curl say, in lower case, when the network or the disk is at fault.
const TRANSIENT: [&str; 10] = [
    "could not resolve",
    "unable to look up",
    "failed to connect",
    "unable to connect",
    "connection reset",
    "timed out",
    "operation too slow",
    "empty reply from server",
    "early eof",
    "no space left on device",
];
/// When a transfer is cut off: curl's errors in HTTP/2, in sending and in receiving, and for a body that ends early.
const CUT_OFF: [&str; 5] = ["; curl 16 ", "; curl 92 ", "; curl 55 ", "; curl 56 ", "; curl 18 "];
/// When the server is at fault. GitHub may say so as its reason for turning down a push.
const FAILING: [&str; 4] =
    ["returned error: 429", "returned error: 5", "internal server error", "remote failed to report status"];
/// And when the credentials are missing, wrong or too weak.
const DENIED: [&str; 5] =
    ["authentication failed", "could not read username", "returned error: 401", "returned error: 403", "access denied"];
/// Why a server turns down a push that lost a race.
const RACES: [&str; 4] = ["failed to update ref", "cannot lock ref", "failed to lock", "incorrect old value"];

pub struct Remote<'a> {
    git: Git<'a>,
    checkout: &'a Checkout,
    source: Source,
    login: Option<(&'a str, &'a str)>,
    /// The class of a failure for refused credentials.
    denial: FailureClass,
}

impl<'a> Remote<'a> {
    pub fn new(git: Git<'a>, checkout: &'a Checkout, denial: FailureClass) -> Result<Self, Failure> {
        let source = Source::of(checkout)?;
        let username = credential(git.job, checkout.username.as_ref())?.unwrap_or(DEFAULT_USERNAME);
        let login = credential(git.job, checkout.password.as_ref())?.map(|password| (username, password));
        Ok(Self { git, checkout, source, login, denial })
    }

    /// Fetches the commit that the run's work is based on. A repository with no commits has none.
    pub async fn fetch_base(&self) -> Result<Option<String>, Failure> {
        let Checkout { reference, commit, heads, .. } = self.checkout;
        let action = format!("check out {reference} of");
        let revision = match commit {
            Some(commit) => {
                // Not every server hands out a commit by its id, but it may still be in the history of the ref.
                if self.fetch(&action, &[DEPTH], commit).await.is_err() {
                    self.fetch(&action, &[DEPTH], reference).await?;
                }
                commit
            }
            // The run began when the repository was empty, whatever it holds by now.
            None if !heads.is_empty() => return Ok(None),
            None => match self.fetch(&action, &[DEPTH], reference).await {
                Ok(()) => "FETCH_HEAD",
                Err(failure) if failure.class == FailureClass::Retrieval && self.is_empty().await? => return Ok(None),
                Err(failure) => return Err(failure),
            },
        };
        let missing = || self.failure(FailureClass::Retrieval, &action, &format!("it has no commit {revision}"));
        let base = self.git.resolve(revision).await?.ok_or_else(missing)?;
        // A later fetch leaves out only what some ref has.
        self.git.call(["update-ref", "refs/remit/base", &base]).bytes().await?;
        Ok(Some(base))
    }

    /// Fetches a branch, and gives its commit if it exists.
    pub async fn fetch_branch(&self, branch: &str) -> Result<Option<String>, Failure> {
        match self.fetch(&format!("fetch the branch {branch} of"), &[], &format!("refs/heads/{branch}")).await {
            Ok(()) => self.git.resolve("FETCH_HEAD").await,
            Err(failure) if failure.message.contains("couldn't find remote ref") => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// Moves a branch forward to `commit`. False if the branch has commits that `commit` lacks.
    pub async fn push(&self, commit: &str, branch: &str) -> Result<bool, Failure> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let receiver: &[&str] = if matches!(self.source, Source::Local(_)) { &[LOCAL_RECEIVER] } else { &[] };
        let arguments = [&["push", "--quiet"], receiver, &["--", self.source.location(), &refspec]].concat();
        let Exit { status, stderr } = self.exit(&arguments).await?;
        if status.success() || stderr.contains("! [rejected]") {
            return Ok(status.success());
        }
        let action = format!("push to the branch {branch} of");
        let rejection = stderr.lines().find(|line| line.contains("! [remote rejected]"));
        match rejection.and_then(|line| line.split_once(" (")) {
            Some((_, reason)) if RACES.iter().any(|sign| reason.contains(sign)) => Ok(false),
            Some((_, reason)) if passing_fault(reason).is_none() => {
                Err(self.failure(self.denial, &action, reason.trim_end_matches(')')))
            }
            _ => Err(self.diagnose(&action, &stderr)),
        }
    }

    async fn fetch(&self, action: &str, options: &[&str], revision: &str) -> Result<(), Failure> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--update-shallow"];
        let exit = self.exit(&[&fetch, options, &["--", self.source.location(), revision]].concat()).await?;
        if exit.status.success() { Ok(()) } else { Err(self.diagnose(action, &exit.stderr)) }
    }

    async fn is_empty(&self) -> Result<bool, Failure> {
        Ok(self.checkout.reference == "HEAD"
            && self.exit(&["ls-remote", "--exit-code", "--", self.source.location()]).await?.status.code()
                == Some(NO_REFS))
    }

    async fn exit(&self, arguments: &[&str]) -> Result<Exit, Failure> {
        let job = self.git.job;
        if job.halt.is_cancelled() {
            return Err(stopped());
        }
        let mut git = Command::new("git", &job.workspace(), Limits::default());
        git.envs(self.git.variables()).env("GIT_ALLOW_PROTOCOL", self.source.protocols());
        if let (Some((username, password)), Source::Remote(url)) = (self.login, &self.source) {
            // Bound to the origin, so that a redirect cannot draw the credentials elsewhere.
            git.arg("-c")
                .arg(format!("credential.{}.helper={CREDENTIAL_HELPER}", web::origin(url)))
                .env("REMIT_GIT_USERNAME", username)
                .env("REMIT_GIT_PASSWORD", password);
        }
        let process = Process::spawn(job, git.args(arguments)).await?;
        process.wait(job, [LogKind::Runner; 2]).await
    }

    fn diagnose(&self, action: &str, stderr: &str) -> Failure {
        let said = stderr.to_lowercase();
        // The whole of a network error has times and addresses in it, so it is only in the log.
        let (class, cause) = match passing_fault(stderr) {
            Some(cause) => (FailureClass::Environment, cause),
            None if DENIED.iter().any(|sign| said.contains(sign)) => (self.denial, stderr),
            None => (FailureClass::Retrieval, stderr),
        };
        self.failure(class, action, cause)
    }

    fn failure(&self, class: FailureClass, action: &str, cause: &str) -> Failure {
        Failure::new(class, format!("cannot {action} {}: {cause}", self.checkout.repository))
    }
}

/// The cause, if another try may do better.
fn passing_fault(stderr: &str) -> Option<&'static str> {
    let said = stderr.to_lowercase();
    let find = |signs: &[&'static str]| signs.iter().copied().find(|sign| said.contains(sign));
    find(&TRANSIENT)
        .or(find(&CUT_OFF).and(Some("the transfer was cut off")))
        .or(find(&FAILING).and(Some("the server is failing or busy")))
}

pub fn credential<'a>(job: &'a Job, secret: Option<&SecretKeyRef>) -> Result<Option<&'a str>, Failure> {
    let Some(secret) = secret else { return Ok(None) };
    match job.secrets.get_line(secret) {
        Some(value) if value.contains(char::is_control) => {
            Err(Failure::new(FailureClass::Retrieval, format!("{} is not one line of text", describe(secret))))
        }
        value => Ok(value),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_broken_transfer_or_server_is_told_from_a_refusal() {
        for (stderr, passes) in [
            ("error: RPC failed; curl 92 HTTP/2 stream 5 was not closed cleanly: CANCEL (err 8)", true),
            ("error: RPC failed; curl 56 GnuTLS recv error (-110)", true),
            ("! [remote rejected] main -> main (Internal Server Error)", true),
            ("! [remote failure] main -> main (remote failed to report status)", true),
            ("error: RPC failed; HTTP 403 curl 22 The requested URL returned error: 403", false),
            ("! [remote rejected] main -> main (protected branch hook declined)", false),
        ] {
            assert_eq!(super::passing_fault(stderr).is_some(), passes, "{stderr}");
        }
    }
}
