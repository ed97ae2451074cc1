//! The git program, cut off from the configuration and credentials of whoever runs it.

use std::{ffi::OsStr, path::PathBuf};

use remit_api::{
    Failure, FailureClass, SecretKeyRef,
    protocol::{Checkout, LogKind},
};
use tokio::process::Command;

use super::source::Source;
use crate::{
    job::{Job, OrEnvironment as _, stopped},
    process::{Exit, Process},
    secrets::describe,
    web,
};

/// `safe.directory` lets a run read a repository of another user's, such as one mounted into a container.
const CONFIG: &str = "\
[safe]\ndirectory = *
[maintenance]\nauto = false
[gc]\nauto = 0
[fetch]\nunpackLimit = 1
[http]\nlowSpeedLimit = 1\nlowSpeedTime = 120
";
/// The credentials are in git's environment alone, and git has ended before the worker starts.
const CREDENTIAL_HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$REMIT_GIT_USERNAME" "$REMIT_GIT_PASSWORD"; }; f"#;
/// Hosts that take a token as the password want some name beside it.
const DEFAULT_USERNAME: &str = "x-access-token";
/// Variables that other programs heed, each with the name under which git looks for the same.
const SYNONYMS: [(&str, &str); 2] = [("HTTP_PROXY", "http_proxy"), ("SSL_CERT_FILE", "GIT_SSL_CAINFO")];
/// What git and curl say, in lower case, when the network or the server is at fault.
const TRANSIENT: [&str; 12] = [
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
    "returned error: 429",
    "returned error: 5",
];

pub struct Git<'a> {
    job: &'a Job,
    checkout: &'a Checkout,
    source: &'a Source,
    home: PathBuf,
    login: Option<(&'a str, &'a str)>,
}

impl<'a> Git<'a> {
    pub async fn new(job: &'a Job, checkout: &'a Checkout, source: &'a Source) -> Result<Self, Failure> {
        let username = credential(job, checkout.username.as_ref())?.unwrap_or(DEFAULT_USERNAME);
        let login = credential(job, checkout.password.as_ref())?.map(|password| (username, password));
        let home = job.folder.join("git");
        tokio::fs::create_dir(&home).await.or_environment("configure git")?;
        tokio::fs::write(home.join(".gitconfig"), CONFIG).await.or_environment("configure git")?;
        Ok(Self { job, checkout, source, home, login })
    }

    pub async fn run(&self, arguments: &[&str]) -> Result<(), Failure> {
        let Exit { status, stderr } = self.exit(arguments).await?;
        if status.success() {
            return Ok(());
        }
        let said = stderr.to_lowercase();
        // The whole of a network error has times and addresses in it, so it is only in the log.
        let (class, cause) = match TRANSIENT.iter().find(|sign| said.contains(*sign)) {
            Some(sign) if sign.starts_with("returned") => (FailureClass::Environment, "the server is failing or busy"),
            Some(sign) => (FailureClass::Environment, *sign),
            None => (FailureClass::Retrieval, stderr.as_str()),
        };
        let Checkout { repository, reference, .. } = self.checkout;
        Err(Failure::new(class, format!("cannot check out {reference} of {repository}: {cause}")))
    }

    pub async fn exit(&self, arguments: &[&str]) -> Result<Exit, Failure> {
        if self.job.halt.is_cancelled() {
            return Err(stopped());
        }
        let process = Process::spawn(self.command().args(arguments)).or_environment("start git for the workspace")?;
        process.wait(self.job, [LogKind::Runner; 2]).await
    }

    fn command(&self) -> Command {
        let given = |name: &str| self.job.env.iter().find(|(it, value)| it == name && !value.is_empty());
        let mut git = Command::new("git");
        git.current_dir(self.job.workspace())
            .env_clear()
            .envs(SYNONYMS.into_iter().filter_map(|(usual, own)| Some((own, &given(usual)?.1))))
            .envs(self.job.env.iter().filter(|(name, _)| is_harmless(name)).cloned())
            .env("HOME", &self.home)
            .env("LC_ALL", "C")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ALLOW_PROTOCOL", self.source.protocols());
        if let (Some((username, password)), Source::Remote(url)) = (self.login, self.source) {
            // Bound to the origin, so that a redirect cannot draw the credentials elsewhere.
            git.arg("-c")
                .arg(format!("credential.{}.helper={CREDENTIAL_HELPER}", web::origin(url)))
                .env("REMIT_GIT_USERNAME", username)
                .env("REMIT_GIT_PASSWORD", password);
        }
        git
    }
}

fn credential<'a>(job: &'a Job, secret: Option<&SecretKeyRef>) -> Result<Option<&'a str>, Failure> {
    let Some(secret) = secret else { return Ok(None) };
    match job.secrets.get_line(secret) {
        Some(value) if value.contains(char::is_control) => {
            Err(Failure::new(FailureClass::Retrieval, format!("{} is not one line of text", describe(secret))))
        }
        value => Ok(value),
    }
}

/// Whether a variable leaves git's repository, configuration and credentials alone. Proxies and CAs pass.
fn is_harmless(name: &OsStr) -> bool {
    match &*name.to_string_lossy() {
        "GIT_SSL_CAINFO" | "GIT_SSL_CAPATH" | "GIT_EXEC_PATH" => true,
        "SSH_ASKPASS" | "XDG_CONFIG_HOME" | "NETRC" => false,
        name => !name.starts_with("GIT_"),
    }
}
