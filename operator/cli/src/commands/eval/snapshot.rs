//! How each worker did in each role, for routing to start from.

use std::collections::BTreeMap;

use remit_api::{
    Duration, Effort, NodePath, Score, Snapshot, Usd, WorkerKind,
    protocol::{Assignment, Work},
};
use remit_engine::contract::verdict_failure;

use super::{
    aftermath::{Aftermath, cost_of},
    report::Report,
    suite::Side,
    text,
    trial::is_circumstance,
};
use crate::local::Seen;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Post {
    role: String,
    candidate: Option<String>,
    kind: WorkerKind,
    model: Option<String>,
    effort: Option<Effort>,
}

/// All that one worker did in one role in one run. It is one result, since checks judge the run as a whole.
pub struct Stint {
    post: Post,
    /// Whether it left a node with a failure, though another worker may have made that good.
    failed: bool,
    /// The cost and the milliseconds of each attempt.
    attempts: Vec<(Option<Usd>, u64)>,
}

pub fn stints(aftermath: &Aftermath) -> Vec<Stint> {
    let mut posts = BTreeMap::<Post, (BTreeMap<&NodePath, bool>, Vec<_>)>::new();
    for seen @ Seen { assignment, receipt, took, .. } in &aftermath.attempts {
        let Some((post, receipt)) = post(assignment, aftermath).zip(receipt.as_ref()) else { continue };
        let failure =
            receipt.failure.clone().or_else(|| verdict_failure(&assignment.contract, receipt.verdict.as_deref()));
        if !failure.as_ref().is_some_and(is_circumstance) {
            let (failed, attempts) = posts.entry(post).or_default();
            failed.insert(&assignment.attempt.node, failure.is_some());
            attempts.push((cost_of(seen), took.as_millis().try_into().unwrap_or(u64::MAX)));
        }
    }
    let stints = posts.into_iter();
    stints
        .map(|(post, (failed, attempts))| Stint { post, failed: failed.into_values().any(|it| it), attempts })
        .collect()
}

fn post(assignment: &Assignment, aftermath: &Aftermath) -> Option<Post> {
    let (kind, model) = match &assignment.work {
        Work::Command(_) => (WorkerKind::Command, None),
        Work::Model(model) => (WorkerKind::Model, Some(model)),
        Work::Agent(agent) => (agent.kind, Some(&agent.model)),
        _ => return None,
    };
    let (model, effort) = (model.map(|it| it.model.clone()), model.and_then(|it| it.effort));
    let candidate = aftermath.candidates.get(&(assignment.attempt.node.clone(), assignment.attempt.number)).cloned();
    Some(Post { role: assignment.role.clone()?, candidate, kind, model, effort })
}

/// Where both sides have the same worker in a role, something else differs, and only the candidate's results count.
pub fn take(report: &Report) -> Snapshot {
    let posts = Side::BOTH.into_iter().flat_map(|side| {
        let mut posts = BTreeMap::<_, Vec<_>>::new();
        for run in report.runs.iter().filter(|run| run.side == side) {
            for stint in &run.stints {
                posts.entry(&stint.post).or_default().extend(run.verified.then_some((stint, run.accepted)));
            }
        }
        posts
    });
    let posts = posts.collect::<BTreeMap<_, _>>().into_iter().filter(|(_, results)| !results.is_empty());
    Snapshot {
        version: Snapshot::VERSION,
        taken_at: report.started_at,
        source: Some(format!("remit eval of {}: {}", report.name, text::extent(report))),
        scores: posts.map(|(post, results)| score(post.clone(), &results)).collect(),
    }
}

fn score(Post { role, candidate, kind, model, effort }: Post, results: &[(&Stint, bool)]) -> Score {
    let attempts = || results.iter().flat_map(|(stint, _)| &stint.attempts);
    let mean = |sum: u64| sum / attempts().count().max(1) as u64;
    let micros = attempts().try_fold(0_u64, |sum, (cost, _)| Some(sum.saturating_add((*cost)?.as_micros())));
    Score {
        role: Some(role),
        candidate,
        worker: Some(kind),
        model,
        effort,
        results: results.iter().map(|_| 1).sum(),
        accepted: results.iter().map(|(stint, accepted)| u32::from(*accepted && !stint.failed)).sum(),
        cost_usd: micros.map(|sum| Usd::from_micros(mean(sum))),
        latency: Some(Duration::from_millis(mean(attempts().map(|(_, milliseconds)| milliseconds).sum()))),
    }
}
