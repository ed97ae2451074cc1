//! What a run has left for checks to judge: its outputs, its commit, the effects that it asked for, and its cost.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use remit_api::{
    Artifact, Digest, Failure, NodePath, Phase, Usd, WorkflowRun, WorkflowRunStatus,
    protocol::{BUNDLE, Checkout, Head, InputFile, Work},
};
use remit_client::testing::selector::Selector;
use remit_engine::State;
use remit_store::Shelf;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::suite::Case;
use crate::local::{Home, Seen};

/// The fields of [`Aftermath::variables`].
pub const VARIABLES: [&str; 7] = ["input", "expected", "phase", "verdict", "outputs", "nodes", "effects"];

pub struct Aftermath {
    pub state: State,
    pub attempts: Vec<Seen>,
    /// Which of a pool was given an attempt, by its node and number.
    pub candidates: BTreeMap<(NodePath, u32), String>,
    status: WorkflowRunStatus,
    /// The bytes of every output that is a value.
    blobs: BTreeMap<Digest, Vec<u8>>,
}

impl Aftermath {
    pub async fn read(home: &Home, run: &WorkflowRun, attempts: Vec<Seen>) -> Result<Self> {
        let status = run.status.clone().unwrap_or_default();
        let state = remit_driver::open_run(&home.store()?, run).await?;
        let state =
            state.with_context(|| format!("a run did not start: {}", status.message.as_deref().unwrap_or_default()))?;
        let (project, mut blobs) = (home.project()?, BTreeMap::new());
        let values = state.nodes().flat_map(|node| &node.artifacts).filter(|artifact| artifact.kind.is_value());
        for Artifact { digest, .. } in values.chain(&status.outputs_artifact) {
            blobs.insert(*digest, project.get(Shelf::Artifacts, digest).await?.to_vec());
        }
        let mut routes = Vec::new();
        for node in state.nodes().filter(|node| node.routing.is_some()) {
            routes.extend(node.routing.clone().map(|route| (&node.name, route)));
            if node.attempts > 1 {
                let detail = remit_driver::open_node(&home.store()?, run, &node.name).await?;
                routes.extend(
                    detail.into_iter().flat_map(|it| it.attempts).filter_map(|it| Some((&node.name, it.routing?))),
                );
            }
        }
        let candidates =
            routes.into_iter().filter_map(|(node, it)| Some(((node.clone(), it.attempt), it.candidate?))).collect();
        Ok(Self { state, attempts, candidates, status, blobs })
    }

    /// What a check reads.
    pub fn variables(&self, case: &Case) -> Value {
        let Self { state, status, blobs, .. } = self;
        let stored = || serde_json::from_slice(blobs.get(&status.outputs_artifact.as_ref()?.digest)?).ok();
        let nodes = state.nodes().map(|node| {
            let facts = json!({
                "phase": node.phase, "verdict": node.verdict, "attempts": node.attempts, "failure": node.failure,
                "outputs": state.outputs_of(&node.name, blobs),
            });
            (node.name.to_string(), facts)
        });
        json!({
            "input": case.input.as_ref().map_or(json!({}), |input| input.0.clone()),
            "expected": case.expected,
            "phase": status.phase,
            "verdict": status.verdict,
            "outputs": status.outputs.clone().or_else(stored).map_or(json!({}), |outputs| outputs.0),
            "nodes": nodes.collect::<Map<_, _>>(),
            "effects": self.attempts.iter().filter_map(effect).collect::<Vec<_>>(),
        })
    }

    /// Each file and directory of the run's own in `variables`.
    pub fn files_in(&self, variables: &Value) -> Vec<InputFile> {
        let artifacts = self.state.nodes().flat_map(|node| &node.artifacts).filter(|it| !it.kind.is_value());
        let own: BTreeMap<_, _> = artifacts.map(|it| ((it.digest, &it.name), it)).collect();
        let (mut files, mut pending) = (Vec::new(), vec![(String::new(), variables)]);
        while let Some((pointer, value)) = pending.pop() {
            let artifact = Artifact::deserialize(value).ok().filter(|it| own.get(&(it.digest, &it.name)) == Some(&it));
            match (artifact, value) {
                (Some(artifact), _) => files.push(InputFile { pointer, artifact, kept_on: None }),
                (None, Value::Array(items)) => {
                    pending.extend(items.iter().enumerate().map(|(index, it)| (format!("{pointer}/{index}"), it)));
                }
                (None, Value::Object(fields)) => {
                    let step = |name: &str| name.replace('~', "~0").replace('/', "~1");
                    pending.extend(fields.iter().map(|(name, it)| (format!("{pointer}/{}", step(name)), it)));
                }
                _ => {}
            }
        }
        files
    }

    /// A checkout, to read, of the last commit that one of these nodes made or showed, and else of the run's base.
    /// With it comes the attempt whose login reaches the repository.
    pub fn checkout(&self, among: Option<&Selector>) -> Option<(Checkout, &Seen)> {
        let nodes = self.state.nodes().filter(|node| among.is_none_or(|it| it.covers(&Selector::of(&node.name))));
        let heads = nodes.filter_map(|node| {
            let bundle = node.artifacts.iter().find(|artifact| artifact.name == BUNDLE)?.digest;
            Some(((node.waiting.is_some(), node.finished_at), Head { commit: node.commit.clone()?, bundle }))
        });
        let head = heads.max_by_key(|(order, _)| *order).map(|(_, head)| head);
        self.attempts.iter().find_map(|seen| {
            let (receipt, checkout) = (seen.receipt.as_ref()?, seen.assignment.checkout.clone()?);
            let made = receipt.change.as_ref().map(|change| &change.head.commit);
            let fits = head.as_ref().map_or(receipt.commit.is_some(), |head| made == Some(&head.commit));
            let (commit, heads) = (receipt.commit.clone(), Vec::from_iter(head.clone()));
            fits.then_some((Checkout { commit, heads, writable: None, resolves: false, ..checkout }, seen))
        })
    }

    pub fn base(&self) -> Option<&str> {
        self.attempts.iter().find_map(|seen| seen.receipt.as_ref()?.commit.as_deref())
    }

    /// The failures that were not recovered from.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.state.nodes().filter(|node| node.phase != Phase::Succeeded).filter_map(|node| node.failure.as_ref())
    }

    pub fn cost(&self) -> Option<Usd> {
        self.attempts.iter().try_fold(Usd::default(), |sum, seen| Some(sum.saturating_add(cost_of(seen)?)))
    }
}

/// What an attempt is known to have cost. The budget that an envelope is charged in its place is no measurement.
pub fn cost_of(Seen { assignment, receipt, .. }: &Seen) -> Option<Usd> {
    let is_agent = assignment.prompt.is_some();
    if is_agent { receipt.as_ref()?.spend.cost_usd } else { Some(Usd::default()) }
}

fn effect(Seen { assignment, .. }: &Seen) -> Option<Value> {
    let mut effect = match &assignment.work {
        Work::Http(work) => json!({"http": {"method": work.method, "url": work.url, "body": work.body}}),
        Work::Publish(work) => json!(work.action),
        _ => return None,
    };
    effect.as_object_mut()?.insert("node".to_owned(), json!(assignment.attempt.node));
    Some(effect)
}
