//! The episodes that a finished run leaves.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use remit_api::{
    Decider, DecisionAction, Episode, EpisodeDecision, EpisodeFailure, Failure, NodePath, NodeStatus, Phase, RunReason,
};

use super::{State, memory::Shown};
use crate::memory::{Topic, excerpt};

/// For one role, so that one long loop cannot push all other runs out.
const MAX_EPISODES: usize = 5;
const MAX_DECISIONS: usize = 8;
const MAX_FAILURES: usize = 5;

/// The instances in which a role worked on one topic.
type Work<'s> = Vec<(&'s NodeStatus, &'s Shown)>;

impl State {
    /// When it ended.
    pub fn finished_at(&self) -> Option<Timestamp> {
        self.ledger.outcome.as_ref().map(|outcome| outcome.at)
    }

    /// One for each topic that `role` has worked on. Work that did not succeed is the last to be left out.
    pub(crate) fn episodes(&self, role: &str) -> Vec<Episode> {
        let used = self.sum.memory.roles.get(role).and_then(|it| Some((&it.workflow, it.memory.as_ref()?)));
        let Some(((workflow, memory), end)) = used.zip(self.ledger.outcome.as_ref()) else { return Vec::new() };
        let mut topics = BTreeMap::<_, Work>::new();
        for (path, shown) in self.sum.memory.shown.iter().filter(|(_, shown)| shown.role == role) {
            let has_worked = |node: &&NodeStatus| node.attempts > 0 || node.phase == Phase::Succeeded;
            let Some(node) = self.node(path).filter(has_worked) else { continue };
            let Topic { same, about } =
                Topic::of(memory, self.sum.inputs.get(path).map_or(&serde_json::Value::Null, |it| it));
            topics.entry((same, about)).or_default().push((node, shown));
        }
        let mut topics: Vec<_> = topics.into_iter().collect();
        topics.sort_by_cached_key(|(_, work)| work.iter().all(|(node, _)| node.phase == Phase::Succeeded));

        let reason = self.ledger.ending.as_ref().map(|ending| ending.reason);
        let programs = self.sum.instances.iter().filter(|(_, it)| it.history.is_some());
        let programs: BTreeSet<&str> = programs.map(|(path, _)| path.as_str()).collect();
        let episodes = topics.into_iter().take(MAX_EPISODES).map(|((same, about), work)| {
            let iterations: BTreeSet<&str> = work.iter().flat_map(|(node, _)| iterations_around(&node.name)).collect();
            // Another iteration of the role's own loop is about something else. Another call of its program may judge it.
            let loops = iterations.iter().map(|it| loop_of(it)).filter(|it| !programs.contains(it));
            let loops: BTreeSet<&str> = loops.collect();
            let is_near = |path: &NodePath| {
                iterations_around(path).all(|it| iterations.contains(it) || !loops.contains(loop_of(it)))
            };
            Episode {
                run: self.run().name.clone(),
                uid: self.run().uid.clone(),
                workflow: workflow.clone(),
                role: role.to_owned(),
                finished_at: end.at,
                outcome: outcome(&work, reason),
                reason,
                verdict: end.verdict.as_deref().map(excerpt),
                same,
                about,
                decisions: self.decisions_near(role, &is_near),
                failures: self.failures_near(&work, &is_near, &loops),
            }
        });
        episodes.collect()
    }

    /// Those of people are the last to be left out, and the latest of them the very last. They come in order of time.
    fn decisions_near(&self, role: &str, is_near: &dyn Fn(&NodePath) -> bool) -> Vec<EpisodeDecision> {
        let mut all = Vec::new();
        for node in self.nodes().filter(|node| is_near(&node.name)) {
            let by_people = node.decisions.iter();
            all.extend(
                by_people.map(|it| (Decider::Person, it.time, &node.name, it.action.to_string(), it.comment.as_ref())),
            );
            let is_own = self.sum.memory.shown.get(&node.name).is_some_and(|shown| shown.role == role);
            if let Some((verdict, time)) =
                node.verdict.as_ref().zip(node.finished_at).filter(|_| node.receipt.is_some() || node.attempts > 0)
            {
                let by = if is_own { Decider::ThisRole } else { Decider::OtherNode };
                all.push((by, time, &node.name, verdict.clone(), None));
            }
        }
        let moves = self.sum.supervision.iter().filter(|it| is_near(&it.node));
        all.extend(moves.map(|it| (Decider::Supervisor, it.time, &it.node, it.made.clone(), Some(&it.reason))));

        all.sort_by_key(|(by, time, ..)| (*by, std::cmp::Reverse(*time)));
        all.truncate(MAX_DECISIONS);
        all.sort_by_key(|(_, time, ..)| *time);
        let decisions = all.into_iter().map(|(by, _, node, choice, why)| EpisodeDecision {
            node: node.clone(),
            by,
            choice: excerpt(&choice),
            why: why.map(|it| excerpt(it)).filter(|it| !it.is_empty()),
        });
        decisions.collect()
    }

    /// The role's own come first. The failure of one of its `loops` may tell of any iteration, and is left out.
    fn failures_near(
        &self,
        work: &Work,
        is_near: &dyn Fn(&NodePath) -> bool,
        loops: &BTreeSet<&str>,
    ) -> Vec<EpisodeFailure> {
        let own_paths: BTreeSet<&NodePath> = work.iter().map(|(node, _)| &node.name).collect();
        let own =
            work.iter().filter_map(|(node, shown)| Some((*node, node.failure.as_ref().or(shown.after.as_ref())?)));
        let is_other = |path: &NodePath| !own_paths.contains(path) && is_near(path) && !loops.contains(path.as_str());
        let others =
            self.nodes().filter_map(|node| Some((node, node.failure.as_ref().filter(|_| is_other(&node.name))?)));
        let failures = own.chain(others).take(MAX_FAILURES).map(|(node, Failure { class, message })| EpisodeFailure {
            node: node.name.clone(),
            class: *class,
            message: excerpt(&self.without_names(message)),
            recovered: node.phase == Phase::Succeeded,
        });
        failures.collect()
    }

    /// A rejection's message names its author, and travels up to each loop, subworkflow and program around the gate.
    fn without_names(&self, message: &str) -> String {
        let rejections = self.nodes().flat_map(|node| &node.decisions).filter(|it| it.action == DecisionAction::Reject);
        let names: BTreeSet<&str> = rejections.map(|it| it.by.as_str()).collect();
        // Backwards, so that `anna` comes before `ann`.
        names
            .iter()
            .rev()
            .fold(message.to_owned(), |text, name| text.replace(&format!("rejected by {name}"), "rejected"))
    }
}

fn outcome(work: &Work, reason: Option<RunReason>) -> Phase {
    let has_failed = work.iter().any(|(node, _)| node.failure.is_some());
    match reason {
        _ if has_failed => Phase::Failed,
        None if work.iter().all(|(node, _)| node.phase == Phase::Succeeded) => Phase::Succeeded,
        None | Some(RunReason::Cancelled) => Phase::Cancelled,
        Some(_) => Phase::Failed,
    }
}

/// `a[1]` and `a[1].b[2]`, for `a[1].b[2].c`.
fn iterations_around(path: &NodePath) -> impl Iterator<Item = &str> {
    path.as_str().match_indices(']').map(|(end, _)| &path.as_str()[..=end])
}

fn loop_of(iteration: &str) -> &str {
    iteration.rsplit_once('[').map_or(iteration, |(name, _)| name)
}
