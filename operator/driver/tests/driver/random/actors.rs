//! Executors, people and watches, all of them slow, repetitive and unreliable.

use std::time::Duration;

use remit_api::{
    DecisionAction, DecisionSpec, Digest, Failure, FailureClass, Json, NodeStatus, Tool, Usd, WaitReason,
    protocol::{Assignment, HEARTBEAT, LEASE, Question, Spend},
};
use remit_driver::{ObjectWatch, Refusal};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{commits::BASE, dice::Dice, graph::APPROVERS, programs, witness::Witness};
use crate::harness::{Answer, Runner, World, persist};

pub struct Actor {
    pub world: World,
    pub witness: Witness,
    pub dice: Dice,
}

impl Actor {
    pub fn fork(&mut self) -> Self {
        Self { world: self.world.clone(), witness: self.witness.clone(), dice: self.dice.fork() }
    }

    /// A pod, from its start to its end.
    pub async fn execute(mut self, offer: Assignment) {
        let (runner, attempt) = (Runner::new(&self.world, "pod"), &offer.attempt);
        sleep(self.dice.delay()).await;
        if self.dice.chance(2) {
            let _ = self.world.call(|driver| async move { driver.stall(attempt, "no image".to_owned()).await }).await;
            return;
        }
        let Ok(assignment) = persist(|| runner.claim(attempt)).await else { return };
        self.witness.started(&assignment);
        match self.work(&runner, &assignment).await {
            Ok(()) | Err(Refusal::Gone(_)) => {}
            Err(refusal) => panic!("{} was refused: {refusal}", attempt.node),
        }
        // The pod's exit is seen whether or not its result was.
        sleep(self.dice.delay()).await;
        let _ = self.world.call(|driver| async move { driver.lose(attempt, "the pod exited".to_owned()).await }).await;
    }

    async fn work(&mut self, runner: &Runner, assignment: &Assignment) -> Result<(), Refusal> {
        let attempt = &assignment.attempt;
        if self.dice.chance(10) {
            assert_eq!(persist(|| runner.claim(attempt)).await?, *assignment, "a repeated claim got other work");
        }
        for file in &assignment.files {
            let bytes = persist(|| runner.download(attempt, &file.artifact.digest)).await?;
            assert_eq!(Digest::of(&bytes), file.artifact.digest);
            self.witness.note("a file is passed on");
        }
        let questions = if assignment.policy.tools.contains(&Tool::Ask) { self.dice.between(0, 2) } else { 0 };
        for number in (1..=2).filter(|&number| u64::from(number) <= questions) {
            let (question, gives_up) = (Question { number, text: "Which?".to_owned() }, self.dice.chance(15));
            while persist(|| runner.ask(attempt, &question)).await?.answer.is_none() {
                if gives_up {
                    let answer = Answer::failed(FailureClass::Timeout, "it waited too long");
                    return persist(|| runner.report(assignment, &answer)).await;
                }
            }
            self.witness.note("a question is answered");
        }
        let end = Instant::now() + self.dice.delay();
        while Instant::now() < end {
            sleep((end - Instant::now()).min(HEARTBEAT.into())).await;
            persist(|| runner.heartbeat(attempt)).await?;
        }
        match self.dice.between(0, 40) {
            0 => return Ok(()),
            1 => sleep(Duration::from(LEASE) * 2).await,
            _ => {}
        }
        let mut answer = self.answer(assignment);
        if let Some(checkout) = &assignment.checkout {
            let commits = checkout.heads.len() > 1 || (checkout.writable.is_some() && self.dice.chance(80));
            answer.made = commits.then(|| self.witness.record().history.commit(checkout));
            answer.base = Some(BASE.to_owned());
        }
        persist(|| runner.report(assignment, &answer)).await?;
        self.witness.acknowledged(assignment, answer.spend);
        if self.dice.chance(15) {
            sleep(self.dice.delay()).await;
            let again = persist(|| runner.report(assignment, &answer)).await;
            assert!(matches!(again, Err(Refusal::Gone(_))), "a repeated result got {again:?}");
        }
        Ok(())
    }

    fn answer(&mut self, assignment @ Assignment { contract, allowance, .. }: &Assignment) -> Answer {
        use FailureClass::{Budget, Environment, Logic, MergeConflict, Permission, Retrieval, Timeout};
        let dice = &mut self.dice;
        let mut answer = Answer::done();
        if dice.chance(12) {
            let class = dice.pick(&[Environment, Logic, Timeout, Retrieval, MergeConflict, Budget, Permission]);
            let class = dice.weighted(&[(4, class), (1, Environment), (1, Timeout)]);
            answer = Answer::failed(class, dice.pick(&["it broke", "it broke again"]));
        }
        for output in &contract.outputs {
            if dice.chance(if output.is_required() { 97 } else { 50 }) || output.name == "choice" {
                let choices = output.description.as_ref().and_then(|it| it.split_once("one of: "));
                let bytes = match choices {
                    Some((_, names)) => {
                        dice.pick(&names.trim_end_matches('.').split(", ").collect::<Vec<_>>()).to_owned()
                    }
                    None if output.name == "step" => programs::step(assignment, dice),
                    None if output.name == "notes" && dice.chance(30) => "long ".repeat(2000),
                    None => dice.between(0, 2).to_string(),
                };
                answer = answer.with(&output.name, &bytes);
            }
        }
        let verdicts: Vec<_> = contract.verdicts.iter().map(|it| (if it.fails { 1 } else { 5 }, &it.name)).collect();
        answer.verdict = (!verdicts.is_empty()).then(|| dice.weighted(&verdicts).clone());
        answer.spend = Spend {
            tokens: dice.chance(80).then(|| dice.between(0, allowance.tokens)),
            cost_usd: dice.chance(80).then(|| Usd::from_micros(dice.between(0, allowance.cost_usd.as_micros()))),
            reported: false,
        };
        answer
    }

    /// Someone who has seen this node wait, and acts on it a little later.
    pub async fn decide(mut self, run: String, node: NodeStatus) {
        let waiting = node.waiting.unwrap();
        let weight = |action| match action {
            DecisionAction::Reject => 1,
            DecisionAction::Revise => 6,
            _ => 12,
        };
        let action = self.dice.weighted(&waiting.actions.iter().map(|&it| (weight(it), it)).collect::<Vec<_>>());
        let value = match action {
            DecisionAction::Signal => Some(json!(7)),
            DecisionAction::Answer if waiting.reason == WaitReason::Question => Some(json!("That one.")),
            DecisionAction::Answer => Some(json!({"score": 1, "verdict": "YES"})),
            DecisionAction::Choose => {
                waiting.message.split(" among ").nth(1).unwrap().split([',', ' ']).next().map(Into::into)
            }
            DecisionAction::TopUp => Some(json!({
                "maxNodeExecutions": 4, "maxAgentAssignments": 2, "maxRecoveries": 2, "maxTokens": 1000, "maxCostUsd": "0.5",
            })),
            _ => None,
        };
        let (node, evidence, value) = (node.name, node.evidence_digest, value.map(Json));
        let decision = DecisionSpec { run, node, action, comment: None, value, evidence, stamp: None };

        sleep(self.dice.delay()).await;
        let author = if self.dice.chance(10) { "outsider" } else { self.dice.pick(&APPROVERS) };
        let Ok(admitted) = persist(|| self.world.admit(&decision, author)).await else { return };
        assert!(waiting.approvers.is_none() || author != "outsider", "an outsider may decide {}", decision.node);
        self.witness.decided(&admitted, author);

        let (id, mut has_counted) = (self.dice.between(0, u64::MAX).to_string(), false);
        for _ in 0..self.dice.between(1, 3) {
            sleep(self.dice.delay()).await;
            let answer = persist(|| self.world.apply(&id, &admitted)).await;
            assert!(answer.is_ok() || !has_counted, "a Decision that had counted got {answer:?}");
            has_counted = answer.is_ok();
        }
    }

    /// A watch, which shows that the object is missing, then not ready, and at last ready or unreadable.
    pub async fn watch(mut self, ObjectWatch { run, node, .. }: ObjectWatch) {
        let denied = Err(Failure::new(FailureClass::Permission, "may not get jobs"));
        let last = self.dice.weighted(&[(5, Ok(Some(json!({"ready": true})))), (1, denied)]);
        for object in [Ok(None), Ok(Some(json!({"ready": false}))), last] {
            sleep(self.dice.delay()).await;
            let (run, node, object) = (&run, &node, &object);
            let observe = || self.world.call(|driver| async move { driver.observe(run, node, object.clone()).await });
            let _ = persist(observe).await;
        }
    }

    /// Repeats watch events, and suspends, resumes and cancels the run. The driver hears of each change late.
    pub async fn meddle(mut self, run: String) {
        for _ in 0..self.dice.between(0, 4) {
            sleep(self.dice.delay()).await;
            match self.dice.between(0, 19) {
                0 => self.world.edit(&run, |spec| spec.cancel = true),
                1..=6 => self.world.edit(&run, |spec| spec.suspend = !spec.suspend),
                _ => {}
            }
            sleep(self.dice.delay()).await;
            self.world.wake(&run);
        }
    }
}
