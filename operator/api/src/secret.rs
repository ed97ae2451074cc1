//! References to Secrets, and the variables and headers that carry their values.

use macro_rules_attribute::apply;

use crate::Digest;

/// A Secret in the run's namespace.
#[apply(record)]
pub struct SecretRef {
    /// Its name.
    pub name: String,
}

/// An environment variable, with either `value` or `valueFrom`.
#[apply(record)]
pub struct EnvVar {
    /// Its name.
    pub name: String,
    /// Its value, as it stands.
    pub value: Option<String>,
    /// Where its secret value comes from.
    pub value_from: Option<EnvSource>,
}

/// The source of a secret value.
#[apply(record)]
pub struct EnvSource {
    /// A key of a Secret in the run's namespace.
    pub secret_key_ref: SecretKeyRef,
}

/// A key of a Secret in the run's namespace.
#[apply(record)]
#[derive(Eq, PartialOrd, Ord)]
pub struct SecretKeyRef {
    /// The Secret.
    pub name: String,
    /// The key in it.
    pub key: String,
    /// Whether the work may start without it.
    pub optional: bool,
}

impl SecretKeyRef {
    /// The variable in which a pod's runner, and only the runner, finds the value.
    pub fn variable(&self) -> String {
        format!("REMIT_SECRET_{:.16}", Digest::of_json(&(&self.name, &self.key)).hex())
    }
}

/// The Secret with a provider's key.
#[apply(record)]
pub struct ApiKeyRef {
    /// The Secret.
    pub name: String,
    /// The key in it. Default: `ANTHROPIC_API_KEY`, `OPENAI_API_KEY` or `GEMINI_API_KEY`, by provider.
    pub key: Option<String>,
    /// Whether the work may start without it.
    pub optional: bool,
}

/// A header whose value comes from a Secret.
#[apply(record)]
pub struct Credential {
    /// The header, such as `Authorization`.
    pub header: String,
    /// Text before the secret, such as `Bearer ` with its space.
    pub prefix: Option<String>,
    /// The secret.
    pub secret_key_ref: SecretKeyRef,
}
