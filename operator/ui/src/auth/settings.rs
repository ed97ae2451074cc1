//! The chart's `dashboard.oidc`.

use serde::Deserialize;

/// How people sign in.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct OidcSettings {
    /// The provider, exactly as its tokens name it.
    pub issuer: String,
    /// The dashboard's id there.
    pub client_id: String,
    /// What to ask for besides `openid`.
    pub scopes: Vec<String>,
    /// The claim that names a person.
    pub username_claim: String,
    /// The claim that lists their groups.
    pub groups_claim: String,
    /// What comes before each user and group in Kubernetes.
    pub prefix: String,
    /// The only groups that are passed on.
    pub groups: Vec<String>,
    /// How long a sign-in lasts.
    pub session_duration: remit_api::Duration,
    /// Certificates in PEM, for a provider whose authority is private.
    pub authorities: String,
}

impl Default for OidcSettings {
    fn default() -> Self {
        Self {
            issuer: String::new(),
            client_id: String::new(),
            scopes: vec!["email".to_owned()],
            username_claim: "email".to_owned(),
            groups_claim: "groups".to_owned(),
            prefix: "oidc:".to_owned(),
            groups: Vec::new(),
            session_duration: remit_api::Duration::from_secs(8 * 3600),
            authorities: String::new(),
        }
    }
}
