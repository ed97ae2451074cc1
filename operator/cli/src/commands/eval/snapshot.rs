//! How each worker did in each role, for routing to start from.

use std::collections::BTreeMap;

use remit_api::{
    Duration, Effort, FailureClass, NodePath, Score, Snapshot, Usd, WorkerKind,
    protocol::{Assignment, Work},
};
use remit_engine::{contract::verdict_failure, is_circumstance};

use super::{
    aftermath::{Aftermath, cost_of},
    report::Report,
    suite::Side,
    text,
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
    /// How many instances it worked on.
    nodes: usize,
    /// The cost and the milliseconds of each attempt.
    attempts: Vec<(Option<Usd>, u64)>,
}

/// If another's breakdown kept the run from its checks, nothing has judged those who did their own part.
pub fn stints(aftermath: &Aftermath, is_complete: bool) -> Vec<Stint> {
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
    let is_judged = is_complete || !has_breakdown(&aftermath.attempts);
    let stints = posts.into_iter().map(|(post, (nodes, attempts))| Stint {
        post,
        failed: nodes.values().any(|failed| *failed),
        nodes: nodes.len(),
        attempts,
    });
    stints.filter(|stint| is_judged || stint.failed).collect()
}

/// Whether a worker or an effect was left with a failure of its own. A task's or a program's failure, failed tests and
/// a verdict are judgements of the work before them.
fn has_breakdown(attempts: &[Seen]) -> bool {
    let last: BTreeMap<_, _> = attempts.iter().map(|seen| (&seen.assignment.attempt.node, seen)).collect();
    last.into_values().any(|Seen { assignment, receipt, .. }| {
        let is_task = assignment.role.is_none() && matches!(assignment.work, Work::Command(_));
        let failure = receipt.as_ref().and_then(|it| it.failure.as_ref());
        !is_task && failure.is_some_and(|it| it.class != FailureClass::Tests)
    })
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
                posts.entry(&stint.post).or_default().extend(run.verified.then_some((
                    run.slot.case,
                    stint,
                    run.accepted,
                )));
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

/// Each result is its case, the worker's stint, and whether the run was accepted.
fn score(Post { role, candidate, kind, model, effort }: Post, results: &[(usize, &Stint, bool)]) -> Score {
    let attempts = || results.iter().flat_map(|(_, stint, _)| &stint.attempts);
    // A retry adds no result, so its price goes to the node that needed it.
    let nodes: usize = results.iter().map(|(_, stint, _)| stint.nodes).sum();
    let mean = |sum: u64| sum / nodes.max(1) as u64;
    let micros = attempts().try_fold(0_u64, |sum, (cost, _)| Some(sum.saturating_add((*cost)?.as_micros())));
    let (cases, accepted) = by_case(results.iter().map(|(case, stint, accepted)| (*case, *accepted && !stint.failed)));
    Score {
        role: Some(role),
        candidate,
        worker: Some(kind),
        model,
        effort,
        results: cases,
        accepted,
        cost_usd: micros.map(|sum| Usd::from_micros(mean(sum))),
        latency: Some(Duration::from_millis(mean(attempts().map(|(_, milliseconds)| milliseconds).sum()))),
    }
}

/// How many cases there are, and how many are accepted. Repeats are not independent, so each is a share of its case.
fn by_case(runs: impl Iterator<Item = (usize, bool)>) -> (u32, u32) {
    const WHOLE: u32 = 1_000_000;
    let mut cases = BTreeMap::<usize, (u32, u32)>::new();
    for (case, is_accepted) in runs {
        let (all, accepted) = cases.entry(case).or_default();
        *all += 1;
        *accepted += u32::from(is_accepted);
    }
    let shares: u32 = cases.values().map(|(all, accepted)| WHOLE * accepted / all).sum();
    (cases.values().map(|_| 1).sum(), (shares + WHOLE / 2) / WHOLE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_shares_of_their_case() {
        for (cases, expected) in [("+++ +++ ---", (3, 2)), ("+-- +-- +--", (3, 1)), ("++- +", (2, 2)), ("+---", (1, 0))]
        {
            let runs =
                cases.split(' ').enumerate().flat_map(|(case, runs)| runs.chars().map(move |it| (case, it == '+')));
            assert_eq!(by_case(runs), expected, "{cases}");
        }
    }

    #[test]
    fn retries_are_charged_and_a_loop_is_not() {
        let post = Post { role: "a".to_owned(), candidate: None, kind: WorkerKind::Model, model: None, effort: None };
        for (nodes, attempts, expected) in [(1, 1, 10), (1, 3, 30), (3, 3, 10)] {
            let attempts = vec![(Some(Usd::from_micros(10)), 10); attempts];
            let stint = Stint { post: post.clone(), failed: false, nodes, attempts };
            let Score { cost_usd, latency, .. } = score(post.clone(), &[(0, &stint, true)]);
            assert_eq!((cost_usd, latency), (Some(Usd::from_micros(expected)), Some(Duration::from_millis(expected))));
        }
    }
}
