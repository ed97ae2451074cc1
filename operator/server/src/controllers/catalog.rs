//! Copies the catalog into each namespace that asks for it.
//!
//! It only ever creates. A ConfigMap lists the presets that it has copied, so that what a team deletes stays deleted.

use std::{collections::BTreeMap, sync::Arc};

use futures::{StreamExt as _, stream};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use kube::{
    Api, ResourceExt as _,
    api::{ApiResource, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams},
    runtime::watcher::Event,
};
use remit_api::{AgentRole, Workflow};
use remit_catalog::{Copied, Kind, Original, PRESETS, Preset};
use serde_json::json;

use super::{
    Context, Retry,
    queue::{self, Key},
};
use crate::cluster::Stored;

/// On a Namespace: [`EVERYTHING`], or presets with dots between them.
const REQUEST: &str = "remit.dev/catalog";
const EVERYTHING: &str = "enabled";
const LEDGER: &str = "remit-catalog";
/// The label that marks the ledger as ours, with the version of its format.
const FORMAT: (&str, &str) = ("remit.dev/catalog-ledger", "v1");

/// Each preset that has been copied, with its version; and under `PRESET.problem`, what went wrong.
type Ledger = BTreeMap<String, String>;

enum Outcome {
    Created,
    AlreadyCopied,
    Taken,
    Refused(String),
}

pub async fn control(context: Arc<Context>) {
    let namespaces = context.clients.watch_namespaces(REQUEST).flat_map(|event| {
        stream::iter(match event.inspect_err(|error| tracing::warn!(%error, "cannot watch Namespaces")) {
            Ok(Event::Apply(it) | Event::InitApply(it)) => Some(Key { namespace: it.name_any(), name: LEDGER.into() }),
            _ => None,
        })
    });
    queue::work(namespaces, context, reconcile).await;
}

/// Whether a copy has been edited. `None` for a role that is no copy.
pub fn differs(role: &Stored<AgentRole>) -> Option<bool> {
    Copied::read(Kind::AgentRole, &role.metadata, &role.spec).map_or(Some(true), |copy| Some(copy?.is_edited()))
}

async fn reconcile(Key { namespace, name }: Key, context: Arc<Context>) -> Result<(), Retry> {
    let found = Api::<Namespace>::all(context.clients.calls.clone()).get_opt(&namespace).await?;
    let found = found.filter(|it| it.metadata.deletion_timestamp.is_none());
    let Some(request) = found.and_then(|mut it| it.labels_mut().remove(REQUEST)) else { return Ok(()) };

    let ledgers = context.clients.api::<ConfigMap>(&namespace);
    let Some(before) = ledgers.get_opt(&name).await?.map_or(Some(Ledger::new()), ledger_in) else {
        tracing::warn!(namespace, name, "the catalog is not copied: this ConfigMap is another's, or a newer Remit's");
        return Ok(());
    };
    let mut ledger = before.clone();
    // Of a preset that was not copied, the problem is found again if it is still asked for.
    ledger.retain(|key, _| before.contains_key(key.trim_end_matches(".problem")));

    let wanted: Vec<_> = match request.as_str() {
        EVERYTHING => PRESETS.iter().map(|preset| preset.name).collect(),
        names => names.split('.').collect(),
    };
    for preset in wanted.into_iter().filter(|preset| !before.contains_key(*preset)) {
        copy(preset, &namespace, &context, &mut ledger).await?;
    }
    if ledger != before {
        let metadata = json!({"name": name, "labels": {FORMAT.0: FORMAT.1}});
        let whole = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": ledger});
        ledgers.patch(&name, &PatchParams::apply("remit").force(), &Patch::Apply(whole)).await?;
    }
    Ok(())
}

fn ledger_in(stored: ConfigMap) -> Option<Ledger> {
    (stored.labels().get(FORMAT.0)? == FORMAT.1).then(|| stored.data.unwrap_or_default())
}

async fn copy(preset: &str, namespace: &str, context: &Context, ledger: &mut Ledger) -> Result<(), Retry> {
    let mut complain = |problem: String| {
        tracing::warn!(namespace, preset, problem, "cannot copy all of a preset");
        ledger.insert(format!("{preset}.problem"), problem);
    };
    let mut originals = match Preset::named(preset).and_then(Preset::originals) {
        Ok(originals) => originals,
        Err(error) => {
            complain(format!("{error}; `{EVERYTHING}` asks for all"));
            return Ok(());
        }
    };
    // A preset's Workflow is written last. If it is there, whatever else is missing is not wanted.
    if context.clients.find::<Workflow>(namespace, preset).await?.is_some() {
        originals.retain(|it| it.id.kind == Kind::Workflow && it.id.name == preset);
    }
    let mut taken = Vec::new();
    for original in &originals {
        match create(original, namespace, context).await? {
            Outcome::Created | Outcome::AlreadyCopied => {}
            Outcome::Taken => taken.push(original.id.to_string()),
            Outcome::Refused(cause) => {
                complain(cause);
                return Ok(());
            }
        }
    }
    if !taken.is_empty() {
        complain(format!("not the catalog's, and left alone: {}", taken.join(", ")));
    }
    ledger.insert(preset.to_owned(), remit_catalog::version());
    Ok(())
}

async fn create(original: &Original, namespace: &str, context: &Context) -> Result<Outcome, Retry> {
    let kind = original.id.kind;
    let resource = match kind {
        Kind::AgentRole => ApiResource::erase::<AgentRole>(&()),
        Kind::Workflow => ApiResource::erase::<Workflow>(&()),
    };
    let api = Api::<DynamicObject>::namespaced_with(context.clients.calls.clone(), namespace, &resource);
    if let Some(found) = api.get_opt(&original.id.name).await? {
        let is_foreign = matches!(Copied::read(kind, &found.metadata, &found.data["spec"]), Ok(None));
        return Ok(if is_foreign { Outcome::Taken } else { Outcome::AlreadyCopied });
    }
    let manifest = match original.copy() {
        Ok(copy) => copy.object(ObjectMeta::default()).manifest(kind),
        Err(error) => return Ok(Outcome::Refused(error.to_string())),
    };
    let object = serde_json::from_value(manifest).map_err(kube::Error::SerdeError)?;
    match api.create(&PostParams::default(), &object).await {
        Ok(_) => Ok(Outcome::Created),
        // Not 403: the API server's policy learns of a label a moment after the operator may.
        Err(kube::Error::Api(status)) if matches!(status.code, 400 | 422) => Ok(Outcome::Refused(status.message)),
        Err(error) => Err(error.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixture;

    #[test]
    fn the_first_releases_ledger_opens_and_one_of_another_format_is_left_alone() {
        let mut stored: ConfigMap = fixture::read("remit-catalog.json");
        let ledger = ledger_in(stored.clone()).unwrap();
        assert_eq!(ledger.keys().collect::<Vec<_>>(), ["nonesuch.problem", "support-triage"]);
        stored.labels_mut().insert(FORMAT.0.to_owned(), "v2".to_owned());
        assert_eq!(ledger_in(stored), None);
    }
}
