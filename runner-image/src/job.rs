//! What every stage of an attempt works with.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use remit_api::{Failure, FailureClass, protocol::Assignment};
use tokio_util::sync::CancellationToken;

use crate::{
    Attempt, ClusterAccess, log::Log, metering::Calls, premises::Premises, questions::Questions, secrets::Secrets,
    tools::Pages, witness::Witness, workers::agent::login_token,
};

pub struct Job {
    pub assignment: Assignment,
    pub secrets: Secrets,
    pub env: Vec<(OsString, OsString)>,
    pub folder: PathBuf,
    /// See [`Attempt::program`].
    pub program: PathBuf,
    pub cluster: Option<ClusterAccess>,
    pub premises: Premises,
    pub log: Log,
    pub witness: Witness,
    pub pages: Pages,
    pub calls: Calls,
    pub questions: Questions,
    /// Cancelled when the work must end early, for whatever reason.
    pub halt: CancellationToken,
}

impl Job {
    pub fn new(attempt: Attempt, premises: Premises, halt: CancellationToken) -> Arc<Self> {
        let Attempt { assignment, secrets, env, folder, program, cluster, .. } = attempt;
        let login = login_token(&assignment.work, &env);
        let tokens = cluster.iter().map(|cluster| ("the attempt's cluster token", &*cluster.token));
        let tokens: Vec<_> = tokens.chain(login.as_deref().map(|token| ("the login's token", token))).collect();
        let secrets = Secrets::new(&assignment, secrets, &tokens);
        let (log, witness) = (Log::new(secrets.redactor()), Witness::new(secrets.redactor()));
        let pages = Pages::new(&assignment.contract);
        let (calls, questions) = Default::default();
        Arc::new(Self {
            assignment,
            secrets,
            env,
            folder,
            program,
            cluster,
            premises,
            log,
            witness,
            pages,
            calls,
            questions,
            halt,
        })
    }

    /// Where the files of its input are, each in a folder of its own.
    pub fn input_folder(&self) -> PathBuf {
        self.folder.join("inputs")
    }

    /// Where the worker leaves its outputs.
    pub fn output_folder(&self) -> PathBuf {
        self.folder.join("output")
    }

    /// Where a command runs: the checkout, if there is one.
    pub fn workspace(&self) -> PathBuf {
        self.folder.join("workspace")
    }

    /// For the worker's temporary files.
    pub fn scratch_folder(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    pub async fn prepare(&self) -> Result<(), Failure> {
        self.secrets.require(&self.assignment)?;
        let folders = [self.input_folder(), self.output_folder(), self.workspace(), self.scratch_folder()];
        let make = move || folders.iter().try_for_each(std::fs::create_dir_all);
        blocking(move || make().or_environment("prepare the attempt's folder")).await
    }

    /// Writes an output on behalf of a worker that is not a program.
    pub async fn write_output(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
        tokio::fs::write(entry(&self.output_folder(), name)?, bytes).await.or_environment("write an output")
    }

    /// For work that needs no winding down.
    pub async fn until_halted<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        self.halt.run_until_cancelled(Box::pin(work)).await.unwrap_or_else(|| Err(stopped()))
    }

    /// Makes text fit for a failure: without secrets, and the same in every attempt, since equal failures escalate.
    pub fn scrub(&self, text: &str) -> String {
        let places = [
            (self.output_folder(), "$REMIT_OUTPUT"),
            (self.workspace(), "$REMIT_WORKSPACE"),
            (self.folder.clone(), "…"),
        ];
        let redacted = self.secrets.redactor().redact(text.as_bytes());
        places.iter().fold(redacted, |text, (path, name)| text.replace(&*path.to_string_lossy(), name))
    }
}

pub fn stopped() -> Failure {
    Failure::new(FailureClass::Environment, "the runner was told to stop before the work ended")
}

/// The entry `name` of `folder`, and never anything outside it.
pub fn entry(folder: &Path, name: &str) -> Result<PathBuf, Failure> {
    if Path::new(name).file_name().is_some_and(|last| last == name) {
        Ok(folder.join(name))
    } else {
        Err(Failure::new(FailureClass::Contract, format!("{name:?} cannot be the name of a file")))
    }
}

/// Runs file work away from the threads that send heartbeats.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(io::Error::other).or_environment("handle the attempt's files")?
}

pub trait OrEnvironment<T> {
    /// Blames the machine for an error while trying to do `action`.
    fn or_environment(self, action: &str) -> Result<T, Failure>;
}

impl<T> OrEnvironment<T> for io::Result<T> {
    fn or_environment(self, action: &str) -> Result<T, Failure> {
        self.map_err(|error| Failure::new(FailureClass::Environment, format!("cannot {action}: {error}")))
    }
}
