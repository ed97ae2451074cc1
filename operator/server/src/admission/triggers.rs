//! The operator starts a trigger's runs, so whoever writes one must be allowed to do the same by hand.

use k8s_openapi::api::{authentication::v1::UserInfo, authorization::v1::ResourceAttributes};
use kube::Resource as _;
use remit_api::{Overlap, Trigger, WorkflowRun};

use super::{Admission, Denied};

impl Admission {
    /// `object` is the definition's kind and name.
    pub(super) async fn may_trigger(
        &self,
        author: &UserInfo,
        namespace: &str,
        object: &str,
        triggers: &[Trigger],
    ) -> Result<(), Denied> {
        let replaces = triggers.iter().any(|trigger| trigger.overlap == Some(Overlap::Replace));
        for (verb, is_needed, deed) in [("create", !triggers.is_empty(), "start"), ("patch", replaces, "cancel")] {
            let action = ResourceAttributes {
                verb: Some(verb.to_owned()),
                group: Some(WorkflowRun::group(&()).into()),
                resource: Some(WorkflowRun::plural(&()).into()),
                namespace: Some(namespace.to_owned()),
                ..ResourceAttributes::default()
            };
            if is_needed && !self.may(author, action).await? {
                let author = author.username.as_deref().unwrap_or_default();
                return Err(Denied::forbidden(format!(
                    "{object}: spec.triggers: {author} may not {verb} workflowruns in the namespace {namespace}, so \
                     cannot have a trigger {deed} them"
                )));
            }
        }
        Ok(())
    }
}
