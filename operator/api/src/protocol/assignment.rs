use std::collections::{BTreeMap, BTreeSet};

use macro_rules_attribute::apply;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::AttemptRef;
use crate::{
    Artifact, Contract, Credential, Duration, Effort, EnvVar, ExitCode, HttpMethod, Json, Provider, SecretKeyRef, Usd,
};

/// All that an executor needs for one attempt, except the values of secrets.
#[apply(record)]
pub struct Assignment {
    /// The attempt.
    pub attempt: AttemptRef,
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
    /// An HTTP effect.
    Http(HttpWork),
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
}

/// A model to ask.
#[apply(record)]
pub struct ModelWork {
    /// The API to speak.
    pub provider: Provider,
    /// The model.
    pub model: String,
    /// The base URL, if not the provider's own.
    pub endpoint: Option<String>,
    /// The key. Without one, none is sent.
    pub api_key: Option<SecretKeyRef>,
    /// How hard it reasons.
    pub effort: Option<Effort>,
    /// How many answers it may give before a broken contract is final.
    pub max_turns: u32,
    /// Its price, if the price table has one.
    pub price: Option<Price>,
}

/// Dollars for a million tokens.
#[apply(record)]
#[derive(Copy)]
pub struct Price {
    /// Input that is not cached.
    pub input: Usd,
    /// Input read from the cache. Default: as `input`.
    pub cached_input: Option<Usd>,
    /// Output, reasoning included.
    pub output: Usd,
    /// The rates for the whole of a request whose input is long.
    pub long_context: Option<LongContextPrice>,
}

/// Dollars for a million tokens, in a request with a long input.
#[apply(record)]
#[derive(Copy)]
pub struct LongContextPrice {
    /// The tokens of input, cached or not, past which these rates apply.
    pub above_tokens: u64,
    /// Input that is not cached.
    pub input: Usd,
    /// Input read from the cache. Default: as `input`.
    pub cached_input: Option<Usd>,
    /// Output, reasoning included.
    pub output: Usd,
}

impl Price {
    /// The rates for a request with so many tokens of input.
    pub fn at(self, input_tokens: u64) -> Self {
        match self.long_context.filter(|long| input_tokens > long.above_tokens) {
            Some(LongContextPrice { input, cached_input, output, .. }) => Self { input, cached_input, output, ..self },
            None => self,
        }
    }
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

/// A repository to check out.
#[apply(record)]
pub struct Checkout {
    /// Its URL or path.
    pub repository: String,
    /// The branch, tag or commit.
    #[serde(rename = "ref")]
    pub reference: String,
    /// The commit that earlier attempts of the run saw at `ref`, which this one must see too.
    pub commit: Option<String>,
    /// The user name for HTTP.
    pub username: Option<SecretKeyRef>,
    /// The password or token for HTTP.
    pub password: Option<SecretKeyRef>,
}

impl Assignment {
    /// Every secret that the runner needs.
    pub fn secrets(&self) -> BTreeSet<&SecretKeyRef> {
        let mut secrets: BTreeSet<&SecretKeyRef> = match &self.work {
            Work::Command(work) => {
                work.env.iter().filter_map(|var| var.value_from.as_ref()).map(|from| &from.secret_key_ref).collect()
            }
            Work::Model(work) => work.api_key.iter().collect(),
            Work::Http(work) => work.credentials.iter().map(|credential| &credential.secret_key_ref).collect(),
        };
        secrets.extend(self.checkout.iter().flat_map(|checkout| checkout.username.iter().chain(&checkout.password)));
        secrets
    }
}
