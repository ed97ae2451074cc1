//! Judges one outcome, by an expression or by a command. A command goes through the runner, as a task would.

use std::{
    fs::OpenOptions,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use anyhow::{Context, Result};
use remit_api::{
    Contract, Digest, Duration, EnvVar, Failure, FailureClass, Json, NodePath, Placement,
    protocol::{Allowance, Assignment, AttemptRef, CommandWork, LogBatch, Policy, Question, Reply, Work},
    receipt::Statement,
    signing::{Signed, SigningKey},
};
use remit_engine::Predicate;
use remit_runner::{Attempt, Gateway, GatewayError};
use remit_store::Project;
use serde::Serialize;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio_util::{io::StreamReader, sync::CancellationToken};

use super::{
    aftermath::{Aftermath, VARIABLES},
    format::CheckSpec,
    suite::{Cue, Side},
};
use crate::{
    local::{self, Home},
    manifest::{Document, Problems},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

pub struct Check {
    name: String,
    method: Method,
}

enum Method {
    Expression(Predicate),
    Command(Command),
}

struct Command {
    words: Vec<String>,
    commit_of: Option<Cue<()>>,
    timeout: Duration,
}

/// How one check came out.
#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub failure: Option<Failure>,
}

impl Check {
    pub fn read(
        document: &Document,
        field: &str,
        spec: CheckSpec,
        commit_of: Option<Cue<()>>,
    ) -> Result<Self, Problems> {
        let refuse = |inner: &str, cause: &str| Problems::from(document.problem(&format!("{field}{inner}"), cause));
        let method = match (spec.expression, spec.command) {
            (Some(_), None) if commit_of.is_some() => return Err(refuse(".commitOf", "is only for a command")),
            (Some(_), None) if spec.timeout.is_some() => return Err(refuse(".timeout", "is only for a command")),
            (Some(source), None) => {
                Method::Expression(Predicate::parse(&source, &VARIABLES).map_err(|it| refuse(".expression", &it))?)
            }
            (None, Some(words)) if words.is_empty() => return Err(refuse(".command", "names no program")),
            (None, Some(words)) => {
                Method::Command(Command { words, commit_of, timeout: spec.timeout.unwrap_or(DEFAULT_TIMEOUT) })
            }
            _ => return Err(refuse("", "give one of expression, command")),
        };
        Ok(Self { name: spec.name, method })
    }
}

/// Checks one run.
pub struct Examiner<'a> {
    pub home: &'a Home,
    /// The folder of the WorkflowEval.
    pub folder: &'a Path,
    pub aftermath: &'a Aftermath,
    pub side: Side,
    pub variables: Value,
    pub stop: &'a CancellationToken,
}

impl Examiner<'_> {
    pub async fn examine(&self, check: &Check) -> Result<Finding> {
        let failure = match &check.method {
            Method::Expression(predicate) => match predicate.holds(&self.variables) {
                Ok(holds) => (!holds).then(|| Failure::new(FailureClass::Tests, "the expression is false")),
                Err(failure) => Some(failure),
            },
            Method::Command(command) => self.run(command).await?,
        };
        Ok(Finding { name: check.name.clone(), failure })
    }

    async fn run(&self, command: &Command) -> Result<Option<Failure>> {
        let among = command.commit_of.as_ref().and_then(|cue| cue.selector(self.side));
        let (checkout, login) = self.aftermath.checkout(among).map(|(it, seen)| (it, seen.login.clone())).unzip();
        let value = Some(self.folder.display().to_string());
        let env = vec![EnvVar { name: "REMIT_EVAL_DIR".to_owned(), value, value_from: None }];
        let run = self.aftermath.state.run().clone();
        let assignment = Assignment {
            idempotency_key: run.uid.clone(),
            attempt: AttemptRef { run, node: NodePath::default().child("check"), number: 1 },
            workflow: String::new(),
            role: None,
            placement: Placement::default(),
            input: Json(self.variables.clone()),
            files: self.aftermath.files_in(&self.variables),
            prompt: None,
            contract: Contract::default(),
            work: Work::Command(CommandWork {
                command: command.words.clone(),
                image: None,
                env,
                exit_codes: Vec::new(),
                program: None,
            }),
            checkout,
            policy: Policy::default(),
            allowance: Allowance::default(),
            timeout: Some(command.timeout),
        };
        let folder = tempfile::Builder::new().prefix("remit-").tempdir().context("cannot make a folder to work in")?;
        let attempt = Attempt {
            assignment,
            executor_name: "check".to_owned(),
            key: Arc::new(SigningKey::generate()?),
            secrets: login.unwrap_or_default(),
            env: Attempt::inherited_env(),
            folder: folder.path().to_owned(),
            program: local::own_program()?,
            cluster: None,
        };
        let desk =
            Desk { project: self.home.project()?, log: self.home.path().join("checks.log"), receipt: OnceLock::new() };
        Box::pin(attempt.run(&desk, self.stop.child_token())).await?;
        let statement: Statement = desk.receipt.get().context("a check left no receipt")?.unverified()?;
        Ok(statement.into_receipt().context("a check left a malformed receipt")?.failure)
    }
}

/// A check's gateway: it reads the run's store, and adds nothing to it.
struct Desk {
    project: Project,
    log: PathBuf,
    receipt: OnceLock<Signed>,
}

impl Gateway for Desk {
    async fn heartbeat(&self) -> Result<(), GatewayError> {
        Ok(())
    }

    async fn log(&self, batch: &LogBatch) -> Result<(), GatewayError> {
        let text: String = batch.entries.iter().flat_map(|entry| [&entry.text, "\n"]).collect();
        let file = OpenOptions::new().create(true).append(true).open(&self.log);
        file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(failed)
    }

    async fn ask(&self, _: &Question) -> Result<Reply, GatewayError> {
        Err(failed("a check cannot ask"))
    }

    async fn download(&self, digest: &Digest, to: &Path) -> Result<(), GatewayError> {
        let bytes = self.project.open_artifact(digest).await.map_err(failed)?;
        let save = async {
            let mut file = tokio::fs::File::create(to).await?;
            tokio::io::copy_buf(&mut StreamReader::new(bytes), &mut file).await?;
            file.flush().await
        };
        save.await.map_err(failed::<io::Error>)
    }

    async fn upload(&self, _: &Digest, _: &Path) -> Result<(), GatewayError> {
        Err(failed("a check has no outputs"))
    }

    async fn complete(&self, receipt: &Signed) -> Result<(), GatewayError> {
        self.receipt.get_or_init(|| receipt.clone());
        Ok(())
    }
}

#[expect(clippy::needless_pass_by_value, reason = "it is given to `map_err`")]
fn failed<E: ToString>(cause: E) -> GatewayError {
    GatewayError::Failed(cause.to_string())
}
