//! Notices, as Kubernetes Events.

use jiff::Timestamp;
use k8s_openapi::{
    api::{core::v1::ObjectReference, events::v1::Event},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Resource as _, ResourceExt as _,
    api::{ObjectMeta, PostParams},
};
use remit_api::{WorkflowRun, clip, protocol::RunRef};
use remit_driver::Notice;
use tokio::sync::mpsc;

use super::{Clients, cause};

/// Events are a courtesy: past this backlog they are dropped, and status still tells all.
const BACKLOG: usize = 1024;
const MAX_NOTE_BYTES: usize = 1024;

/// kube's `Recorder` is not used, since it merges events that differ only in their note, as those of two nodes do.
pub struct Announcer(mpsc::Sender<Event>);

impl Announcer {
    pub fn start(clients: Clients) -> Self {
        let (sender, mut events) = mpsc::channel::<Event>(BACKLOG);
        tokio::spawn(async move {
            while let Some(event) = events.recv().await {
                let api = clients.api(&event.namespace().unwrap_or_default());
                if let Err(error) = api.create(&PostParams::default(), &event).await {
                    tracing::warn!(cause = cause(&error), "cannot record an Event");
                }
            }
        });
        Self(sender)
    }

    pub fn announce(&self, run: &RunRef, notice: &Notice) {
        tracing::info!(namespace = run.namespace, run = run.name, reason = notice.reason, note = notice.message);
        self.0.try_send(event(run, notice)).ok();
    }
}

fn event(run: &RunRef, notice: &Notice) -> Event {
    Event {
        metadata: ObjectMeta {
            namespace: Some(run.namespace.clone()),
            generate_name: Some(format!("{}-", run.uid)),
            ..ObjectMeta::default()
        },
        regarding: Some(ObjectReference {
            api_version: Some(WorkflowRun::api_version(&()).into()),
            kind: Some(WorkflowRun::kind(&()).into()),
            namespace: Some(run.namespace.clone()),
            name: Some(run.name.clone()),
            uid: Some(run.uid.clone()),
            ..ObjectReference::default()
        }),
        type_: Some(if notice.warning { "Warning" } else { "Normal" }.to_owned()),
        reason: Some(notice.reason.clone()),
        note: Some(clip(&notice.message, MAX_NOTE_BYTES)),
        action: Some("Run".to_owned()),
        event_time: Some(MicroTime(Timestamp::now())),
        reporting_controller: Some("remit.dev/operator".to_owned()),
        reporting_instance: Some("remit-operator".to_owned()),
        ..Event::default()
    }
}
