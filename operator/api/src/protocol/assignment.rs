use std::collections::{BTreeMap, BTreeSet};

use macro_rules_attribute::apply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AttemptRef, Checkout, Policy, Price, PublishWork};
use crate::{
    Artifact, Contract, Credential, Duration, Effort, EnvVar, ExitCode, HttpMethod, Json, Placement, Provider,
    SecretKeyRef, Usd, WorkerKind,
};

/// All that an executor needs for one attempt, except the values of secrets.
#[apply(record)]
pub struct Assignment {
    /// The attempt.
    pub attempt: AttemptRef,
    /// The Workflow that the run is of, or the AgentRole if that runs alone.
    #[serde(default)]
    pub workflow: String,
    /// The AgentRole that is at work.
    pub role: Option<String>,
    /// Where it is to run.
    #[serde(default)]
    pub placement: Placement,
    /// The same for each retry of this instance.
    pub idempotency_key: String,
    /// The node's `with` values, as an object.
    pub input: Json,
    /// The references in `input` that must reach the worker as paths.
    pub files: Vec<InputFile>,
    /// The role's prompt, without the input. A task has none.
    pub prompt: Option<String>,
    /// What must come back.
    pub contract: Contract,
    /// What to run.
    pub work: Work,
    /// The repository to work in.
    pub checkout: Option<Checkout>,
    /// What it may do.
    #[serde(default)]
    pub policy: Policy,
    /// The most that it may use.
    pub allowance: Allowance,
    /// The longest that it may take.
    pub timeout: Option<Duration>,
}

/// An artifact that an attempt may read.
#[apply(record)]
pub struct InputFile {
    /// Its place in the input, as a JSON Pointer.
    pub pointer: String,
    /// The artifact.
    pub artifact: Artifact,
    /// The RunnerBinding whose machine has kept it. The gateway then does not have its bytes.
    pub kept_on: Option<String>,
}

/// What is reserved for an attempt.
#[apply(record)]
#[derive(Copy, Default)]
pub struct Allowance {
    /// Tokens, in and out.
    pub tokens: u64,
    /// Dollars.
    pub cost_usd: Usd,
}

/// What an attempt runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    /// A program.
    Command(CommandWork),
    /// A model's API.
    Model(ModelWork),
    /// A native agent.
    Agent(AgentWork),
    /// An HTTP effect.
    Http(HttpWork),
    /// An effect on the workspace's repository.
    Publish(PublishWork),
}

/// A program to run.
#[apply(record)]
pub struct CommandWork {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The image of its pod, if not the default.
    pub image: Option<String>,
    /// Its environment.
    pub env: Vec<EnvVar>,
    /// The failure class of exit codes.
    pub exit_codes: Vec<ExitCode>,
    /// For a `program` node, `NAME@VERSION`. A machine that serves it runs a command of its own.
    pub program: Option<String>,
}

/// A model to ask.
#[apply(record)]
pub struct ModelWork {
    /// The API to speak.
    pub provider: Provider,
    /// The model.
    pub model: String,
    /// For the `model` worker: the image of its pod, if not the default.
    pub image: Option<String>,
    /// The base URL, if not the provider's own.
    pub endpoint: Option<String>,
    /// The key. Without one, none is sent.
    pub api_key: Option<SecretKeyRef>,
    /// How hard it reasons.
    pub effort: Option<Effort>,
    /// How many answers it may give.
    pub max_turns: u32,
    /// Its price, if the price table has one.
    pub price: Option<Price>,
}

/// A native agent to run.
#[apply(record)]
pub struct AgentWork {
    /// Which one. Never `command` or `model`.
    #[serde(rename = "type")]
    pub kind: WorkerKind,
    /// The program, and arguments to put first. Empty for the adapter's own.
    pub command: Vec<String>,
    /// The image of its pod, if not the installation's for this agent.
    pub image: Option<String>,
    /// Its environment.
    pub env: Vec<EnvVar>,
    /// The model behind it.
    pub model: ModelWork,
    /// Whether it uses the machine's own login, past the metering proxy.
    pub login: bool,
}

/// An HTTP request to send.
#[apply(record)]
pub struct HttpWork {
    /// The method.
    pub method: HttpMethod,
    /// The URL, whose host the engine has found allowed. Redirects are not followed.
    pub url: String,
    /// Headers with fixed values.
    pub headers: BTreeMap<String, String>,
    /// Headers with secret values.
    pub credentials: Vec<Credential>,
    /// The JSON body.
    pub body: Option<Json>,
}

impl Assignment {
    /// Every secret that the runner needs.
    pub fn secrets(&self) -> BTreeSet<&SecretKeyRef> {
        let mut secrets: BTreeSet<&SecretKeyRef> = match &self.work {
            Work::Command(work) => in_env(&work.env).collect(),
            Work::Model(work) => work.api_key.iter().collect(),
            Work::Agent(work) => in_env(&work.env).chain(&work.model.api_key).collect(),
            Work::Http(work) => in_headers(&work.credentials).collect(),
            Work::Publish(_) => BTreeSet::new(),
        };
        let servers = self.policy.mcp_servers.iter().map(|grant| &grant.server);
        secrets.extend(servers.flat_map(|server| in_env(&server.env).chain(in_headers(&server.credentials))));
        secrets.extend(self.checkout.iter().flat_map(|checkout| checkout.username.iter().chain(&checkout.password)));
        secrets
    }
}

fn in_env(env: &[EnvVar]) -> impl Iterator<Item = &SecretKeyRef> {
    env.iter().filter_map(|variable| Some(&variable.value_from.as_ref()?.secret_key_ref))
}

fn in_headers(credentials: &[Credential]) -> impl Iterator<Item = &SecretKeyRef> {
    credentials.iter().map(|credential| &credential.secret_key_ref)
}
