//! Pods that may still be at work on an attempt that the operator does not know.

use std::future::ready;

use futures::StreamExt as _;
use k8s_openapi::api::core::v1::Pod;
use kube::{
    ResourceExt as _,
    runtime::watcher::{Config, Event},
};
use remit_api::protocol::AttemptRef;

use super::{ATTEMPT, Health, Pods, assess};

impl Pods {
    /// The attempts of all pods that run and are not tended, whether or not they still have an owner.
    pub async fn strays(&self) -> Vec<AttemptRef> {
        let events = self.0.clients.watch::<Pod>(Config::default().labels(ATTEMPT));
        let listed = events.take_while(|event| ready(!matches!(event, Ok(Event::InitDone))));
        let mut found: Vec<_> = listed.filter_map(|event| ready(event.ok().and_then(at_work))).collect().await;
        let state = self.state();
        found.retain(|attempt| !state.live.contains_key(attempt));
        found
    }
}

fn at_work(event: Event<Pod>) -> Option<AttemptRef> {
    let Event::InitApply(pod) = event else { return None };
    let attempt: AttemptRef = serde_json::from_str(pod.annotations().get(ATTEMPT)?).ok()?;
    (pod.namespace()? == attempt.run.namespace && !matches!(assess(&pod), Health::Ended(_))).then_some(attempt)
}
