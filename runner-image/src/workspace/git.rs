//! The git program in the runner's own repository, cut off from the configuration of whoever runs it.

use std::{
    ffi::{OsStr, OsString},
    fs::File,
    path::PathBuf,
    process::{Output, Stdio},
};

use remit_api::{Failure, FailureClass};
use tokio::{fs, process::Command};

use crate::job::{Job, OrEnvironment as _};

/// `safe.directory` lets a run read a repository of another user's, such as one mounted into a container.
const CONFIG: &str = "\
[safe]\ndirectory = *
[maintenance]\nauto = false
[gc]\nauto = 0
[fetch]\nunpackLimit = 1\nrecurseSubmodules = false
[http]\nlowSpeedLimit = 1\nlowSpeedTime = 120
[advice]\npushUpdateRejected = false
";
pub const IDENTITY: &str = "[user]\nname = Remit\nemail = noreply@remit.invalid\n";
/// These outrank any `.gitattributes`, so a file has the bytes of its blob, and is never changed by being read back.
/// Nor can a worker hide its change from the diff by calling the file binary.
const ATTRIBUTES: &str = "* -text -eol -ident -filter -working-tree-encoding !diff\n";
/// Variables that other programs heed, each with the name under which git looks for the same.
const SYNONYMS: [(&str, &str); 2] = [("HTTP_PROXY", "http_proxy"), ("SSL_CERT_FILE", "GIT_SSL_CAINFO")];

/// A repository outside the worker's folders, whose work tree is the job's workspace.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub job: &'a Job,
}

impl<'a> Git<'a> {
    pub async fn init(job: &'a Job) -> Result<Self, Failure> {
        let git = Self { job };
        let configure = async {
            fs::create_dir_all(git.folder().join("info")).await?;
            fs::write(git.folder().join("info/attributes"), ATTRIBUTES).await?;
            fs::write(git.file(".gitconfig"), [CONFIG, IDENTITY].concat()).await
        };
        configure.await.or_environment("configure git")?;
        git.call(["init", "--quiet", "--template=", "--initial-branch=main"]).bytes().await?;
        Ok(git)
    }

    /// The git directory.
    pub fn folder(self) -> PathBuf {
        self.file("repository")
    }

    /// A place beside it for a file of the runner's.
    pub fn file(self, name: &str) -> PathBuf {
        self.job.folder.join("git").join(name)
    }

    /// A command that needs no network, and gets no credentials.
    pub fn call(self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Call<'a> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.job.workspace()).env_clear().envs(self.variables());
        Call { git: self, command, input: None }
    }

    /// Its whole environment.
    pub fn variables(self) -> impl Iterator<Item = (OsString, OsString)> {
        let given = move |name: &str| self.job.env.iter().find(|(it, value)| it == name && !value.is_empty());
        let synonyms = SYNONYMS.into_iter().filter_map(move |(usual, own)| Some((own.into(), given(usual)?.1.clone())));
        let own = [
            ("HOME", self.file("").into()),
            ("LC_ALL", "C".into()),
            ("GIT_DIR", self.folder().into()),
            ("GIT_WORK_TREE", self.job.workspace().into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_ATTR_NOSYSTEM", "1".into()),
            ("GIT_TERMINAL_PROMPT", "0".into()),
        ];
        let harmless = self.job.env.iter().filter(|(name, _)| is_harmless(name)).cloned();
        synonyms.chain(harmless).chain(own.map(|(name, value)| (name.into(), value)))
    }
}

#[must_use]
pub struct Call<'a> {
    git: Git<'a>,
    command: Command,
    input: Option<Vec<u8>>,
}

impl Call<'_> {
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.command.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Its standard input, for `-z --stdin`.
    pub fn records(mut self, records: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        self.input = Some(records.into_iter().flat_map(|record| [record.as_ref(), b"\0"].concat()).collect());
        self
    }

    pub async fn bytes(self) -> Result<Vec<u8>, Failure> {
        Ok(self.output(&[0]).await?.stdout)
    }

    pub async fn text(self) -> Result<String, Failure> {
        Ok(String::from_utf8_lossy(&self.bytes().await?).trim().to_owned())
    }

    /// For a command that says yes or no by exiting with 0 or 1.
    pub async fn answer(self) -> Result<(bool, Vec<u8>), Failure> {
        let output = self.output(&[0, 1]).await?;
        Ok((output.status.success(), output.stdout))
    }

    async fn output(self, codes: &[i32]) -> Result<Output, Failure> {
        let Self { git, mut command, input } = self;
        command.kill_on_drop(true).stdin(Stdio::null());
        if let Some(input) = input {
            fs::write(git.file("input"), input).await.or_environment("give git its input")?;
            command.stdin(File::open(git.file("input")).or_environment("give git its input")?);
        }
        let run = async { command.output().await.or_environment("start git for the workspace") };
        let output = git.job.until_halted(run).await?;
        if output.status.code().is_some_and(|code| codes.contains(&code)) {
            return Ok(output);
        }
        let name = command.as_std().get_args().next().unwrap_or_default().display();
        let said = git.job.scrub(String::from_utf8_lossy(&output.stderr).trim());
        Err(Failure::new(FailureClass::Environment, format!("git {name} failed: {said}")))
    }
}

/// What a command prints with `-z`.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|record| !record.is_empty())
}

/// The fields and the path of a record such as `MODE TYPE ID<tab>PATH`.
pub fn split_entry(record: &[u8]) -> Option<(&str, &[u8])> {
    let tab = record.iter().position(|byte| *byte == b'\t')?;
    Some((str::from_utf8(&record[..tab]).ok()?, &record[tab + 1..]))
}

/// Whether a variable leaves git's repository, configuration and credentials alone. Proxies and CAs pass.
fn is_harmless(name: &OsStr) -> bool {
    match &*name.to_string_lossy() {
        "GIT_SSL_CAINFO" | "GIT_SSL_CAPATH" | "GIT_EXEC_PATH" => true,
        "SSH_ASKPASS" | "XDG_CONFIG_HOME" | "NETRC" => false,
        name => !name.starts_with("GIT_"),
    }
}
