//! Starts the run that a trigger wants, or records why not.

use kube::api::{Patch, PatchParams, PostParams};
use remit_api::{OutsideEvent, SkipCause, WorkflowRun};
use remit_engine::{
    Reference,
    triggers::{Launch, Miss, Tally, consider},
};
use serde_json::json;
use tokio::task::block_in_place;

use super::{Triggers, Trouble};
use crate::cluster::Stored;

/// The run's name, or why there is none.
type Outcome = Result<String, Miss>;

impl Triggers {
    /// `None` if the event is not for the trigger. The caller has the namespace's turn, and saves the tally.
    pub(super) async fn fire(
        &self,
        namespace: &str,
        subject: &Reference,
        tally: &mut Tally,
        event: &OutsideEvent,
    ) -> Result<Option<Outcome>, Trouble> {
        let outcome = match block_in_place(|| consider(subject, &tally.trigger, event)) {
            Ok(None) => return Ok(None),
            Ok(Some(launch)) => self.start(namespace, tally, &launch, event).await?.map(|()| launch.name),
            Err(miss) => Err(miss),
        };
        let trigger = &tally.trigger.name;
        let result = match &outcome {
            Ok(run) => {
                tracing::info!(namespace, %subject, trigger, event = event.kind, run, "a trigger started a run");
                "started"
            }
            Err(miss) => {
                tracing::info!(namespace, %subject, trigger, reason = %miss.reason, "a trigger started nothing");
                tally.skipped(event.time, miss.clone());
                if miss.reason == SkipCause::Failed { "failed" } else { "skipped" }
            }
        };
        self.0.fired.with_label_values(&[result]).inc();
        Ok(Some(outcome))
    }

    async fn start(
        &self,
        namespace: &str,
        tally: &mut Tally,
        launch: &Launch,
        event: &OutsideEvent,
    ) -> Result<Result<(), Miss>, Trouble> {
        match self.0.clients.find::<WorkflowRun>(namespace, &launch.name).await? {
            // An earlier try got this far.
            Some(run) if run.spec["cause"]["time"] == json!(event.time) => {}
            // The run has outlived the memory of its event.
            Some(_) => return Ok(Ok(())),
            None => {
                self.drop_ended(namespace, tally).await?;
                if let Err(miss) = tally.clear(launch) {
                    return Ok(Err(miss));
                }
                let api = self.0.clients.api::<WorkflowRun>(namespace);
                match api.create(&PostParams::default(), &launch.run).await {
                    Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 404 | 413 | 422) => {
                        let (_, cause) =
                            status.message.split_once("denied the request: ").unwrap_or(("", &status.message));
                        return Ok(Err(Miss::new(SkipCause::Failed, format!("the run was refused: {}", cause.trim()))));
                    }
                    Err(kube::Error::Api(status)) if status.code == 409 => {}
                    created => drop(created.map_err(without_url)?),
                }
            }
        }
        if let Some(replaced) = tally.started(launch) {
            self.cancel(namespace, &replaced).await?;
        }
        Ok(Ok(()))
    }

    async fn drop_ended(&self, namespace: &str, tally: &mut Tally) -> kube::Result<()> {
        for (key, live) in tally.status.live.clone() {
            let run = self.0.clients.find::<WorkflowRun>(namespace, &live.name).await?;
            if run.is_none_or(|run| run.phase().is_finished()) {
                tally.status.live.remove(&key);
            }
        }
        Ok(())
    }

    async fn cancel(&self, namespace: &str, name: &str) -> kube::Result<()> {
        let (api, patch) = (self.0.clients.api::<Stored<WorkflowRun>>(namespace), json!({"spec": {"cancel": true}}));
        match api.patch(name, &PatchParams::default(), &Patch::Merge(patch)).await {
            // It is gone, or its name has passed to a run that no trigger started.
            Err(kube::Error::Api(status)) if status.is_not_found() || status.is_forbidden() => Ok(()),
            written => written.map(drop),
        }
    }
}

/// When the API server cannot call admission, it quotes the webhook's secret path.
fn without_url(error: kube::Error) -> Trouble {
    match error {
        kube::Error::Api(status) if status.message.contains("failed calling webhook") => {
            Trouble("the API server cannot reach admission".to_owned())
        }
        other => other.into(),
    }
}
