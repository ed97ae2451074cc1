//! Outward actions.

use std::collections::BTreeMap;

use macro_rules_attribute::apply;

use super::{Checks, Comment, Merge, Pin, PullRequest, Push};
use crate::{Credential, SecretRef};

/// An outward action, by one of `http`, `push`, `pullRequest`, `comment`, `checks`, `merge` and `pin`. Each retry carries the same idempotency key.
#[apply(record)]
pub struct Effect {
    /// The `approval` nodes that must have been approved first. The commit that they showed is the one published.
    pub requires: Vec<String>,
    /// The only hosts that it may reach: `api.example.com`, `*.example.com` or `host:8080`. Default, but for `http`: those of a fixed `repository` and of its forge.
    pub allowed_hosts: Vec<String>,
    /// Sends a request.
    pub http: Option<HttpEffect>,
    /// Pushes to the workspace's repository.
    pub push: Option<Push>,
    /// Opens a pull request there.
    pub pull_request: Option<PullRequest>,
    /// Comments there.
    pub comment: Option<Comment>,
    /// Waits for CI there.
    pub checks: Option<Checks>,
    /// Merges there. It must require a human gate that is `required`.
    pub merge: Option<Merge>,
    /// Commits a version to a repository of its own.
    pub pin: Option<Pin>,
    /// A Secret with the `password` or token that may publish and, optionally, `username`. Default, but for `pin`: the workspace's.
    pub credentials_ref: Option<SecretRef>,
}

/// An HTTP request. Its outputs are `status`, `body` and, if the body is JSON, `json`.
#[apply(record)]
pub struct HttpEffect {
    /// Default POST.
    pub method: Option<HttpMethod>,
    /// Where to send it.
    pub url: Option<String>,
    /// CEL for `url`.
    pub url_from: Option<String>,
    /// Headers with fixed values.
    pub headers: BTreeMap<String, String>,
    /// Headers with secret values.
    pub credentials: Vec<Credential>,
    /// CEL for the JSON body. Default: the node's `with`, if it has any.
    pub body_from: Option<String>,
}

/// An HTTP method.
#[apply(keywords)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum HttpMethod {
    /// GET.
    Get,
    /// POST.
    Post,
    /// PUT.
    Put,
    /// PATCH.
    Patch,
    /// DELETE.
    Delete,
}
