//! Takes one run to its end, and checks each thing that the driver writes or asks for on the way.

use std::time::Duration;

use remit_api::{NodeStatus, WorkflowRun, WorkflowRunSpec, protocol::Assignment};
use remit_driver::Action;
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, timeout},
};

use super::{
    actors::Actor,
    commits,
    graph::{Case, kind_of},
    programs, rules,
};
use crate::harness::{Fault, Seen};

/// Longer than any timer in a random workflow.
const QUIET: Duration = Duration::from_mins(25);
/// Far more writes, actions and quiet spells than any random run needs.
const MAX_EVENTS: usize = 10_000;

pub struct Play<'p> {
    actor: Actor,
    case: &'p Case,
    name: &'p str,
    /// As it was last written.
    run: WorkflowRun,
}

impl<'p> Play<'p> {
    pub async fn to_its_end(actor: Actor, case: &'p Case, name: &'p str, spec: WorkflowRunSpec) {
        let (listener, mut seen) = mpsc::unbounded_channel();
        actor.world.objects().listener = Some(listener);
        actor.world.create(name, spec);
        let mut play = Self { run: actor.world.run(name), actor, case, name };
        play.plan_faults();
        tokio::spawn(play.actor.fork().meddle(name.to_owned()));

        for _ in 0..MAX_EVENTS {
            match timeout(QUIET, seen.recv()).await {
                Ok(seen) => play.follow(seen.unwrap()).await,
                Err(_) if play.actor.world.status(name).phase.is_finished() => return play.end().await,
                Err(_) => play.prod().await,
            }
        }
        panic!("the run does not end");
    }

    fn plan_faults(&mut self) {
        let dice = &mut self.actor.dice;
        let rate = dice.pick(&[0, 5, 15, 30]);
        let faults = std::iter::repeat_with(|| {
            let (slow, dies) = (Fault::Slow(dice.delay() / 20), Fault::DiesAfter(dice.pick(&[0, 0, 1, 2])));
            let fault =
                dice.pick(&[slow, slow, Fault::Conflict, Fault::Refused, Fault::ReplyLost, Fault::DiesBefore, dies]);
            dice.chance(rate).then_some(fault)
        });
        self.actor.world.objects().faults = faults.take(100).collect();
    }

    async fn follow(&mut self, seen: Seen) {
        let witness = self.actor.witness.clone();
        match seen {
            Seen::Written(run) if run.metadata.uid == self.run.metadata.uid => self.read(*run).await,
            Seen::Asked(Action::Start { assignment, holder }) => self.start(*assignment, holder.is_some()).await,
            Seen::Asked(Action::Stop(attempt)) => drop(witness.record().live.remove(&attempt)),
            Seen::Asked(Action::Watch(watch)) => drop(tokio::spawn(self.actor.fork().watch(watch))),
            Seen::Struck(fault) => witness.note(format!("fault {fault:?}").split('(').next().unwrap()),
            Seen::Died => {
                let (world, downtime) = (self.actor.world.clone(), self.actor.dice.delay() * 2);
                tokio::spawn(async move {
                    sleep(downtime).await;
                    world.restart().await;
                });
            }
            Seen::Restarted => witness.record().live.clear(),
            Seen::Written(_) | Seen::Asked(_) => {}
        }
    }

    async fn read(&mut self, run: WorkflowRun) {
        let before = std::mem::replace(&mut self.run, run).status.unwrap_or_default();
        rules::check_step(&before, &self.run, &self.actor.witness.record());
        let status = self.run.status.clone().unwrap();
        if status.journal.is_some() && self.actor.dice.chance(3) {
            rules::check_replay(&self.actor.world, &self.run).await;
        }
        for node in status.nodes.iter().filter(|node| !before.nodes.contains(node)) {
            self.note(node);
            if let Some(evidence) = node.evidence_digest {
                self.actor.witness.record().evidence.insert(node.name.clone(), evidence);
                for _ in 0..self.actor.dice.pick(&[0, 1, 2, 2, 3]) {
                    tokio::spawn(self.actor.fork().decide(self.name.to_owned(), node.clone()));
                }
            }
        }
    }

    async fn start(&mut self, assignment: Assignment, is_held: bool) {
        let (Actor { world, witness, .. }, attempt) = (&self.actor, &assignment.attempt);
        let status = self.run.status.as_ref().unwrap();
        rules::check_start(status, &attempt.node, &self.case.facts, world.now(), witness);
        rules::check_gates(world, &self.run, &attempt.node, &self.case.facts, witness).await;
        programs::check_start(world, &self.run, &attempt.node, witness).await;
        commits::check_start(world, &self.run, self.case, &assignment, witness).await;
        {
            let mut record = witness.record();
            // Within one instant, the action may be older than the result.
            let is_lost = record.acknowledged.get(attempt).is_some_and(|it| *it < Instant::now());
            assert!(!is_lost, "the acknowledged result of {} was lost", attempt.node);
            record.offered.insert(attempt.clone(), assignment.prompt.is_some());
            record.live.insert(attempt.clone(), assignment.allowance);
            record.check_limits(status.envelope.as_ref().unwrap());
        }
        if is_held {
            return witness.note("a held attempt outlives the operator");
        }
        for _ in 0..self.actor.dice.pick(&[1, 1, 1, 2]) {
            tokio::spawn(self.actor.fork().execute(assignment.clone()));
        }
    }

    /// Resumes a run that has gone quiet, or reminds people of it.
    async fn prod(&mut self) {
        let world = self.actor.world.clone();
        let status = world.status(self.name);
        rules::check_idle(&status, world.now());
        if world.run(self.name).spec.suspend {
            world.edit(self.name, |spec| spec.suspend = false);
            return world.wake(self.name);
        }
        if self.actor.dice.chance(10) {
            world.restart().await;
        }
        for node in status.nodes.into_iter().filter(|node| node.evidence_digest.is_some()) {
            tokio::spawn(self.actor.fork().decide(self.name.to_owned(), node));
        }
    }

    async fn end(self) {
        let Actor { world, witness, .. } = &self.actor;
        let (state, status) = (rules::check_replay(world, &self.run).await, world.status(self.name));
        rules::check_end(&status, &state, &witness.record());
        commits::check_end(self.case, &state, witness);
        assert!(world.objects().watches.is_empty(), "an ended run still watches an object");
        witness.note(format!("run {}", status.reason.map_or(status.phase.to_string(), |it| it.to_string())));
        status.supervision.iter().for_each(|it| witness.note(format!("move {}", it.made)));
    }

    fn note(&self, node: &NodeStatus) {
        let kinds: Vec<_> = node.name.names().map(kind_of).collect();
        let kind = node.name.split_helper().1.map_or(kinds[kinds.len() - 1].to_owned(), |it| format!("helper {it}"));
        let open_iterations = node.iterations.as_ref().map_or(0, |it| it.started - it.finished);
        let approvers = node.waiting.as_ref().and_then(|it| it.approvers.as_ref());
        let notes = [
            Some(format!("{kind} {}", node.phase)),
            node.skip_reason.map(|it| format!("skip {it}")),
            node.waiting.as_ref().map(|it| format!("wait {}", it.reason)),
            node.failure.as_ref().map(|it| format!("failure {}", it.class)),
            node.decisions.last().map(|it| format!("decision {}", it.action)),
            node.checkpoint.as_ref().map(|it| format!("reused {}", it.reused)),
            (open_iterations > 1).then(|| "iterations run side by side".to_owned()),
            kinds.windows(2).any(|it| it == ["loop", "loop"]).then(|| "loops nest".to_owned()),
            approvers.is_some_and(|it| it.users[0] == "bob").then(|| "a gate escalates".to_owned()),
        ];
        self.actor.witness.record().reached.extend(notes.into_iter().flatten());
    }
}
