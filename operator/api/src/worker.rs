//! What does the work.

use macro_rules_attribute::apply;

use crate::{ApiKeyRef, EnvVar, FailureClass, Usd};

/// The program or model that does a job.
#[apply(record)]
#[derive(Default)]
pub struct Worker {
    /// The kind of worker.
    #[serde(rename = "type")]
    pub kind: WorkerKind,
    /// For `command` and `acp`: the program and its arguments. No shell is implied. For another native agent: a program in place of its own.
    pub command: Vec<String>,
    /// The container image. Default: the installation's for this type. With no cluster, programs run on the machine itself.
    pub image: Option<String>,
    /// For a program: environment variables.
    pub env: Vec<EnvVar>,
    /// For `command`: the failure class of exit codes. Any other but 0 is Logic.
    pub exit_codes: Vec<ExitCode>,
    /// The model's name at its provider.
    pub model: Option<String>,
    /// For `model` and `acp`: the API to speak. Default: `anthropic` for `claude…`, `gemini` for `gemini…`, else `openai`.
    pub provider: Option<Provider>,
    /// The base URL of a compatible API, with its version, such as `http://llm:8080/v1`.
    pub endpoint: Option<String>,
    /// The Secret with the provider's key. Only the runner holds it.
    pub api_key_ref: Option<ApiKeyRef>,
    /// How hard the model reasons.
    pub effort: Option<Effort>,
    /// For `claude-code` and `codex`: use the machine's own subscription login. Cost is then only reported, not limited.
    pub login: bool,
}

/// A kind of worker.
#[apply(keywords)]
#[derive(Default, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum WorkerKind {
    /// A program.
    #[default]
    Command,
    /// A model's API.
    Model,
    /// Anthropic's Claude Code.
    ClaudeCode,
    /// OpenAI's Codex CLI.
    Codex,
    /// Google's Antigravity CLI.
    Antigravity,
    /// Any agent that speaks the Agent Client Protocol.
    Acp,
}

impl WorkerKind {
    /// Whether it is an agent with a program of its own.
    pub fn is_native(self) -> bool {
        !matches!(self, Self::Command | Self::Model)
    }

    /// Each kind that [is native](Self::is_native).
    pub fn natives() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().filter(|kind| kind.is_native())
    }

    /// The provider whose API it speaks, unless that depends on its model or its command.
    pub fn provider(self) -> Option<Provider> {
        match self {
            Self::ClaudeCode => Some(Provider::Anthropic),
            Self::Codex => Some(Provider::OpenAi),
            Self::Antigravity => Some(Provider::Gemini),
            Self::Command | Self::Model | Self::Acp => None,
        }
    }
}

/// A model API.
#[apply(keywords)]
#[derive(strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Provider {
    /// Anthropic Messages.
    Anthropic,
    /// OpenAI Chat Completions, which most other servers speak too.
    OpenAi,
    /// Google Gemini.
    Gemini,
}

/// How hard a model reasons.
#[apply(keywords)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    /// Quick and cheap.
    Low,
    /// Balanced.
    Medium,
    /// Thorough.
    High,
}

/// The failure class of one exit code.
#[apply(record)]
pub struct ExitCode {
    /// The exit code.
    pub code: u8,
    /// The class that it means.
    pub class: FailureClass,
}

/// The most that one attempt may use. It is reserved from the envelope before the attempt starts, and charged in
/// full if the use stays unknown.
#[apply(record)]
#[derive(Default)]
pub struct Budget {
    /// Dollars. Default: 1.00 for a model and 5.00 for a native agent, or what is left of the envelope.
    pub max_cost_usd: Option<Usd>,
    /// Tokens, in and out. Default: 200,000 for a model, 2,000,000 with tools and 10,000,000 for a native agent, or what is left of the envelope.
    pub max_tokens: Option<u64>,
    /// Answers from a model, counting those asked again for a broken contract. Default: 3 for a model, 50 with tools and 200 for a native agent.
    pub max_turns: Option<u32>,
}
