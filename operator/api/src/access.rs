//! Reading a run's logs and artifacts with Kubernetes rights.
//!
//! `services/proxy` drops the caller's identity, so the caller first proves it to admission, with a dry-run create
//! of an [`AccessRequest`], and takes away a short-lived ticket.

use kube::CustomResource;
use macro_rules_attribute::apply;

use crate::{Digest, MemoryRequest};

/// The header that carries a ticket.
pub const TICKET_HEADER: &str = "remit-ticket";

/// A request to read one run's logs and artifacts, to send one event, or to list or forget episodes.
#[apply(record)]
#[derive(CustomResource, Default)]
#[kube(group = "remit.dev", version = "v1alpha1", kind = "AccessRequest", namespaced)]
#[kube(
    doc = "How the remit CLI asks to read a run's logs and artifacts, to send an event, or to list or forget episodes. It is created as a dry run, never stored."
)]
pub struct AccessRequestSpec {
    /// The name of a WorkflowRun in this namespace, or of one that has been deleted. Default: to list those.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub run: String,
    /// In place of reading, to send the event that has this digest. It takes the verb `create` on `workflows/events`.
    pub emit: Option<Digest>,
    /// In place of reading, to list or forget episodes.
    pub memory: Option<MemoryRequest>,
    /// Admission's answer, if the caller has the right. To read, that is `get` on `workflowruns/log`.
    pub grant: Option<Grant>,
}

/// Leave to do what was asked, for 60 seconds.
#[apply(record)]
pub struct Grant {
    /// The value for the `remit-ticket` header.
    pub ticket: String,
    /// The path on the API server under which the run's data lies, or to which the event or the request goes.
    pub path: String,
}
